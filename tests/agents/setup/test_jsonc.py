"""Comments and layout survive an edit, and the text always means what was asked."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.agents.setup.jsonc import loads, rewrite

COMMENTED = """\
// Mine, "quoted", with a } and a comma,
{
    "url": "http://x/*y*/", // stays on this line
    /* block */ "size": 1.50e3,
    "servers": {
        "a": {"args": ["é", "\\ud83d"]} // last
        // "b": {},
    },
    "list": [1, 2,],
}
"""


def test_an_addition_takes_the_files_indent_and_its_removal_restores_every_byte():
    document = loads(COMMENTED)
    assert (document["url"], document["list"]) == ("http://x/*y*/", [1, 2])
    document["servers"]["ours"] = {"args": ["mcp"]}
    added = rewrite(COMMENTED, document | {"hooks": {}})
    assert (
        ']}, // last\n        // "b": {},\n        "ours": {\n            "args": [\n'
        '                "mcp"\n            ]\n        }\n    },\n'
    ) in added
    assert added.endswith('    "list": [1, 2,],\n    "hooks": {},\n}\n')
    assert rewrite(added, loads(COMMENTED)) == COMMENTED


@pytest.mark.parametrize("text", ["", "// only this", "{}", "{ // open\n}"])
def test_a_file_with_nothing_in_it_takes_a_value(text):
    assert loads(text) == {}
    edited = rewrite(text, {"a": 1})
    assert loads(edited) == {"a": 1}
    assert edited.count("//") == text.count("//")


@pytest.mark.parametrize("fault", ['"a": 1 "b": 2', "'a': 1", "a: 1", '"a": 1,,', '"a": /* 1'])
def test_a_fault_is_reported_with_its_line(fault):
    with pytest.raises(json.JSONDecodeError) as raised:
        loads(f"/* one\ntwo */ {{\n{fault}}}")
    assert raised.value.lineno == 3


KEYS = st.sampled_from(["a", "b", "c", "//", "é,"])
VALUES = st.recursive(
    st.none() | st.integers(2, 9) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(KEYS, VALUES, max_size=4)
GAPS = st.sampled_from(["", " ", "\n  ", " // x, ]\n", "/* y,\n} */"])


def typed(value, draw):
    """`value` as JSON with space, comments and trailing commas wherever they may stand."""
    if isinstance(value, dict):
        members = [f"{typed(key, draw)}:{typed(one, draw)}" for key, one in value.items()]
    elif isinstance(value, list):
        members = [typed(one, draw) for one in value]
    else:
        return draw(GAPS) + json.dumps(value, ensure_ascii=False) + draw(GAPS)
    comma = "," if members and draw(st.booleans()) else ""
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return draw(GAPS) + opening + ",".join(members) + comma + draw(GAPS) + closing


@settings(max_examples=200)
@given(DOCUMENTS, DOCUMENTS, st.data())
def test_any_edit_of_any_layout_means_what_was_asked(old, new, data):
    text = typed(old, data.draw)
    assert loads(text) == old
    assert rewrite(text, old) == text
    assert loads(rewrite(text, new)) == new
    grown = rewrite(text, new | old)
    assert loads(grown) == new | old
    assert (grown.count("// x"), grown.count("/* y")) == (text.count("// x"), text.count("/* y"))
