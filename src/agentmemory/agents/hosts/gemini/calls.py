"""Turns a Gemini CLI tool result, from a hook or a transcript, into a plain event."""

import re

from agentmemory.agents.json_parts import mapping, string
from agentmemory.agents.payloads import HookEvent, failed_call, shell_output, tool_call

_SHELL = "run_shell_command"
_NOT_RUN = (
    "[Operation Cancelled]",
    "Command was cancelled by user",
    "Tool execution denied by policy",
    "Tool execution blocked",
)
_UNTRUSTED = r"(?s)<untrusted_context(?: [^<>\n]*)?>\n(.*)\n</untrusted_context>"
# After the output, in this order. Older versions write every one, with "(none)" for no value.
_FOOTER = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")


def plain_call(name: str, arguments: object, text: str, *, failed: bool) -> HookEvent | None:
    """`text` is the result as the model got it. None for a call that was refused or cancelled."""
    text = _unwrapped(text)
    if text.startswith(_NOT_RUN):
        return None
    if name == _SHELL and (
        output := _shell_result(text, string(mapping(arguments).get("command")))
    ):
        return tool_call(name, arguments, output)
    return (failed_call if failed else tool_call)(name, arguments, text)


def _unwrapped(text: str) -> str:
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0].rstrip("\n") or text
    wrapped = re.fullmatch(_UNTRUSTED, text)
    return wrapped[1] if wrapped else text


def _shell_result(text: str, command: str) -> dict[str, object] | None:
    if text.startswith(("Command moved to background", "Command is running in background")):
        return shell_output("", running=True)
    if text.startswith("Command was automatically cancelled"):
        return shell_output(text)
    if text.startswith(f"Command: {command}\nDirectory: "):
        text = text.removeprefix(f"Command: {command}\n").partition("\n")[2]
    if not text.startswith("Output: "):
        return None
    lines, footer = text.removeprefix("Output: ").split("\n"), {}
    for label in reversed(_FOOTER):
        # A line of the command's own may start with "Error: " too.
        wanted = "Error: (none)" if label == "Error" else f"{label}: "
        if len(lines) > 1 and lines[-1].startswith(wanted):
            footer[label] = lines.pop().partition(": ")[2]
    output = "\n".join(lines)
    return shell_output("" if output == "(empty)" else output, _exit_code(footer))


def _exit_code(footer: dict[str, str]) -> int | None:
    """Gemini CLI states only a code that is not 0. A signal counts as it does in a shell."""
    code, signal = footer.get("Exit Code", ""), footer.get("Signal", "")
    if re.fullmatch(r"[1-9][0-9]?", signal) and code in ("", "0", "(none)"):
        return 128 + int(signal)
    if re.fullmatch(r"-?[0-9]{1,10}", code):
        return int(code)
    return 0 if not code and signal in ("", "0", "(none)") else None
