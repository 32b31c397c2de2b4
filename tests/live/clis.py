"""The real agents: how each is pointed at the scripted model, started, and asked for a tool."""

import json
from pathlib import Path

from tests.live.wire import Move

PROGRAMS = Path(__file__).with_name("node_modules") / ".bin"
MADE_UP_KEY = "not-a-real-key"


class Cli:
    # As `agentmemory setup` spells it.
    name: str
    program: str
    # Words from its request for a summary, and a context size at which it makes that request.
    summary_request: str
    full_context: int
    # Whether a hook can learn the summary, and when the note that it replaced can be given again.
    note_after_compaction = "at once"
    # The file in which our hooks stand among the user's own.
    hook_settings = ""
    doctor_status = "ok"

    def __init__(self, project, model_url):
        self.project, self.model_url = project, model_url

    def settings(self):
        """The text of each file, by its path in the home folder."""
        return {}


class ClaudeCode(Cli):
    name, program = "claude-code", "claude"
    hook_settings = ".claude/settings.json"
    summary_request, full_context = "create a detailed summary of the conversation", 990_000

    def variables(self):
        return {
            "ANTHROPIC_API_KEY": MADE_UP_KEY,
            "ANTHROPIC_BASE_URL": self.model_url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def arguments(self, prompt, resume):
        allowed = "Agent,Bash,Edit,Read,mcp__agentmemory"
        permissions = ["--permission-mode", "acceptEdits", "--allowedTools", allowed]
        return [*permissions, *["--continue"] * resume, "--print", prompt]

    def run(self, command):
        return Move(tool="Bash", arguments={"command": command})

    def read(self, file):
        return Move(tool="Read", arguments={"file_path": str(self.project / file)})

    def edit(self, file, old, new):
        change = {"file_path": str(self.project / file), "old_string": old, "new_string": new}
        return Move(tool="Edit", arguments=change)

    def memory(self, tool, **arguments):
        return Move(tool=f"mcp__agentmemory__{tool}", arguments=arguments)

    def delegate(self, task):
        order = {"description": "Look into it", "prompt": task, "run_in_background": False}
        return [Move(tool="Agent", arguments={**order, "subagent_type": "general-purpose"})]


class CodexDirect(Cli):
    """Codex with a model that calls each tool itself."""

    name = program = "codex"
    summary_request, full_context = "CONTEXT CHECKPOINT COMPACTION", 990_000
    hook_settings = ".codex/hooks.json"
    doctor_status = "warn"  # Rightly: nobody has approved our hooks in its settings.
    model_line = 'model = "gpt-5.5"'

    def variables(self):
        return {"SCRIPTED_KEY": MADE_UP_KEY}

    def settings(self):
        lines = (
            self.model_line,
            'model_provider = "scripted"',
            # Its own sandbox cannot be nested in the tests' namespace.
            'sandbox_mode = "danger-full-access"',
            # The default model has these subagent tools anyway.
            "features.multi_agent_v2 = true",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{self.model_url}/v1"',
            'env_key = "SCRIPTED_KEY"',
            f"[projects.{json.dumps(str(self.project))}]",
            'trust_level = "trusted"',
        )
        return {".codex/config.toml": "\n".join(lines) + "\n"}

    def arguments(self, prompt, resume):
        # A person would approve our hooks in /hooks, which needs a terminal.
        return ["exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume, prompt]

    def call(self, tool, arguments, namespace=""):
        return Move(tool=tool, arguments=arguments, namespace=namespace)

    def run(self, command):
        # Past this wait it would leave the command running and go on.
        return self.call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def read(self, file):
        return self.run(f"cat {file}")

    def edit(self, file, old, new):
        lines = ("*** Begin Patch", f"*** Update File: {file}", "@@", f"-{old}", f"+{new}")
        return self.call("apply_patch", "\n".join([*lines, "*** End Patch", ""]))

    def memory(self, tool, **arguments):
        return self.call(tool, arguments, "mcp__agentmemory")

    def delegate(self, task):
        order = {"task_name": "helper", "message": task, "fork_turns": "none"}
        return [
            Move(tool="spawn_agent", arguments=order, namespace="collaboration"),
            Move(tool="wait_agent", arguments={"timeout_ms": 120_000}, namespace="collaboration"),
        ]


class Codex(CodexDirect):
    """Codex with its default model, which writes JavaScript that calls the tools."""

    model_line = ""

    def call(self, tool, arguments, namespace=""):
        function = f"{namespace}__{tool}" if namespace else tool
        lines = (
            '// @exec: {"yield_time_ms": 120000}',
            f"const result = await tools.{function}({json.dumps(arguments)});",
            "text(result);",
        )
        return Move(tool="exec", arguments="\n".join(lines))


class Gemini(Cli):
    name = program = "gemini"
    hook_settings = ".gemini/settings.json"
    # No hook says that a compression took place, so it is found at the next prompt.
    note_after_compaction = "with a prompt"
    summary_request, full_context = "<state_snapshot>", 900_000

    def variables(self):
        return {"GEMINI_API_KEY": MADE_UP_KEY, "GOOGLE_GEMINI_BASE_URL": self.model_url}

    def settings(self):
        chosen = {
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        return {
            ".gemini/settings.json": _as_saved(chosen),
            ".gemini/trustedFolders.json": _as_saved({str(self.project): "TRUST_FOLDER"}),
        }

    def arguments(self, prompt, resume):
        earlier = ["--resume", "latest"] * resume
        return ["--model", "gemini-2.5-pro", "--yolo", *earlier, "--prompt", prompt]

    def run(self, command):
        return Move(tool="run_shell_command", arguments={"command": command})

    def read(self, file):
        return Move(tool="read_file", arguments={"file_path": file})

    def edit(self, file, old, new):
        change = {"file_path": file, "old_string": old, "new_string": new, "instruction": "Mend it"}
        return Move(tool="replace", arguments=change)

    def memory(self, tool, **arguments):
        return Move(tool=f"mcp_agentmemory_{tool}", arguments=arguments)

    def delegate(self, task):
        return [Move(tool="invoke_agent", arguments={"agent_name": "generalist", "prompt": task})]


class OpenCode(Cli):
    name = program = "opencode"
    summary_request, full_context = "anchored summary", 99_000

    def variables(self):
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # Before it loads any plugin, it would try for a minute to download a package.
            "npm_config_offline": "true",
        }

    def settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"apiKey": MADE_UP_KEY, "baseURL": f"{self.model_url}/v1"},
            "models": {"one": {"limit": {"context": 100_000, "output": 4_000}}},
        }
        chosen = {
            # OpenCode adds this line to a file that lacks it.
            "$schema": "https://opencode.ai/config.json",
            "provider": {"scripted": provider},
            "model": "scripted/one",
            "permission": {"read": "allow"},
        }
        return {".config/opencode/opencode.json": _as_saved(chosen)}

    def arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, prompt]

    def run(self, command):
        return Move(tool="bash", arguments={"command": command, "description": "Try it"})

    def read(self, file):
        return Move(tool="read", arguments={"filePath": str(self.project / file)})

    def edit(self, file, old, new):
        change = {"filePath": str(self.project / file), "oldString": old, "newString": new}
        return Move(tool="edit", arguments=change)

    def memory(self, tool, **arguments):
        return Move(tool=f"agentmemory_{tool}", arguments=arguments)

    def delegate(self, task):
        order = {"description": "Look into it", "prompt": task, "subagent_type": "general"}
        return [Move(tool="task", arguments=order)]


