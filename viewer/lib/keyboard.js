import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { properties, section } from "./parts.js";
import { currentRoute, go, link, views } from "./router.js";

const SHORTCUTS = {
  "/": ["Search this view, or else all memory", search],
  j: ["Next row", () => stepRows(1)],
  k: ["Previous row", () => stepRows(-1)],
  "]": ["Next view", () => step(".nav a", 1)?.click()],
  "[": ["Previous view", () => step(".nav a", -1)?.click()],
  p: ["Choose a project", () => document.getElementById("project")?.focus()],
  Escape: ["Leave a field, or go back to the list", closeRecord],
  "?": ["Show these keys", showShortcuts],
};

export function startKeyboard() {
  addEventListener("keydown", (event) => {
    if (!document.querySelector(".shell")) return;
    if (event.key === "Escape" && event.target.matches(".shell :is(input, textarea, select)")) {
      event.preventDefault(); // The browser would also empty a search box.
      document.querySelector("main").focus();
      return;
    }
    if (!isShortcut(event)) return;
    const arrow = event.target.matches(".row") && { ArrowDown: "j", ArrowUp: "k" }[event.key];
    const shortcut = SHORTCUTS[arrow || keyOf(event)];
    if (!shortcut) return;
    event.preventDefault();
    shortcut[1]();
  });
}

/** A letter means the same in either case. */
export const keyOf = ({ key }) => (key.length === 1 ? key.toLowerCase() : key);

/** Whether a key is meant for the page, not for the browser, a field or a dialog. */
export function isShortcut(event) {
  // Some layouts type brackets with AltGr, which reports as Ctrl and Alt together.
  const isCommand = event.metaKey || event.ctrlKey !== event.altKey;
  const isTaken = event.target.closest("input:not([type=range]), textarea, select");
  return !isCommand && !isTaken && !document.querySelector("dialog[open]");
}

export function showShortcuts() {
  const view = views.get(currentRoute().view);
  const table = (keys) =>
    properties(Object.fromEntries(keys.map(([key, label]) => [label, h("kbd", key)])));
  const everywhere = Object.entries(SHORTCUTS).map(([key, [label]]) => [key, label]);
  openDialog({
    title: "Keyboard",
    content: [
      table(everywhere),
      view?.keys && section(`In ${view.title}`, table(Object.entries(view.keys))),
    ],
  });
}

function search() {
  const box = () => document.querySelector("main input.search");
  if (!box()) go(link("memories"));
  // On a narrow screen the open record covers the list and its search.
  else if (!box().offsetParent) closeRecord();
  box()?.focus();
}

function closeRecord() {
  document.querySelector(".shell").classList.remove("menu-open");
  const back = document.querySelector("main :is(.chosen .back, .closes)");
  if (back) go(back.href);
  document.querySelector("main .step[open]:focus-within > summary")?.click();
  document.querySelector("main .row[aria-current=true]")?.focus();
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
