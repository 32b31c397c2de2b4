// Loading, empty and failed. The fourth state, locked, is in sign-in.js.

import { serverUrl, tenant } from "./api.js";
import { h } from "./dom.js";
import { command } from "./parts.js";

export function loadingState() {
  const lines = [62, 88, 45].map((width) => h("span", { style: { width: `${width}%` } }));
  return h(".loading", { role: "progressbar", "aria-label": "Loading" }, lines);
}

/** `commands` are shown ready to copy. */
export function emptyState({ title, hint, commands = [], action }) {
  return h(".state.empty", h("h2", title), hint && h("p", hint), commands.map(command), action);
}

/** What a client must be told before it can reach the memory that this page shows. */
function settingsToConnect() {
  const isRemote = !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  return [
    isRemote && `AGENTMEMORY_URL ${serverUrl().href.replace(/\/$/, "")}`,
    isRemote && "AGENTMEMORY_SECRET",
    tenant && `AGENTMEMORY_TENANT ${tenant}`,
  ]
    .filter(Boolean)
    .map((setting) => `agentmemory config set ${setting}`);
}

export const NOTHING_CAPTURED = {
  title: "Nothing captured yet",
  hint: "Connect your coding agent, or bring in its earlier sessions. Work shows up here as it happens.",
  commands: [...settingsToConnect(), "agentmemory setup", "agentmemory import"],
};

export function failedState(error, retry) {
  if (error.status === 404) {
    return emptyState({ title: "Not found", hint: "It was forgotten, or the link is wrong." });
  }
  return h(
    ".state.failed",
    { role: "alert" },
    h("h2", "Could not load this"),
    h("p", error.message),
    h("button", { type: "button", onclick: retry }, "Try again"),
  );
}
