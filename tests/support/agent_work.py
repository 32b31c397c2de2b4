"""Plays an agent's work into the server, one second a step."""

from agentmemory.common.clock import to_iso


class Agent:
    def __init__(self, api, session="s1", project="shop"):
        self.api, self.session, self.project = api, session, project

    def send(self, hook, **data):
        self.api.advance(seconds=1)
        where = {"session": self.session, "project": self.project}
        reply = self.api.observe(data, hook=hook, timestamp=to_iso(self.api.now()), **where)
        return reply["observationId"]

    def asked(self, prompt):
        return self.send("prompt_submit", prompt=prompt)

    def replies(self, message):
        return self.send("assistant_message", message=message)

    def uses(self, tool, output="", **given):
        return self.send("post_tool_use", tool_name=tool, tool_input=given, tool_output=output)

    def runs(self, command, output=""):
        return self.uses("Bash", {"stdout": output, "interrupted": False}, command=command)

    def fails(self, command, error):
        given = {"command": command}
        return self.send("post_tool_failure", tool_name="Bash", tool_input=given, error=error)

    def edits(self, path, added="pass"):
        return self.uses("Edit", file_path=f"/code/{self.project}/{path}", new_string=added)

    def ends(self):
        self.api.post("/session/end", sessionId=self.session)
        self.api.run_jobs()
