// The server's names for things, in plain words.

import { count, words } from "./format.js";

const KINDS = {
  observation: "step",
  semantic: "pattern",
  procedural: "procedure",
  crystal: "work summary",
  extraction: "entity list",
  relation: "memory link",
  action_edge: "action link",
  working_memory: "handoff",
  fix: "cure",
  injection: "agent note",
  practice: "playbook source",
  playbook_mark: "playbook mark",
  past_task: "task outline",
  git_work: "git report",
  dream: "tidying run",
};

export const AGENTS = {
  "claude-code": "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  opencode: "OpenCode",
  copilot: "Copilot CLI",
  cursor: "Cursor",
  antigravity: "Antigravity",
  vscode: "VS Code",
};
const UNNAMED = ["anonymous", "unknown"];

/** A table's entry for a name that came from outside, and so may be "constructor". */
export const lookUp = (table, name) => (Object.hasOwn(table, name) ? table[name] : undefined);

export const kindName = (kind) => lookUp(KINDS, kind) ?? words(kind);
export const kindCount = (kind, amount) => count(amount, kindName(kind));
export const agentName = (source) => lookUp(AGENTS, source) ?? source;

/** Who made a write, or null if the client did not say. */
export function writerName(name) {
  if (!name || UNNAMED.includes(name)) return null;
  return name === "system" ? "the server" : agentName(name);
}

export const byWriter = (name) => writerName(name) && ` by ${writerName(name)}`;

/** The person whose token made a record. Only a shared server has any. */
export const authorOf = ({ author }) => author && `by ${author}`;
