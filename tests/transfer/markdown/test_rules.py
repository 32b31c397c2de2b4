"""A rule keeps the words that make it a prohibition, however the file is laid out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.common.errors import InvalidInputError
from agentmemory.transfer.markdown.front_matter import split_front_matter, with_front_matter
from agentmemory.transfer.markdown.notes import split_notes
from agentmemory.transfer.markdown.sources import body_of

WHY = "Each one has taken the shop down at some point, and cleaning up took most of a day. " * 2


def notes(text):
    return [note.standing_alone() for note in split_notes(text)]


@pytest.mark.parametrize(
    "text",
    [
        "Never do these\n- force-push",
        "Never do any of the following.\n\n1. force-push",
        "**Never do these!**\n- force-push",
        "*Never:*\n- force-push",
        "Never do any of these, whatever\nthe hurry:\n- force-push",
        "Never do these.\nAll broke the build.\n- force-push",
        f"Never do these. {WHY}In order of harm:\n- force-push",
        "Never do these:\n\nAll broke the build.\n\nSome broke it twice.\n\n- force-push",
        "Never:\n- drop tables\n\n```sql\nDROP TABLE x\n```\n\n- force-push",
        "Never run these:\n```\nrm -rf .\n```\n- force-push",
        "Never:\n- drop tables\n\nThat one cost us a day.\n\n- force-push",
        "# Never\n## Tools\n### Git\n#### Branches\n- force-push",
        "Never do these:\n\n### Data\n- drop tables\n\n### Git\n- force-push",
        "Never do these:\n\nData:\n- drop tables\n\nGit:\n- force-push",
        "**Never**\n\n**Data**\n- drop tables\n\n**Git**\n- force-push",
        "- Never:\n- In git:\n- force-push",
        "- Never:\n- drop tables\n- force-push",
        "Never do these:\n\n| What |\n|---|\n| force-push |",
        "Never do this:\n\n> force-push",
        "Never do these\nDrop tables\nSkip tests\nGit force-push",
        "Never do these\n---\n- force-push",
        "##\xa0Never\n### Git\n- force-push",
        "##Never\n### Git\n- force-push",
        "1. **Never**\n- force-push",
        "Never:\n\nDrop tables.\n\nSkip tests.\n\nGit force-push.",
    ],
)
def test_a_prohibition_keeps_its_never(text):
    (rule,) = [note for note in notes(text) if "force-push" in note]
    assert "Never" in rule.partition("force-push")[0]


@pytest.mark.parametrize("indent", ["", "  "])
@pytest.mark.parametrize("form", ["{}:", "{}", "**{}**", "**{}:**", "{} do these.", "##{}"])
@pytest.mark.parametrize("labels", [("Always", "Never"), ("Never", "Always"), ("Do", "Do not")])
def test_two_lists_with_no_blank_line_keep_their_own_labels(labels, form, indent):
    parts = [f"{form.format(label)}\n{indent}- rule {n}" for n, label in enumerate(labels)]

    assert notes("\n".join(parts)) == notes("\n\n".join(parts))
    assert notes("\n".join(parts)) == [*notes(parts[0]), *notes(parts[1])]


@pytest.mark.parametrize(
    "item", ["Pushing is\nnot allowed", "Use tabs\nNot spaces", "Push?\nNever.", "Run\nthis one:"]
)
def test_an_item_that_wraps_with_no_indent_stays_whole(item):
    assert notes(f"- {item}\n- rebase") == [item, "rebase"]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_tag_forbids_what_it_encloses_and_no_more(gap):
    lines = ["<none>", "- lint", "<never_do>", "## Git", "- force-push", "</never_do>", "- rebase"]

    assert notes(gap.join(lines)) == ["lint", "never do: force-push", "rebase"]


def test_a_list_that_is_forbidden_from_below_stays_with_that_line():
    assert notes("We use git.\n\n- force-push\n- drop\n\nNever do any of the above.") == [
        "We use git.",
        "- force-push\n- drop\nNever do any of the above.",
    ]


def test_a_label_stays_unless_a_later_note_holds_it():
    assert notes("Git:\n- rebase\n\n---\n\nNever use these:\n\nGit:")[-1] == "Never use these: Git:"


def test_front_matter_that_is_not_yaml_is_no_note():
    assert notes(body_of("---\ndescription: Git: rules\nglobs: *.ts\n---\n- rebase")) == ["rebase"]


@pytest.mark.parametrize(
    "label", ["Verboten", "## Dangerous", "Kiellettyä", "## 禁止事項", "## ❌", "## À éviter"]
)
def test_so_does_one_in_other_words(label):
    assert notes(f"{label}\n- force-push") == [f"{label.lstrip('# ')}: force-push"]


@pytest.mark.parametrize(
    "text",
    [
        "Never:\n- force-push\n\nAlways:\n- run tests",
        "Never:\n- force-push\n\n## Habits\n- run tests",
        "Never:\n- force-push\n\n---\n\n- run tests",
        "Never:\n- force-push\n\nWe run tests daily.",
        "Never do these:\n\nGit:\n- force-push\n\nAlways:\n- run tests",
        "## Git\nNever do these:\n### Branches\n- force-push\n## Habits\n- run tests",
        "**Never**\n\n**Git**\n- force-push\n\n**Always**\n- run tests",
        "- Never:\n- force-push\n- Always:\n- run tests",
    ],
)
def test_a_never_does_not_spread_to_the_next_list(text):
    (rule,) = [note for note in notes(text) if "run tests" in note]
    assert "Never" not in rule


def test_a_heading_for_both_keeps_the_one_that_tells_them_apart():
    assert notes("## Do and don't\n### Do\n- rebase\n### Don't\n- merge") == [
        "Do and don't: Do: rebase",
        "Do and don't: Don't: merge",
    ]


def test_a_sentence_above_a_list_is_still_a_note():
    assert notes("The shop runs on Flask.\n- Port 8080") == ["The shop runs on Flask.", "Port 8080"]


SHAPES = [
    *("{}", "{}.", "{}:", "Never {}:", "Avoid these {}", "Always {}:", "**{}**", "# {}", "### {}"),
    *("- {}", "- {}:", "  - {}", "1. {}", "• {}", "> {}", "> - {}", "    {}", "```\n{}\n```"),
    *("| a |\n|---|\n| {} |", "Never the above {}.", "- x\nNever {}:", "<no>\n{}\n</no>"),
]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from(["\n\n", "\n\n---\n\n"]))))
def test_no_layout_loses_a_line(layout):
    text = "".join(shape.format(f"w{n}x") + gap for n, (shape, gap) in enumerate(layout))
    kept = " ".join(" ".join([*note.headings, note.standing_alone()]) for note in split_notes(text))
    is_title = {n for n, (shape, _) in enumerate(layout) if shape[0] in "#*"}
    assert [n for n in range(len(layout)) if f"w{n}x" not in kept and n not in is_title] == []


PIECES = [*"\n\n\n \t-*#>|`~:.[]<\\•1x", "```", "---", "<!--", "-->", "Never", "    ", "\x0c", "é"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text())
def test_any_text_gives_notes_or_a_clear_refusal(text):
    try:
        body = body_of(text)
    except InvalidInputError:
        return
    assert all(note.text.strip() for note in split_notes(body))


@pytest.mark.parametrize("text", [">" * 5000 + " x", "- " * 5000 + "x", "> - " * 2000 + "x"])
def test_deep_nesting_is_no_crash(text):
    assert isinstance(split_notes(text), list)


@given(st.dictionaries(st.sampled_from(["title", "source", "when"]), st.text()), st.text())
def test_front_matter_gives_back_what_was_written(fields, body):
    assert split_front_matter(with_front_matter({"id": "m", **fields}, body)) == (
        {"id": "m", **fields},
        f"\n{body}\n",
    )