class Copilot(Cli):
    name = program = "copilot"
    note_after_compaction = "with a prompt"  # No hook runs after one.
    summary_request, full_context = "detailed summary of the conversation", 990_000

    def variables(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_PROVIDER_API_KEY": MADE_UP_KEY,
            "COPILOT_PROVIDER_BASE_URL": f"{self.model_url}/v1",
        }

    def arguments(self, prompt, resume):
        return ["--allow-all-tools", *["--continue"] * resume, "--prompt", prompt]

    def run(self, command):
        return Move(tool="bash", arguments={"command": command, "description": "Try it"})

    def read(self, file):
        return Move(tool="view", arguments={"path": str(self.project / file)})

    def edit(self, file, old, new):
        change = {"path": str(self.project / file), "old_str": old, "new_str": new}
        return Move(tool="edit", arguments=change)

    def memory(self, tool, **arguments):
        return Move(tool=f"agentmemory-{tool}", arguments=arguments)

    def delegate(self, task):
        order = {"name": "helper", "description": "Look into it", "prompt": task}
        return [Move(tool="task", arguments={**order, "agent_type": "general-purpose"})]


def _as_saved(settings):
    return json.dumps(settings, indent=2) + "\n"


CLIS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "codex-direct": CodexDirect,
    "gemini": Gemini,
    "opencode": OpenCode,
    "copilot": Copilot,
}
