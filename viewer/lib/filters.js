// Controls that keep their value in the URL.

import { h } from "./dom.js";
import { capitalized, words } from "./format.js";

const TYPING_PAUSE_MS = 250;

export function searchBox(page, label, param = "q") {
  const input = h("input.search", { type: "search", placeholder: label, "aria-label": label });
  return bind(page, param, input, { pause: TYPING_PAUSE_MS });
}

/** `options` is a list of values, or { value: label }. `any` labels the choice of none. */
export function choice(page, param, any, options) {
  const select = h("select", { "aria-label": any }, h("option", { value: "" }, any));
  select.append(...optionElements(options));
  return bind(page, param, select);
}

export function optionElements(options) {
  const pairs = Array.isArray(options)
    ? options.map((value) => [value, capitalized(words(value))])
    : Object.entries(options);
  return pairs.map(([value, label]) => h("option", { value }, label));
}

export function numberBox(page, param, label, attributes) {
  const input = h("input", { type: "number", ...attributes });
  return labelled(label, bind(page, param, input, { pause: TYPING_PAUSE_MS }));
}

/** A moment in the reader's time zone, kept in the URL as UTC. */
export function momentBox(page, param = "asOf", label = "As of") {
  const input = h("input", { type: "datetime-local", max: "8999-12-31T23:59" });
  const read = (local) => local && new Date(local).toISOString();
  return labelled(label, bind(page, param, input, { read, write: localTime }));
}

function localTime(iso) {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function labelled(label, control) {
  return h("label.inline", { "data-param": control.dataset.param }, label, control);
}

function bind(page, param, control, { pause = 0, read = String, write = String } = {}) {
  let timer = null;
  const apply = () => {
    timer = null;
    if (!control.validity.valid) return;
    page.setParams({ [param]: read(control.value), offset: null });
  };
  const follow = () => {
    const value = write(page.params[param] ?? "");
    if (timer === null && control.value !== value) control.value = value;
  };
  control.dataset.param = param;
  control.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(apply, pause);
  });
  page.onRoute(follow);
  follow();
  return control;
}
