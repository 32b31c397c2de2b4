import { fill, h } from "./dom.js";
import { optionElements } from "./filters.js";
import { button, notice } from "./parts.js";

/**
 * Show a modal. With `submit(values)` it is a form, which stays open and shows the error when
 * that throws, so nothing typed is lost.
 */
export function openDialog({ title, content, action, tone = "primary", submit }) {
  const problem = h("div", { role: "alert" });
  const confirm = submit && h("button", { class: tone }, action);
  const close = button(submit ? "Cancel" : "Close", () => dialog.close());

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fill(problem, notice("bad", error.message));
    } finally {
      confirm.disabled = false;
    }
  }

  const form = h("form", { onsubmit }, h("h2", title), content, problem);
  form.append(h(".buttons", close, confirm));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  (form.querySelector("input, textarea, select") ?? close).focus();
}

/** A form field: a select with `options`, a textarea with `rows`, else an input. */
export function field(label, name, { options, hint, ...attributes } = {}) {
  const tag = options ? "select" : attributes.rows ? "textarea" : "input";
  const control = h(tag, { name, ...attributes }, options && optionElements(options));
  return h("label.field", h("span", label, hint && h("small", hint)), control);
}
