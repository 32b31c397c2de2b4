import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.needs import need
from tests.support.server import ServerProcess

ROOT = Path(__file__).parents[2]
LANGUAGES = ("zh-CN", "ja-JP", "ko-KR", "es-ES", "hi-IN", "pt-BR", "fr-FR", "de-DE")
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("READMEs/*.md"), *ROOT.glob("docs/**/*.md")]
FOR_TESTS = {"AGENTMEMORY_TEST_DATA", "AGENTMEMORY_TEST_POSTGRES"}


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def commands(path):
    return re.findall(r"```sh\n(.*?)```", read(path), re.DOTALL)


def test_the_generated_pages_are_current():
    # In a process of its own, since click keeps the help option of whichever test came first.
    subprocess.run([sys.executable, ROOT / "scripts" / "reference.py", "--check"], check=True)


def test_every_variable_that_the_code_or_the_docs_name_is_a_documented_setting():
    def named_in(paths):
        return {name for path in paths for name in re.findall(r"AGENTMEMORY_[A-Z_]+", read(path))}

    used = named_in([*ROOT.glob("src/**/*.py"), "start.sh", *PAGES])
    assert used - named_in(["docs/configuration.md"]) <= FOR_TESTS


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    def targets(page):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL)
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
        return {(page.parent / link).resolve() for link in links}

    assert [(page.name, str(to)) for page in PAGES for to in targets(page) if not to.exists()] == []
    assert set(PAGES) - targets(ROOT / "README.md") == {ROOT / "README.md"}


def test_links_to_a_section_find_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", read(page), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page, path, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)\)", read(page))
    ]
    assert links
    assert [
        f"{page.name}: {path}#{anchor}"
        for page, path, anchor in links
        if anchor not in anchors(page.parent / path if path else page)
    ] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translation_is_labelled_and_has_the_readmes_examples_and_figures(language):
    def blocks(page):
        return re.findall(r"```.*?```", read(page), re.DOTALL)

    def figures(page):
        return set(re.findall(r"(?<![A-Z\d])\d\d(?=%)", read(page)))

    path = f"READMEs/README.{language}.md"
    assert "Model translation" in read(path)
    assert blocks(path) == blocks("README.md")
    assert figures(path) == figures("README.md")


def test_the_quick_start_works_as_written(data_home, user_home):
    need(shutil.which("bash") and shutil.which("curl"), "bash or curl is missing")
    need((ROOT / ".venv" / "installed-requirements").exists(), "run scripts/install first")
    start, setup, by_hand = commands("README.md")
    (user_home / ".claude").mkdir()

    def run(script):
        return subprocess.check_output(["bash", "-ec", script], cwd=ROOT, text=True, input="")

    in_the_clone = ["bash", "-c", f'cd "$0" && exec {start}', ROOT]
    with closing(ServerProcess(data_home, {}, in_the_clone)) as server:
        run(setup)
        script = by_hand.replace("http://localhost:3111", server.url).replace(
            "curl", "echo; curl -s"
        )
        live, saved, found = map(json.loads, run(script).strip().splitlines())
    assert "agentmemory-hook" in (user_home / ".claude" / "settings.json").read_text()
    assert live["status"] == "ok"
    assert found["results"][0]["observation"]["id"] == saved["memory"]["id"]
