"""Facts in words, for `facts` and `brief`."""

from agentmemory.cli.remote import Reply


def period(fact: Reply) -> str:
    start = fact["validFrom"][:10]
    return f"{start} to {fact['validTo'][:10]}" if "validTo" in fact else f"since {start}"


def statement(fact: Reply) -> str:
    return f"{fact['subject']} {fact['predicate']} {fact['object']} ({period(fact)})"
