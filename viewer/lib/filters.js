// Controls that keep their value in the URL.

import { h } from "./dom.js";
import { capitalized, words } from "./format.js";

const TYPING_PAUSE_MS = 250;
const DAY_END = "23:59:59.999";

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
  return labelled(label, bind(page, param, input, { pause: TYPING_PAUSE_MS, narrows: false }));
}

export function dayBox(page, param, label) {
  return labelled(label, bind(page, param, dayInput(), { write: localDay }));
}

/** A moment in the reader's time zone, kept in the URL as UTC. A day alone means its end. */
export function momentBox(page, param = "asOf", label = "As of") {
  const date = dayInput({ "aria-label": label });
  const time = h("input", { type: "time", step: 1, "aria-label": "Time" });
  const read = () => date.value && new Date(`${date.value}T${time.value || DAY_END}`).toISOString();
  function write(iso) {
    const shown = localTime(iso).slice(11, 23);
    // While it is being typed, it may be half a time.
    if (document.activeElement !== time) time.value = shown === DAY_END ? "" : shown.slice(0, 8);
    time.hidden = !shown;
    return localDay(iso);
  }
  time.addEventListener("input", () => date.dispatchEvent(new Event("input")));
  bind(page, param, date, { read, write });
  return h("span.inline", { "data-param": param }, label, date, time);
}

const dayInput = (attributes) =>
  h("input", { type: "date", min: "1000-01-02", max: "8999-12-31", ...attributes });

/** A day stays as it is, and a moment gives its day in the reader's time zone. */
export const localDay = (text) => (text.length === 10 ? text : localTime(text).slice(0, 10));

function localTime(iso) {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString();
}

function labelled(label, control) {
  return h("label.inline", { "data-param": control.dataset.param }, label, control);
}

/** A control that `narrows` a list also closes the open record, which may no longer be in it. */
function bind(page, param, control, options = {}) {
  const { pause = 0, read = String, write = String, narrows = true } = options;
  let timer = null;
  const apply = () => {
    timer = null;
    if (!control.validity.valid) return;
    page.setParams({ [param]: read(control.value), offset: null }, { closesRecord: narrows });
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
