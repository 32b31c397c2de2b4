import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { properties } from "./parts.js";

const SHORTCUTS = {
  "/": ["Search", () => document.querySelector("main input.search")?.focus()],
  j: ["Next row", () => stepRows(1)],
  k: ["Previous row", () => stepRows(-1)],
  "]": ["Next view", () => step(".nav a", 1)?.click()],
  "[": ["Previous view", () => step(".nav a", -1)?.click()],
  p: ["Choose a project", () => document.getElementById("project")?.focus()],
  "?": ["Show these keys", showShortcuts],
};

export function startKeyboard() {
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.matches("main input")) event.target.blur();
    if (!isShortcut(event)) return;
    const arrow = event.target.matches(".row") && { ArrowDown: "j", ArrowUp: "k" }[event.key];
    const shortcut = SHORTCUTS[arrow || event.key];
    if (!shortcut) return;
    event.preventDefault();
    shortcut[1]();
  });
}

/** Whether a key is meant for the page, not for the browser, a field or a dialog. */
export function isShortcut(event) {
  // Some layouts type brackets with AltGr, which reports as Ctrl and Alt together.
  const isCommand = event.metaKey || event.ctrlKey !== event.altKey;
  return !isCommand && !event.target.closest("input:not([type=range]), textarea, select, dialog");
}

export function showShortcuts() {
  const keys = Object.entries(SHORTCUTS).map(([key, [label]]) => [label, h("kbd", key)]);
  openDialog({ title: "Keyboard", content: properties(Object.fromEntries(keys)) });
}

function stepRows(direction) {
  const row = step("main .row", direction);
  row?.focus();
  if (row?.closest(".panes > .list") && document.querySelector(".detail").offsetParent) row.click();
}

function step(selector, direction) {
  const all = [...document.querySelectorAll(selector)];
  const focused = all.indexOf(document.activeElement);
  const current = all.findIndex((element) =>
    element.matches("[aria-current=true], [aria-current=page]"),
  );
  return all[(focused >= 0 && selector.includes(".row") ? focused : current) + direction];
}
