// Observations, as every view shows them.

import { api } from "./api.js";
import { diff, patch } from "./diff.js";
import { h } from "./dom.js";
import { clock, dateTime, words } from "./format.js";
import { live } from "./live.js";
import { lookUp } from "./names.js";
import { badge, codeBlock, disclosure, prose } from "./parts.js";
import { forgetButton } from "./records.js";
import { link } from "./router.js";

export const STEP_TYPES = {
  error: "Error",
  conversation: "Message",
  command_run: "Command",
  file_edit: "Edit",
  file_write: "Write",
  file_read: "Read",
  search: "Search",
  web_fetch: "Web",
  subagent: "Subagent",
  task: "Task",
  other: "Other",
};

export const STEP_GONE =
  "The step that this link leads to was forgotten. Here is the rest of its session.";

export function stepBadge({ type }) {
  const label = lookUp(STEP_TYPES, type) ?? words(type);
  return badge(label, { error: "bad", conversation: "accent" }[type]);
}

/** A line that opens to show all of the observation. */
export function stepRow(page, step, { open = false } = {}) {
  const row = h(
    "details.step",
    { "data-type": step.type, "data-id": step.id, open },
    h(
      "summary.row",
      h(
        "time",
        { datetime: step.timestamp, title: dateTime(step.timestamp) },
        clock(step.timestamp),
      ),
      h("span.step-type", stepBadge(step)),
      h("span.step-title", (step.type === "conversation" && step.narrative) || step.title),
    ),
  );
  const load = () => api.get("/replay/step", { id: step.id });
  const render = (found) => [stepContent(found), stepButtons(page, found)];
  row.addEventListener("toggle", () => row.append(live(page, { load, render })), { once: true });
  return row;
}

export function stepButtons(page, { observation }, options = { closes: false }) {
  const replay = link("replay", observation.sessionId, { at: observation.id });
  return h(
    ".buttons.step-buttons",
    h("a.button", { href: replay }, "Replay from here"),
    forgetButton(
      page,
      { ids: [observation.id] },
      { what: "this step", name: observation.title, ...options },
    ),
  );
}

/** A reply of GET /replay/step: a message's words, an edit's diff, or a command and its output. */
export function stepContent({ observation, call }) {
  const { userPrompt, assistantResponse, narrative, subtitle, toolInput, type } = observation;
  if (!call) return h(".step-content", prose(userPrompt ?? assistantResponse ?? narrative));
  const changes = call.patch
    ? [patch(call.patch)]
    : call.edits.map((each) => diff(each.before, each.after));
  const input = typeof toolInput === "string" ? toolInput : JSON.stringify(toolInput, null, 2);
  if (call.command) return h(".step-content", subtitle && h("p.muted", subtitle), terminal(call));
  return h(
    ".step-content",
    changes,
    (!changes.length || type === "error") && codeBlock(call.output),
    input && disclosure(`Input to ${observation.toolName}`, codeBlock(input)),
  );
}

function terminal({ command, output, exitCode }) {
  return h(
    ".terminal",
    h("pre.typed", command),
    h("pre.output", output.trim() ? output : h("span.muted", "No output")),
    Boolean(exitCode) && h(".exit", badge(`exit code ${exitCode}`, "bad")),
  );
}
