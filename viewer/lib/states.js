// Loading, empty and failed. The fourth state, locked, is in sign-in.js.

import { cli, commandsToConnect } from "./about.js";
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

export const nothingCaptured = (title = "Nothing captured yet") => ({
  title,
  hint: "Connect your coding agent, or bring in its earlier sessions. Work shows up here as it happens.",
  commands: [...commandsToConnect(), cli("setup"), cli("import")],
});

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
