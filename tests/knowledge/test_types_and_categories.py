import pytest

from agentmemory.knowledge.memories.classification import memory_type


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Always run the linter first", "preference"),
        ("The user prefers tabs", "preference"),
        ("사용자는 탭을 선호한다.", "preference"),
        ("Never reached in production, so it was removed", "fact"),
        ("Login fails because the clock drifts", "bug"),
        ("To release, first bump the version", "workflow"),
        ("The gateway talks to billing over gRPC", "architecture"),
        ("By convention, tests sit beside the code", "pattern"),
        ("TODO: renew the domain", "task"),
        ("The todo app is in Vue. TODO: port it", "fact"),
    ],
)
def test_a_type_is_told_from_the_wording(text, kind):
    assert memory_type(text) == kind


def test_a_given_type_wins(api):
    assert api.remember("Always squash")["type"] == "preference"
    assert api.remember("Always rebase", type="fact")["type"] == "fact"


def test_a_category_takes_memories_by_name_or_by_its_description(api, cli):
    cli("categories", "set", "OnCall", "Pager alerts and escalation", "--type", "workflow")
    fitting = api.remember("The pager escalates after ten minutes")
    named = api.remember("Ask in the ops channel", category="oncall", type="fact")
    api.remember("The pager is a phone")
    assert (fitting["type"], named["type"]) == ("workflow", "fact")
    listed = api.get("/memories", category="oncall")["memories"]
    assert {each["id"] for each in listed} == {fitting["id"], named["id"]}
    assert cli("categories", "list").split()[4:6] == ["oncall", "2"]
    cli("categories", "remove", "oncall")
    assert api.remember("Pager alerts are loud")["concepts"] == []
    assert "No category" in cli("categories", "remove", "oncall", expect=1)
