// A slot's text area. What is typed in it goes only by being saved or discarded.

import { about } from "../lib/about.js";
import { api } from "../lib/api.js";
import { diff } from "../lib/diff.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { badge, button, meter, notice, toast } from "../lib/parts.js";
import { writeButton } from "../lib/writes.js";

// Unsaved text, with the slot that it started from. It outlasts a look at another view, and a lock.
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

// The server counts code points.
export const lengthOf = (text) => [...text].length;

/** The fields that make the server refuse a write unless the slot is still this one, unchanged. */
export const expecting = ({ id, version, updatedAt }) => ({
  expectedId: id,
  expectedVersion: version,
  expectedUpdatedAt: updatedAt,
});

// A text area rewrites line ends, which is not an edit.
const textOf = (slot) => slot.content.replace(/\r\n?/g, "\n");

export class SlotEditor {
  // The slot as it is stored, or null once it is deleted.
  slot = null;
  warning = h(".slot-warning");
  usage = h("span.usage");
  place = h("span.muted");
  text = h("textarea", { rows: 12, "aria-label": "Text", oninput: () => this.noteTyping() });
  saveButton = writeButton("Save", () => this.save(), { tone: "primary" });
  discardButton = button("Discard", () => this.discard());
  element = h(
    ".slot-editor",
    { hidden: true },
    this.warning,
    this.text,
    h(".buttons", this.saveButton, this.discardButton, this.place, this.usage),
  );

  constructor(page, key) {
    this.page = page;
    this.slotKey = key;
    // Not by id: the first write in a project gives a shared slot a copy with another.
    this.key = JSON.stringify([about.tenant, page.project, key]);
  }

  get draft() {
    return drafts.get(this.key);
  }

  follow(slot = null) {
    const { draft } = this;
    this.slot = slot;
    // Pinning makes a new version too, but only a change of text can be overwritten.
    if (draft && slot && textOf(slot) === draft.text) drafts.delete(this.key);
    else if (draft && slot && [textOf(draft.base), draft.sent].includes(textOf(slot)))
      draft.base = slot;
    this.draw();
  }

  noteTyping() {
    const { draft = { base: this.slot }, slot } = this;
    // While a save is under way, the stored text is about to be another.
    const isEdited = !slot || draft.isSaving || this.text.value !== textOf(slot);
    if (isEdited) drafts.set(this.key, Object.assign(draft, { text: this.text.value }));
    else drafts.delete(this.key);
    this.page.id ?? this.page.stayOn(this.slotKey);
    this.draw();
  }

  discard() {
    drafts.delete(this.key);
    this.draw();
  }

  async save() {
    const { slot, draft } = this;
    const { label, scope, project, sizeLimit, description, pinned } = slot ?? draft.base;
    const fields = { label, project: project ?? this.page.project, content: draft.text };
    Object.assign(draft, { sent: draft.text, isSaving: true });
    try {
      const reply = await (slot
        ? api.post("/slot/replace", { ...fields, ...expecting(slot) })
        : api.post("/slot", {
            ...fields,
            scope,
            sizeLimit,
            description,
            pinned,
            expectedVersion: 0,
          }));
      // What was typed since the button was pressed is still to be saved.
      if (draft.text === fields.content) drafts.delete(this.key);
      draft.base = reply.slot;
      this.follow(reply.slot);
      toast("Saved");
    } catch (error) {
      // The reload that follows shows what happened to the slot.
      const isExplained = error.status === 409 || error.status === 404;
      throw isExplained ? new Error("Not saved: the slot has just changed.") : error;
    } finally {
      draft.isSaving = false;
    }
  }

  draw() {
    const { slot, draft } = this;
    const shown = slot ?? draft?.base;
    this.element.hidden = !shown;
    const text = shown ? (draft?.text ?? textOf(slot)) : "";
    if (this.text.value !== text) this.text.value = text;
    if (!shown) return fill(this.warning);
    const isConflict = Boolean(draft && slot) && textOf(draft.base) !== textOf(slot);
    const over = lengthOf(text) - shown.sizeLimit;
    this.text.readOnly = about.readOnly || (shown.readOnly && !draft);
    this.saveButton.disabled = about.readOnly || !draft || over > 0;
    this.saveButton.textContent = isConflict
      ? "Save over their change"
      : slot
        ? "Save"
        : "Save as new";
    this.discardButton.disabled = !draft;
    this.discardButton.textContent = isConflict ? "Keep theirs" : "Discard";
    fill(this.place, this.destination(shown));
    fill(
      this.warning,
      !slot &&
        notice("warn", "This slot was deleted while you were editing. Your text is not saved."),
      isConflict && [
        notice(
          "warn",
          "Someone changed this slot while you were editing, so yours is not saved. Their change:",
        ),
        diff(draft.base.content, slot.content),
      ],
    );
    fill(
      this.usage,
      over > 0 && badge(`${number(over)} too many`, "bad"),
      `${number(lengthOf(text))} / ${number(shown.sizeLimit)} characters`,
      meter(lengthOf(text) / shown.sizeLimit, over > 0 && "bad"),
    );
  }

  destination({ project, scope }) {
    if (project) return `Saves to ${project}`;
    const makesCopy = this.page.project && scope !== "global";
    return makesCopy ? `Saves a copy for ${this.page.project} alone` : "Saves to every project";
  }
}
