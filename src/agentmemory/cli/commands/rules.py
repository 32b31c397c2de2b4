import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remark, Remote, Table, remote_command, repository_option


@section("Recall")
@click.command("rules")
@repository_option
@remote_command
def command(remote: Remote) -> Output:
    """List the saved rules that can stop an agent's call.

    Save one as a plain prohibition: `agentmemory remember "Never run npm install; use pnpm"`. A
    call that breaks it is stopped once, and runs if the agent makes it again.
    """
    reply = remote.in_project("GET /rules")
    if not reply["rules"]:
        yield 'No rules. Save one with `agentmemory remember "Never run npm install; use pnpm"`.'
        return
    rows = [
        (rule["stops"], rule["sentence"], rule.get("project") or "every project", rule["recordId"])
        for rule in reply["rules"]
    ]
    yield Table(("Stops", "Because you saved", "In", "Record"), rows)
    if reply["enforced"]:
        yield Remark("To lift a rule, change or forget its record.")
    else:
        yield Remark("Nothing is stopped, because AGENTMEMORY_ENFORCE_RULES is off.")
