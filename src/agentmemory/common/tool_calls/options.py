"""Options whose meaning depends on the program: `-x` stops pytest, but drops a Gradle task."""

import re
from typing import NamedTuple


class Options(NamedTuple):
    settings: tuple[str, ...] = ()
    """They take a value, which says how to run and leaves nothing out."""
    selectors: tuple[str, ...] = ()
    """They take a value, which picks a part of the work or leaves one out."""
    skipping: tuple[str, ...] = ()
    """They leave out some of the work, and take no value."""
    forgiving: tuple[str, ...] = ()
    """They make it exit with 0 though it failed."""
    fixing: tuple[str, ...] = ()
    """They make a linter mend what it finds."""
    dry: tuple[str, ...] = ()
    """They only print what would be done."""


_MAKE = Options(
    settings=("-j", "--jobs", "-l", "-I"),
    selectors=("-C", "--directory", "-f", "-o", "-W"),
    skipping=("-t", "--touch"),
    forgiving=("-i", "--ignore-errors"),
    dry=("-n", "--just-print", "--dry-run"),
)
_MAVEN = Options(
    settings=("-s", "--settings", "-P", "--activate-profiles", "-T", "--threads", "-l", "-D"),
    selectors=(
        "-pl",
        "--projects",
        "-rf",
        "--resume-from",
        "-f",
        "-Dtest",
        "-Dit.test",
        "-Dgroups",
    ),
    skipping=("-N", "--non-recursive"),
    forgiving=("-fn", "--fail-never"),
)
_GRADLE = Options(
    settings=("--console", "--warning-mode", "--max-workers", "-g", "-I", "--init-script"),
    selectors=("--tests", "-x", "--exclude-task", "-p", "--project-dir", "--args"),
    dry=("-m", "--dry-run"),
)
_CLUSTER = Options(settings=("-n", "--namespace", "--context", "--kube-context", "--kubeconfig"))
_RUBOCOP = Options(
    settings=("-c", "--config", "-f", "--format"),
    selectors=("--only", "--except", "--fail-level"),
    fixing=("-a", "-A", "-x", "--autocorrect-all", "--auto-correct"),
)
_BY_PROGRAM = {
    "make": _MAKE,
    "gmake": _MAKE,
    "mvn": _MAVEN,
    "mvnw": _MAVEN,
    "gradle": _GRADLE,
    "gradlew": _GRADLE,
    "kubectl": _CLUSTER,
    "helm": _CLUSTER,
    "rubocop": _RUBOCOP,
    "standardrb": _RUBOCOP,
    "rake": Options(selectors=("-C", "-f"), dry=("-n", "--dry-run")),
    "ninja": Options(settings=("-C", "-j", "-k"), dry=("-n",)),
    "cmake": Options(settings=("--build", "-S", "-B", "-G", "-j", "--config", "--preset")),
    "ctest": Options(
        settings=("--test-dir", "-C", "-j", "--preset", "--timeout"),
        selectors=("-R", "-E", "-L", "-LE", "-I"),
        skipping=("--rerun-failed",),
        dry=("-N",),
    ),
    "dotnet": Options(
        settings=("-c", "--configuration", "-v", "--verbosity", "-l", "--logger"),
        selectors=("--filter",),
    ),
    "rspec": Options(
        settings=("-f", "--format", "-I", "-r", "--require"),
        selectors=("-e", "--example", "--tag", "-P", "--pattern"),
        skipping=("--only-failures", "--next-failure"),
        dry=("--dry-run",),
    ),
    "unittest": Options(settings=("-t", "--top-level-directory")),
    "ruby": Options(settings=("-I", "-r")),
    "phpunit": Options(
        settings=("-c", "--configuration"), selectors=("--filter", "--group", "--testsuite")
    ),
}
# As in `-DskipTests`, and in `-Dmaven.test.failure.ignore=true`.
_SKIPPING_PROPERTY = re.compile(r"-[DP][\w.-]*(?i:skip)[\w.-]*(?:=true)?")
_FORGIVING_PROPERTY = re.compile(r"-[DP](?=.*(?i:fail))[\w.-]*(?i:ignore)[\w.-]*(?:=true)?")


_NO_OPTIONS = Options()


def options_of(program: str) -> Options:
    return _BY_PROGRAM.get(program, _NO_OPTIONS)


def hides_failure(program: str, word: str) -> bool:
    return word in options_of(program).forgiving or bool(_FORGIVING_PROPERTY.fullmatch(word))


def is_lenient(program: str, word: str) -> bool:
    """Whether the word lets a run pass that skipped its checks or failed them."""
    known = options_of(program)
    skips = word in (*known.skipping, *known.dry) or _SKIPPING_PROPERTY.fullmatch(word)
    return bool(skips) or hides_failure(program, word)
