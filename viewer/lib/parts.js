// The small pieces that views are made of.

import { h } from "./dom.js";
import { percent } from "./format.js";

const TOAST_MS = 6000;

/** `tone` is ok, warn, bad or accent; leave it out for a neutral label. */
export function badge(text, tone) {
  return text && h("span.badge", { class: tone }, text);
}

/** A button whose action may be async: it cannot be pressed twice, and a failure is shown. */
export function button(label, action, { tone, ...attributes } = {}) {
  let running = false;
  async function onclick(event) {
    if (running) return;
    running = true;
    try {
      await action(event);
    } catch (error) {
      toast(error.message, { tone: "bad" });
    } finally {
      running = false;
    }
  }
  return h("button", { type: "button", class: tone, onclick, ...attributes }, label);
}

/** One with an `action`, such as a button, stays longer. */
export function toast(message, { tone, action } = {}) {
  const element = h(".toast", { class: tone }, h("span", message), action);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), action ? 4 * TOAST_MS : TOAST_MS);
  return element;
}

/** `text` may be a function, for what changes while the button is shown. */
export function copyButton(text, label = "Copy") {
  return button(label, async () => {
    if (!navigator.clipboard) throw new Error("Copying needs HTTPS. Select the text instead.");
    await navigator.clipboard.writeText(typeof text === "function" ? text() : text);
    toast("Copied");
  });
}

export function command(text) {
  return h(".command", h("code", text), copyButton(text));
}

/** The top of a detail pane: a title, a line of facts, and buttons. */
export function heading(title, facts = [], buttons = []) {
  return h(
    "header.heading",
    h("h2", title),
    metaLine(facts),
    buttons.flat().some(Boolean) && h(".buttons", buttons),
  );
}

export function metaLine(facts) {
  const items = facts.filter(Boolean).map((fact) => (fact.nodeType ? fact : h("span", fact)));
  return items.length > 0 && h(".meta", items);
}

/** A titled section, or nothing when it has no content. */
export function section(title, ...content) {
  return content.flat().some(Boolean) && h("section.section", h("h3", title), content);
}

/** A table of { label: value }. Absent values and empty lists are left out. */
export function properties(values) {
  const rows = Object.entries(values)
    .filter(([, value]) => (Array.isArray(value) ? value.length : value || value === 0))
    .map(([label, value]) => [h("dt", label), h("dd", [value])]);
  return rows.length > 0 && h("dl.properties", rows);
}

export const prose = (text) => text && h("p.prose", [text]);
export const codeBlock = (text) => text && h("pre.code", [text]);
export const chips = (items) => items?.length > 0 && h(".chips", items.map(chip));
export const bullets = (items) => items?.length > 0 && h("ul.bullets", items.map(bullet));
export const notice = (tone, ...content) => h(".notice", { class: tone }, content);

const chip = (item) => h("span.chip", [item]);
const bullet = (item) => h("li", [item]);

/** Text whose `backticked` parts are shown as code. */
export function withCode(text) {
  return text?.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));
}

export function disclosure(summary, ...content) {
  return h("details.disclosure", h("summary", summary), content);
}

/** A bar filled to `fraction`. Put the figure beside it: the bar alone is not a label. */
export function meter(fraction, tone) {
  const width = `${Math.min(Math.max(fraction, 0), 1) * 100}%`;
  return h("span.meter", { class: tone, "aria-hidden": true }, h("span", { style: { width } }));
}

/** A fraction, as a bar and a percentage. */
export function share(fraction, tone) {
  return h("span", meter(fraction, tone), ` ${percent(fraction)}`);
}

export function table(headings, rows) {
  // On a phone the rows are stacked, and each cell shows its own heading.
  const cell = (value, at) => h("td", { "data-heading": headings[at] }, [value]);
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((name) => h("th", name)),
    ),
  );
  return h(
    ".table",
    h(
      "table",
      head,
      h(
        "tbody",
        rows.map((row) => h("tr", row.map(cell))),
      ),
    ),
  );
}

/** Advice that the user pinned or struck. */
export const markBadge = (state) => badge(state, state === "pinned" ? "accent" : "warn");
