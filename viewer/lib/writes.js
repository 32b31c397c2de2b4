// Buttons that change something. With a read-only token they are disabled, and say why.

import { about } from "./about.js";
import { button, toast } from "./parts.js";
import { refresh } from "./router.js";

/** A button that opens a form. */
export function formButton(label, action, attributes = {}) {
  const locked = about.readOnly && { disabled: true, title: "This token is read-only." };
  // By the second click of a double click, another row or button may lie under the pointer.
  return button(label, (event) => event.detail > 1 || action(), { ...attributes, ...locked });
}

/** A button that writes at once. What is shown is reloaded even if the write was refused. */
export function writeButton(label, write, attributes) {
  return formButton(label, () => write().finally(refresh), attributes);
}

/** Say what was done, and offer to take it back. */
export function offerUndo(message, undo) {
  const note = toast(message, {
    action: writeButton("Undo", async () => {
      await undo();
      note.remove();
    }),
  });
}

/** Pin and strike, for advice whose `state` is "pinned", "struck" or absent. */
export function markButtons(state, mark) {
  const to = (label, next) => writeButton(label, () => mark(next));
  if (state === "struck") return [to("Restore", "unmarked")];
  return [state ? to("Unpin", "unmarked") : to("Pin", "pinned"), to("Strike", "struck")];
}
