import pytest

from agentmemory.transfer.markdown.notes import split_notes

NOTES = [f"Note {number}: café 部署 uses port {8000 + number}" for number in range(300)]
BULLETS = ["- ", "* ", "+ ", "{}. ", "{}) ", "• ", "•", "– ", "\t- ", "    * ", "  -   ", "-", ""]


def memory_file(bullet):
    lines = ["# Memory"]
    for number, note in enumerate(NOTES):
        if number % 25 == 0:
            lines += ["", f"{'#' * (2 + number % 3)} Area {number}", ""]
        lines.append(bullet.format(number + 1) + note)
    return "\n".join(lines) + "\n"


def contents(api, **fields):
    return sorted(each["content"] for each in api.get("/memories", **fields)["memories"])


@pytest.mark.parametrize("bullet", BULLETS)
def test_every_bullet_style_gives_the_same_notes(bullet):
    assert [note.text for note in split_notes(memory_file(bullet))] == NOTES


@pytest.mark.parametrize(
    ("encoding", "line_end", "bullet"),
    [
        ("utf-8", "\n", "- "),
        ("utf-8-sig", "\r\n", "* "),
        ("utf-16", "\r\n", "{}. "),
        ("utf-16-be", "\r", "• "),
    ],
)
def test_three_hundred_notes_import_whole_and_once(api, cli, tmp_path, encoding, line_end, bullet):
    path = tmp_path / "MEMORY.md"
    path.write_bytes(memory_file(bullet).replace("\n", line_end).encode(encoding))

    assert "300 new" in cli("import", path, "--project", "shop")
    assert cli.json("import", path, "--project", "shop")["unchanged"] == 300

    assert contents(api, project="shop") == sorted(NOTES)
    assert api.search("8299", project="shop")[0]["concepts"][-1] == "Area 275"


def test_the_shapes_of_a_hand_written_file():
    text = """\
Before any heading.

# Shop
<!-- a comment
- that hides a list -->
@AGENTS.md

## Commands
Run this first, since the tests
need the database:

```sh
# not a heading
- not a note
```

Never:
- push to main
  - not even docs
- use `sudo`,
which breaks the cache

**Ports**

| Service | Port |
|---|---|
| api | 8080 |

> Quoted advice

A note above a rule.
---
[TODO]: rename it

## What not to do
- Skip reviews

## Empty
## Always use pnpm here
"""
    assert [(note.standing_alone(), note.headings[1:]) for note in split_notes(text)] == [
        ("Before any heading.", ()),
        (
            "Run this first, since the tests\nneed the database:\n\n"
            "```sh\n# not a heading\n- not a note\n```",
            ("Commands",),
        ),
        ("Never: push to main\n- not even docs", ("Commands",)),
        ("Never: use `sudo`,\nwhich breaks the cache", ("Commands",)),
        ("Service: api; Port: 8080", ("Commands", "Ports")),
        ("Quoted advice", ("Commands", "Ports")),
        ("A note above a rule.", ("Commands", "Ports")),
        ("[TODO]: rename it", ("Commands", "Ports")),
        ("What not to do: Skip reviews", ("What not to do",)),
        ("Always use pnpm here", ()),
    ]


def test_a_second_import_undoes_no_correction_and_no_forgetting(api, cli, tmp_path):
    path = tmp_path / "CLAUDE.md"
    path.write_text("- The port is 8080\n- The mascot is wombat9\n")
    cli("import", path)
    api.post("/evolve", memoryId=api.search("port")[0]["id"], newContent="The port is 9090")
    api.post("/forget", memoryId=api.search("wombat9")[0]["id"])

    assert "0 new, 1 already known, 1 forgotten earlier" in cli("import", path)
    assert contents(api, latest=True) == ["The port is 9090"]


def test_a_repositorys_notes_go_to_its_project_without_private_text(api, cli, tmp_path):
    repository = tmp_path / "shop"
    (repository / ".git").mkdir(parents=True)
    (repository / "README.md").write_text("Not a note")
    (repository / "AGENTS.md").write_text(
        "---\nname: notes\n---\n# Style\n- Tabs\n- [ ] Add docs\n\n"
        "<private>\n\n- My salary\n- My address\n\n</private>\n"
    )

    cli("import", repository)

    saved = {each["content"]: each for each in api.get("/memories")["memories"]}
    assert {text: each["type"] for text, each in saved.items()} == {
        "Tabs": "preference",
        "Add docs": "task",
    }
    assert (saved["Tabs"]["project"], saved["Tabs"]["source"]) == ("shop", "AGENTS.md, Style")


@pytest.mark.parametrize(
    ("data", "advice"),
    [("- ok\n- café".encode("cp1252"), "Save it as UTF-8"), (b"- ok\n- a\0b", "not a text file")],
)
def test_a_file_that_cannot_be_read_imports_nothing(api, cli, tmp_path, data, advice):
    (path := tmp_path / "MEMORY.md").write_bytes(data)

    assert advice in cli("import", path, expect=1)
    assert contents(api) == []


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "café"), ("gbk", "部署")])
def test_a_legacy_encoding_imports_whole_once_it_is_named(api, cli, tmp_path, encoding, word):
    (path := tmp_path / "MEMORY.md").write_bytes(
        memory_file("- ").replace("café 部署", word).encode(encoding)
    )

    assert "--encoding" in cli("import", path, expect=1)
    assert "no encoding" in cli("import", path, "--encoding", "klingon", expect=1)
    cli("import", path, "--encoding", encoding)
    assert contents(api) == sorted(note.replace("café 部署", word) for note in NOTES)


@pytest.mark.parametrize("surface", ["rest", "mcp"])
def test_pages_go_in_and_come_out_over_the_api(api, surface):
    def call(verb, **fields):
        if surface == "mcp":
            return api.tool(f"memory_markdown_{verb}", **fields)
        return api.post(f"/markdown/{verb}", **fields)

    pages = [{"content": "Deploys need the [[VPN]]"}]
    results = [call("import", pages=pages, project="shop")["outcomes"][0]["result"] for _ in "12"]
    assert results == ["created", "unchanged"]
    assert any(
        "Deploys need the" in file["text"] for file in call("export", project="shop")["files"]
    )
    assert not any("Deploys" in file["text"] for file in call("export", project="other")["files"])
