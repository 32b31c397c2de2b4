import { api, ApiError } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { diff } from "../lib/diff.js";
import { fill, h } from "../lib/dom.js";
import { ago, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, button, heading, meter, notice, toast } from "../lib/parts.js";
import { versionHistory } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

// Unsaved text, with the version it started from. It outlasts a look at another view.
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

registerView({
  name: "slots",
  title: "Slots",
  about: "Short notes. Pinned ones open every session’s context.",
  group: "Knowledge",
  order: 30,
  kinds: ["slot"],
  locate: (slot) => [slot.label, { project: slot.project }],
  render: (page) =>
    browse(page, {
      watch: ["slot"],
      buttons: [
        !page.project && h("span.muted.slots-hint", "Choose a project to see its own slots."),
        button("New slot", () => addSlot(page), { tone: "primary" }),
      ],
      async load({ project }) {
        const { slots } = await api.get("/slots", { project });
        // A slot that was never written carries the time of the request.
        const items = slots.map((slot) => ({
          ...slot,
          id: slot.label,
          createdAt: null,
          updatedAt: slot.version && slot.updatedAt,
        }));
        return { items: items.sort((a, b) => !a.content - !b.content), hasMore: false };
      },
      empty: { title: "No slots" },
      row: (slot) => ({
        title: slot.label,
        text: slot.content,
        meta: [...marks(slot), place(slot)],
        aside: slot.content
          ? `${number(length(slot.content))} / ${number(slot.sizeLimit)}`
          : "empty",
      }),
      detail: slotDetail,
    }),
});

// The server counts code points.
const length = (text) => [...text].length;
const place = (slot) => slot.project ?? "Every project";
const marks = (slot) => [
  slot.pinned && badge("pinned", "accent"),
  slot.readOnly && badge("read-only"),
];

function slotDetail(page, label) {
  async function load() {
    const { slots } = await api.get("/slots", { project: page.project });
    const slot = slots.find((each) => each.label === label);
    if (!slot) throw new ApiError("No such slot", 404);
    if (!slot.version && !slot.content)
      return { slot: { ...slot, createdAt: null, updatedAt: null }, versions: [] };
    return { slot, versions: (await api.get("/record", { id: slot.id })).versions };
  }
  function render({ slot, versions }) {
    const pin = button(slot.pinned ? "Unpin" : "Pin", async () => {
      await api.post("/slot", {
        label,
        project: slot.project,
        scope: slot.scope,
        pinned: !slot.pinned,
        expectedVersion: slot.version,
      });
      page.refresh();
    });
    return [
      heading(slot.label, [...marks(slot), place(slot), ago(slot.updatedAt), slot.description]),
      editor(page, slot, !slot.readOnly && pin),
      versionHistory(slot, versions, (each) => each.content),
    ];
  }
  return live(page, { load, render, watch: ["slot"] });
}

function editor(page, slot, extraButton) {
  // Not by id: the first write in a project gives a shared slot a copy with another.
  const key = JSON.stringify([page.project, slot.label]);
  // Pinning makes a new version too, but only a change of text can be overwritten.
  const draft = drafts.get(key);
  if (draft?.base.content === slot.content) draft.base = slot;
  const base = draft?.base ?? slot;
  const isConflict = base.version !== slot.version;
  const usage = h("span.usage");
  const text = h("textarea", {
    rows: 14,
    "aria-label": "Text",
    readonly: slot.readOnly,
    value: draft?.text ?? slot.content,
    oninput: update,
  });
  // A text area rewrites line ends, which is not an edit.
  const saved = slot.content.replace(/\r\n?/g, "\n");

  async function save() {
    try {
      await api.post("/slot/replace", {
        label: slot.label,
        project: page.project,
        content: text.value,
        expectedVersion: slot.version,
      });
      drafts.delete(key);
      toast("Saved");
    } catch (error) {
      if (error.status !== 409) throw error;
    }
    page.refresh();
  }

  function discard() {
    drafts.delete(key);
    element.replaceWith(editor(page, slot, extraButton));
  }

  function update() {
    const isEdited = text.value !== saved;
    const over = length(text.value) - slot.sizeLimit;
    if (isEdited) drafts.set(key, { base, text: text.value });
    else drafts.delete(key);
    text.toggleAttribute("data-unsaved", isEdited);
    saveButton.disabled = !isEdited || over > 0;
    discardButton.disabled = !isEdited;
    const figures = `${number(length(text.value))} / ${number(slot.sizeLimit)} characters`;
    fill(
      usage,
      over > 0 && badge(`${number(over)} too many`, "bad"),
      figures,
      meter(length(text.value) / slot.sizeLimit, over > 0 && "bad"),
    );
  }

  const saveButton = button(isConflict ? "Save over their change" : "Save", save, {
    tone: "primary",
  });
  const discardButton = button(isConflict ? "Keep theirs" : "Discard", discard);
  const element = h(
    ".slot-editor",
    isConflict && [
      notice(
        "warn",
        "Someone changed this slot while you were editing, so yours is not saved. Their change:",
      ),
      diff(base.content, slot.content),
    ],
    text,
    h(".buttons", saveButton, discardButton, extraButton, usage),
  );
  update();
  return element;
}

function addSlot(page) {
  const scopes = {
    ...(page.project && { project: `Only ${page.project}` }),
    global: "Every project",
  };
  openDialog({
    title: "New slot",
    content: [
      field("Label", "label", {
        required: true,
        pattern: "[a-z][a-z0-9_]{0,63}",
        hint: "lower-case letters, digits and _",
      }),
      field("Shown in", "scope", { options: scopes }),
      field("Size limit", "sizeLimit", { type: "number", min: 1, max: 20000, value: 2000 }),
    ],
    action: "Create",
    async submit(values) {
      const { slots } = await api.get("/slots", { project: page.project });
      if (slots.some(({ label }) => label === values.label))
        throw new Error("A slot has that label already.");
      await api.post("/slot", { ...values, project: page.project, expectedVersion: 0 });
      go(page.link(values.label));
      page.refresh();
    },
  });
}
