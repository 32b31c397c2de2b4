import { api, ApiError } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { ago, number } from "../lib/format.js";
import { createDialog, editDialog } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { badge, heading, notice } from "../lib/parts.js";
import { forgetButton, loadRecord, versionHistory } from "../lib/records.js";
import { link, registerView } from "../lib/router.js";
import { formButton, writeButton } from "../lib/writes.js";
import { expecting, lengthOf, SlotEditor } from "./slot-editor.js";

const SETTINGS = {
  description: { label: "What it is for", hint: "optional" },
  sizeLimit: {
    label: "Size limit",
    type: "number",
    min: 1,
    max: 20000,
    value: 2000,
    required: true,
    half: true,
  },
  readOnly: {
    label: "Its text",
    options: { false: "Can be changed", true: "Is read-only" },
    half: true,
  },
};

registerView({
  name: "slots",
  title: "Slots",
  about: "Short notes. Pinned ones open every session’s context.",
  under: "memories",
  order: 30,
  kinds: ["slot"],
  locate: (slot) => [slot.label, { project: slot.project }],
  render: (page) =>
    browse(page, {
      watch: ["slot"],
      buttons: [formButton("New slot", () => addSlot(page), { tone: "primary" })],
      async load({ project }) {
        const slots = await loadSlots(project);
        const items = slots.map((slot) => ({ ...slot, id: slot.key }));
        return { items: items.sort((a, b) => !a.content - !b.content), hasMore: false };
      },
      empty: { title: "No slots" },
      row: (slot) => ({
        title: slot.label,
        text: slot.content || slot.description,
        meta: marks(slot),
        aside: slot.content
          ? `${number(lengthOf(slot.content))} / ${number(slot.sizeLimit)}`
          : "empty",
      }),
      detail: slotDetail,
    }),
});

/**
 * The slots that a project is told, or with none, all there are. `key` names one in the URL, and
 * `missedBy` lists the projects that have a copy of their own.
 */
async function loadSlots(project) {
  const { slots, copies } = await api.get("/slots", { project, copies: true });
  const shown = (slot, key) => ({
    ...slot,
    key,
    // A slot that was never written carries the time of the request.
    ...(!slot.version && !slot.content && { isBlank: true, createdAt: null, updatedAt: null }),
    missedBy: slot.project
      ? []
      : copies.filter(({ label }) => label === slot.label).map((copy) => copy.project),
  });
  return [
    ...slots.map((slot) => shown(slot, slot.label)),
    ...(project ? [] : copies.map((copy) => shown(copy, `${copy.label}@${copy.project}`))),
  ];
}

function marks({ pinned, readOnly, project, missedBy }) {
  return [
    pinned && badge("pinned", "accent"),
    readOnly && badge("read-only"),
    project ?? `Every project${missedBy.length ? ` but ${missedBy.join(", ")}` : ""}`,
  ];
}

function slotDetail(page, key) {
  const editor = new SlotEditor(page, key);
  async function load() {
    const slot = (await loadSlots(page.project)).find((each) => each.key === key);
    if (!page.signal.aborted) editor.follow(slot);
    if (!slot) throw new ApiError("No such slot", 404);
    const versions = slot.isBlank ? [] : (await api.get("/record", { id: slot.id })).versions;
    return { slot, versions };
  }
  // The editor stays outside what is redrawn, so that no change can take its text or its focus.
  const render = ({ slot, versions }) => [
    slotHeading(page, slot),
    versionHistory(
      slot,
      versions,
      ({ content }) => content,
      ({ content }) => change(slot, { content }),
    ),
  ];
  return h(".slot", live(page, { load, render, watch: ["slot"] }), editor.element);
}

function change(slot, fields) {
  const { label, project, scope } = slot;
  return api.post("/slot", { label, project, scope, ...expecting(slot), ...fields });
}

function slotHeading(page, slot) {
  const { id, key, label, missedBy } = slot;
  const pin = () => {
    page.stayOn(key);
    return change(slot, { pinned: !slot.pinned, readOnly: slot.readOnly });
  };
  const copy = (project, at) => [
    at > 0 && ", ",
    h("a", { href: link("slots", label, { project }) }, project),
  ];
  return h(
    ".slot-heading",
    heading(
      label,
      [...marks(slot), ago(slot.updatedAt), slot.description],
      [
        writeButton(slot.pinned ? "Unpin" : "Pin", pin),
        formButton("Settings…", () => editSettings(page, slot)),
        !slot.isBlank &&
          !slot.readOnly &&
          forgetButton(
            page,
            { ids: [id] },
            {
              label: "Delete",
              what: "this slot",
              name: `${label}, in ${slot.project ?? "every project"}`,
            },
          ),
      ],
    ),
    missedBy.length > 0 &&
      notice("warn", "These have their own copy, and are not told this: ", missedBy.map(copy)),
  );
}

function editSettings(page, slot) {
  page.stayOn(slot.key);
  editDialog({
    title: `Settings of ${slot.label}`,
    record: slot,
    fields: SETTINGS,
    load: async () => (slot.isBlank ? slot : loadRecord(slot.id)),
    save: (changed, current) => change(current, { readOnly: current.readOnly, ...changed }),
  });
}

function addSlot(page) {
  const label = {
    label: "Label",
    required: true,
    pattern: "[a-z][a-z0-9_]{0,63}",
    hint: "lower-case letters, digits and _",
  };
  createDialog(page, {
    title: "New slot",
    fields: {
      label,
      content: { label: "Text", rows: 5 },
      description: SETTINGS.description,
      sizeLimit: SETTINGS.sizeLimit,
    },
    action: "Create",
    async save(values, { askFirst }) {
      const { label, project } = values;
      const same = (await loadSlots()).filter((each) => each.label === label && !each.isBlank);
      if (same.some((each) => each.project === project))
        throw new Error("A slot has that label there already.");
      if (project ? same.some((each) => !each.project) : same.length) {
        const told = project ? project : same.map((each) => each.project).join(", ");
        const warning = `${told} would be told its own “${label}”, and not the one for every project.`;
        askFirst(warning, "Create anyway", warning);
      }
      const scope = project ? "project" : "global";
      const shadowed = same.find((each) => !each.project && each.scope === scope);
      await api.post("/slot", { ...values, scope, expectedVersion: shadowed?.version ?? 0 });
      return project && !page.project ? `${label}@${project}` : label;
    },
  });
}
