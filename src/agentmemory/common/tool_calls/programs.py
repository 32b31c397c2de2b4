"""What is known of programs by their names: which wrap another, take a subcommand or only look."""

import re

# Words that come before the real program, with the flags and values that they take.
_FLAGS = r"(?: -[\w-]+(?:=\S*)?)*"
WRAPPER = re.compile(
    rf"(?:(?:sudo|time|nice|nohup|exec|corepack|xargs|npx|pnpx|bunx|uvx|dotenv){_FLAGS}"
    rf"|env(?: -u \S+| -i)*|command(?! -[vV])|g?timeout{_FLAGS} \S+|(?:python[\d.]*|py){_FLAGS} -m"
    rf"|(?:uv|poetry|pipenv|pdm|hatch|rye|pipx|conda|pixi) run"
    r"(?: (?:--(?:with|python|project|directory|extra|group|package|env-file)|-[pn]) \S+"
    r"| -[\w-]+(?:=\S*)?)*"
    r"|(?:bundle|pnpm|npm|yarn|composer|asdf|fnm|rbenv|pyenv)"
    rf"(?: (?:--filter|--dir|-[CF]) \S+| -[\w-]+(?:=\S*)?)* (?:exec|dlx){_FLAGS}"
    r"|(?:mise|direnv) (?:exec|x)(?: \S+){0,3}? --) "
)
TAKES_SUBCOMMAND = re.compile(
    r"git|gh|glab|npm|pnpm|yarn|bun|deno|cargo|go|mix|make|just|task|rake|rails|bundle|gem|pip3?"
    r"|uv|poetry|pdm|hatch|conda|docker(?:-compose)?|podman|kubectl|helm|terraform|dotnet|mvnw?"
    r"|gradlew?|ant|sbt|composer|swift|flutter|dart|brew|apt(?:-get)?|systemctl|aws|gcloud|az|bd"
    r"|ruff|biome|golangci-lint|alembic|prisma|mise|turbo|nx|bazel|meson|pre-commit|playwright"
    r"|next|vite|zig|rustup|poe|nvm|fnm"
)
# Every plain argument of these is a task to run, as in `mvn clean verify`.
RUNS_TASKS = re.compile(r"g?make|mvnw?|gradlew?|rake|ninja")
# The word after one of these runners says how it runs, and names no test.
MODE = re.compile(r"unittest discover|(?:vitest|cypress|nextest) run")
# Subcommands whose own first argument still belongs to the name, as in `npm run build`.
TAKES_ANOTHER = ("run", "run-script", "compose", "pr", "issue", "pip", "task", "mod", "stash")
# Options that come before the subcommand and take a value.
LEADING_OPTION = re.compile(
    r"-[CcFfp]|--(?:filter|prefix|cwd|dir|workspace|manifest-path|file|config|profile|env-file)"
)
# Options whose value is one package of a monorepo.
PACKAGE_OPTION = re.compile(r"-[CFp]|--(?:filter|prefix|cwd|dir|package|project|manifest-path)")
# Options that run only some of the tests.
PICKS_TESTS = frozenset(
    {"-k", "-m", "-run", "-t", "--grep", "--testNamePattern", "--lf", "--lib", "--doc", "-short"}
    | {"--testPathPattern", "--testPathPatterns"}
)
INTERPRETER = re.compile(r"node|tsx|ts-node|python[\d.]*|ruby|php|perl|elixir|(?:ba|z)?sh|pwsh")
SHELL = re.compile(r"(?:ba|z|da)?sh|pwsh|powershell")
FILE_UTILITY = re.compile(r"rm|rmdir|mkdir|cp|mv|ln|touch|chmod|chown|tar|man|kill|pkill|killall")

CHANGES_FOLDER = re.compile(r"cd|pushd|Set-Location|Push-Location")
SETS_UP = re.compile(r"export|source|\.|(?:nvm|fnm) use|conda activate|\$env:.+")
SETS_THE_SCENE = re.compile(
    r"popd|Pop-Location|set|unset|echo|printf|Write-\w+|true|false|:|sleep|exit|read|wait"
    rf"|{CHANGES_FOLDER.pattern}|{SETS_UP.pattern}"
)
ONLY_LOOKS = re.compile(
    r"ls|dir|cat|head|tail|less|wc|e?grep|rg|ag|find|fd|tree|pwd|which|type|file|stat|du|df|ps|nl"
    r"|jq|yq|diff|cmp|sort|awk|sed|date|whoami|test|\[\[?|command|tee|uniq|cut"
    r"|(?:Get|Select)-\w+|Out-String"
    r"|tr|column|yes|xxd|od|lsof|pgrep|env|printenv|basename|dirname|realpath|readlink"
    r"|git (?:blame|branch|ls-\w+|rev-\w+|remote|grep|cat-file|merge-base|describe|reflog)"
    r"|\S+ (?:\S+ )?(?:status|log|logs|diff|show|list|ls|ps|ready|view|info|help|version|doc)"
    rf"|{SETS_THE_SCENE.pattern}"
)
# The forms in which one of those changes something after all.
LOOKER_THAT_WRITES = re.compile(
    r"(?:sed|yq) (?:.* )?(?:-[a-zA-Z]?i|--in-?place)|find .* -(?:delete|exec (?:rm|sed|mv|chmod))\b"
    r"|tee (?:-a )?(?!/dev/)[^-]|git remote (?:add|set-url|remove|rm|rename)"
    r"|git branch (?:.* )?(?:-[dDmMfu]\b|--(?:delete|set-upstream))"
)
# They exit with 1 to say "no", not "I failed".
ANSWERS_NO = re.compile(r"e?grep|rg|ag|diff|cmp|test|\[\[?|pgrep|which|command|git (?:grep|diff)")

TESTER = re.compile(
    r"py\.?test|unittest|tox|nox|jest|vitest|mocha|ava|cypress|rspec|phpunit|pest|ctest|nextest"
    r"|gotestsum"
)
LINTER = re.compile(
    r"ruff|flake8|pylint|mypy|pyright|tsc|vue-tsc|eslint|oxlint|stylelint|biome|rubocop|phpstan"
    r"|psalm|phpcs|golangci-lint|staticcheck|shellcheck|clang-tidy|pre-commit|knip|clippy|vet"
    r"|credo|dialyzer|basedpyright|ty|pyrefly|svelte-check|actionlint|hadolint"
    r"|standardrb"
)
BUILDER = re.compile(r"g?make|cmake|ninja|gcc|g\+\+|cc|clang(?:\+\+)?|javac|rustc|xcodebuild")
FORMATTER = re.compile(
    r"black|isort|prettier|gofmt|gofumpt|goimports|rustfmt|clang-format|php-cs-fixer|shfmt"
)

# The words by which people name a task, as in `npm run test:unit` or `./scripts/lint.sh`.
TEST_WORDS = frozenset({"test", "tests", "spec", "e2e", "coverage"})
LINT_WORDS = frozenset({"lint", "check", "checks", "typecheck", "verify", "validate", "ci"})
BUILD_WORDS = frozenset({"build", "compile", "assemble"})
FIX_WORDS = frozenset({"fix", "fmt", "format", "autofix", "prettify", "spotless"})
# A task such as `db:test:prepare` or `clean-build` only sets the stage for a check.
CHORE_WORDS = frozenset({"clean", "prepare", "setup", "seed", "purge", "install", "uninstall"})
