"""Whether a call that is about to run breaks a saved rule, and the reason that the agent gets."""

from agentmemory.advice.rules.bans import Intent, Place
from agentmemory.advice.rules.saved import Rule, rules_in
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.core.budget import as_code, quoted
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.branches import saved_on_unmerged
from agentmemory.recall.hook.wording import Advice, wrapped
from agentmemory.store.record import short_hash

_MOST_RULES = 3
_LONGEST = 400

# Each rule under a hash of its record and the command or path that breaks it.
Breaches = dict[str, Rule]


def breaches(call: Call, project: str, tool_call: ToolCall, place: Place) -> Breaches:
    """A retry has the same keys even if its description, its pipes or its new text differ."""
    found: Breaches = {}
    intent = Intent(tool_call, place)
    for rule in rules_in(call, project):
        for subject in rule.ban.broken_by(intent, everywhere=not rule.project):
            found.setdefault(short_hash(rule.record.id, subject), rule)
    return found


def for_breaches(call: Call, session_id: str, broken: Breaches) -> Advice:
    by_record = {rule.record.id: rule for rule in broken.values()}
    shown = list(by_record.values())[:_MOST_RULES]
    unmerged = saved_on_unmerged(call, [rule.record for rule in shown], session_id)
    lines = ["agentmemory stopped this call, so it did not run."]
    for rule in shown:
        text = rule.text if len(rule.text) <= _LONGEST else rule.sentence
        branch = unmerged.get(rule.record.id)
        where = f", saved on the unmerged branch {as_code(branch, 100)}" if branch else ""
        saved = f"{rule.saved_at:%Y-%m-%d}{call.byline(rule.record)}"
        source = f"({rule.record.kind}, {saved}{where}) [{rule.record.id}]"
        lines.append(
            f"It breaks a saved rule against {rule.ban}: {quoted(text, _LONGEST)} {source}"
        )
    lines.append(
        "Keep to the rule if you can. If the user asked for exactly this, or the rule does not "
        "apply here, make the same call again and it will run."
    )
    ids = [rule.record.id for rule in shown]
    return Advice("The call broke a saved rule, and was stopped.", wrapped("rule", lines), ids)
