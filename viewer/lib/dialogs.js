// Modals. One that holds typed text closes only by saving or by its Cancel button.

import { about, namedTenant } from "./about.js";
import { fill, h } from "./dom.js";
import { button, metaLine, notice } from "./parts.js";
import { refresh } from "./router.js";

// Each open dialog, with a test of whether it holds typed text.
const opened = new Map();
let suspended = [];

addEventListener("beforeunload", (event) => {
  if (suspended.length || [...opened.values()].some((isEdited) => isEdited()))
    event.preventDefault();
});

class Objection extends Error {
  constructor(label, content) {
    super(label);
    this.content = content;
  }
}

/**
 * Show a modal. With `submit(values, { changed, askFirst })` it is a form, which stays open and
 * shows the error when that throws. `changed` holds the values that the user altered.
 *
 * `askFirst(key, label, ...content)` stops the submit, shows the content and gives the button that
 * label. Once a key has been shown, it lets the submit go on.
 */
export function openDialog({ title, place, content, action = "Save", tone = "primary", submit }) {
  const problem = h("div", { role: "alert" });
  const confirm = submit && h("button", { class: tone }, action);
  const close = button(submit ? "Cancel" : "Close", () => dialog.close());
  const asked = new Set();
  const values = () => Object.fromEntries(new FormData(form));
  const changes = () => Object.entries(values()).filter(([name, text]) => text !== initial[name]);
  const isEdited = () => changes().some(([name]) => form.elements[name].type !== "checkbox");

  function askFirst(key, label, ...warning) {
    if (asked.has(key)) return;
    asked.add(key);
    throw new Objection(label, warning);
  }

  async function onsubmit(event) {
    event.preventDefault();
    const given = [values(), { changed: Object.fromEntries(changes()), askFirst }];
    const focused = document.activeElement;
    // What is typed while the save is under way would be in neither the record nor the form.
    fields.disabled = confirm.disabled = true;
    try {
      await submit(...given);
      suspended = suspended.filter((each) => each.dialog !== dialog);
      dialog.close();
    } catch (error) {
      confirm.textContent = error.content ? error.message : action;
      fill(problem, error.content ? notice("warn", error.content) : notice("bad", error.message));
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      fields.disabled = confirm.disabled = false;
      if (dialog.open) focused.focus({ preventScroll: true });
      refresh();
    }
  }

  function guard(event) {
    if (!fields.disabled && !isEdited()) return;
    event.preventDefault();
    if (!problem.firstChild) fill(problem, notice("warn", "Not saved yet. Cancel discards it."));
  }

  const where = submit && metaLine([place, namedTenant() && `Tenant ${about.tenant}`]);
  const fields = h("fieldset", content);
  const form = h("form", { onsubmit }, h("header", h("h2", title), where), fields, problem);
  form.append(h(".buttons", close, confirm ?? ""));
  const dialog = h(
    "dialog",
    {
      "aria-label": title,
      oncancel: guard,
      // The browser lets a second Escape through whatever `cancel` answers.
      onkeydown: (event) => event.key === "Escape" && guard(event),
      // A double click must not also confirm what its first click opened or warned of.
      onclick: (event) => event.detail > 1 && event.target === confirm && event.preventDefault(),
      onclose() {
        opened.delete(dialog);
        dialog.remove();
      },
    },
    form,
  );
  const initial = values();
  show(dialog, isEdited);
  (form.querySelector("input:not([name=project]), textarea, select") ?? close).focus();
}

function show(dialog, isEdited) {
  opened.set(dialog, isEdited);
  document.body.append(dialog);
  dialog.showModal();
}

/** Take every dialog off the page, and keep those with typed text. Returns whether any is kept. */
export function suspendDialogs() {
  for (const [dialog, isEdited] of opened) {
    // A disabled form, which is being saved, reports no values.
    if (isEdited() || dialog.querySelector("fieldset:disabled"))
      suspended.push({ dialog, isEdited, tenant: about.tenant });
    dialog.remove();
    dialog.removeAttribute("open");
  }
  opened.clear();
  return suspended.length > 0;
}

/** Bring the forms back, but never over another tenant's memory. */
export function resumeForms() {
  const isOurs = ({ tenant }) => tenant === about.tenant;
  suspended.filter(isOurs).forEach(({ dialog, isEdited }) => show(dialog, isEdited));
  suspended = suspended.filter((each) => !isOurs(each));
}
