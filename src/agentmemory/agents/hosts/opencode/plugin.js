// Written by `agentmemory setup`, which also replaces and removes it.
// It hands OpenCode's events to agentmemory-hook, and the hook's answers to the model.
import { execFile } from "node:child_process";

const HOOK = ["agentmemory-hook", "opencode"];
const RELAY = HOOK;
// A backstop only: the hook stops itself sooner.
const TIMEOUT_MS = 15_000;
// Only these can break a saved rule, so no other tool waits for the hook.
const CHANGING_TOOLS = ["bash", "edit", "multiedit", "write", "patch", "apply_patch"];

function run([program, ...words], payload) {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true };
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const hook = execFile(program, words, options, done);
    hook.stdin.on("error", reject);
    hook.stdin.end(JSON.stringify(payload));
  });
}

// The relay fails by itself only if it cannot start, as when the package has moved.
function runHook(payload) {
  return run(RELAY, payload).catch((error) =>
    error.killed ? Promise.reject(error) : run(HOOK, payload),
  );
}

// OpenCode calls every export as a plugin, so there is only this one.
export const AgentMemory = async ({ client, directory }) => {
  const roots = new Map();
  const started = new Set();
  const lastWords = new Map();
  const notesAfterCompaction = new Map();
  const unfinished = new Set();

  function report(error) {
    const body = { service: "agentmemory", level: "warn", message: String(error) };
    client.app.log({ body }).catch(() => {});
  }

  // An error that left a callback would fail the user's prompt or tool call.
  function guarded(callback) {
    return (...values) => {
      const work = callback(...values).catch(report);
      unfinished.add(work);
      return work.finally(() => unfinished.delete(work));
    };
  }

  // A subagent has a session of its own, but its work belongs to the user's.
  async function rootOf(id) {
    if (!roots.has(id)) {
      const { data } = await client.session.get({ path: { id } });
      roots.set(id, data?.parentID ? await rootOf(data.parentID) : id);
    }
    return roots.get(id);
  }

  // Gives the text for the model, if there is any.
  async function send(name, id, fields) {
    const root = await rootOf(id);
    const isSubagent = root !== id;
    if (isSubagent && !/ToolUse|SubagentStart/.test(name)) return undefined;
    const where = { session_id: root, cwd: directory, agent_id: isSubagent ? id : undefined };
    const output = await runHook({ hook_event_name: name, ...where, ...fields });
    const { context, notice } = JSON.parse(output || "{}");
    if (notice) client.tui.showToast({ body: { message: notice, variant: "info" } }).catch(report);
    return context;
  }

  async function onMessageUpdate(message) {
    const words = lastWords.get(message.sessionID);
    if (!message.time.completed || words?.messageID !== message.id) return;
    lastWords.delete(message.sessionID);
    if (message.finish === "tool-calls") return;
    const name = message.summary ? "PostCompact" : "Stop";
    await send(name, message.sessionID, { message, parts: words.parts });
  }

  const reasonToStop = guarded(async ({ tool, sessionID }, { args }) => {
    if (!CHANGING_TOOLS.includes(tool)) return undefined;
    return send("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
  });

  return {
    "chat.message": guarded(async ({ sessionID }, { message, parts }) => {
      const isFirst = !started.has(sessionID);
      started.add(sessionID);
      const start = (await rootOf(sessionID)) === sessionID ? "SessionStart" : "SubagentStart";
      const note = isFirst && (await send(start, sessionID));
      const texts = parts.filter((part) => part.type === "text");
      const matches = await send("UserPromptSubmit", sessionID, { message, parts: texts });
      const text = [note, matches].filter(Boolean).join("\n\n");
      if (!text || !parts.length) return;
      // A synthetic part is hidden from the user, and is still there when the session is resumed.
      const id = `${parts.at(-1).id}m`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    // An error is how a plugin stops a call, so the reason is the one thing that may be thrown.
    "tool.execute.before": async (call, input) => {
      const reason = await reasonToStop(call, input);
      if (reason) throw new Error(reason);
    },

    "tool.execute.after": guarded(async ({ tool, sessionID, args }, result) => {
      const { output, metadata } = result;
      const content = result.content?.filter((each) => each.type === "text");
      const state = { status: "completed", input: args, output, content };
      state.metadata = { exit: metadata?.exit };
      const hint = await send("PostToolUse", sessionID, { part: { tool, state } });
      if (hint && content) result.content.push({ type: "text", text: hint });
      else if (hint) result.output += `\n\n${hint}`;
    }),

    "experimental.text.complete": guarded(async ({ sessionID, messageID }, { text }) => {
      const earlier = lastWords.get(sessionID);
      const parts = earlier?.messageID === messageID ? earlier.parts : [];
      lastWords.set(sessionID, { messageID, parts: [...parts, { type: "text", text }] });
    }),

    // Work goes on after a compaction with no new prompt to carry the note.
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      const note = await notesAfterCompaction.get(sessionID);
      // Some models refuse a second system message.
      if (note) system.push([system.pop(), note].filter(Boolean).join("\n\n"));
    }),

    event: guarded(async ({ event: { type, properties } }) => {
      if (type === "message.updated") {
        await onMessageUpdate(properties.info);
      } else if (type === "message.part.updated" && properties.part.state?.status === "error") {
        await send("PostToolUseFailure", properties.part.sessionID, { part: properties.part });
      } else if (type === "session.compacted") {
        const note = send("SessionStart", properties.sessionID, { source: "compact" });
        notesAfterCompaction.set(properties.sessionID, note.catch(report));
      }
    }),

    // OpenCode does not wait for `event`, so on its way out it would lose the last reply.
    async dispose() {
      await Promise.all(unfinished);
      await Promise.all([...started].map((id) => send("SessionEnd", id).catch(report)));
    },
  };
};
