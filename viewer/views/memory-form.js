// Making and editing a memory.

import { api } from "../lib/api.js";
import { createDialog, editDialog } from "../lib/forms.js";
import { toast } from "../lib/parts.js";
import { loadRecord } from "../lib/records.js";

export const TYPES = ["fact", "architecture", "pattern", "preference", "workflow", "bug", "task"];
const LABELS = {
  "": "Not stated",
  verified: "Verified",
  experimental: "Experimental",
  hypothesis: "Hypothesis",
};
const FIELDS = {
  content: { label: "Text", rows: 5, required: true },
  title: { label: "Title", hint: "optional" },
  type: { label: "Type", options: TYPES, half: true },
  confidence: { label: "How sure", options: LABELS, half: true },
  concepts: { label: "Concepts", hint: "comma-separated", half: true },
  files: { label: "Files", hint: "comma-separated", half: true },
  when: { label: "Applies when", hint: "optional", half: true },
  whenNot: { label: "Not when", hint: "optional", half: true },
};

export const hasOwnTitle = ({ title, content }) =>
  !content.replace(/\s+/g, " ").trim().startsWith(title.replace(/…$/, ""));

const valuesOf = (memory) => ({
  ...memory,
  title: hasOwnTitle(memory) ? memory.title : "",
  confidence: typeof memory.confidence === "string" ? memory.confidence : "",
  concepts: memory.concepts.join(", "),
  files: memory.files.join(", "),
});

async function remember(values) {
  const { memory, reinforced, similarTo, rule } = await api.post("/remember", values);
  if (reinforced) toast("That was saved already, and is now stronger.");
  if (similarTo) toast(`Saved. It resembles “${similarTo.title}”.`);
  if (rule) toast(rule);
  return memory.id;
}

export function addMemory(page) {
  createDialog(page, { title: "New memory", fields: FIELDS, save: remember });
}

export function editMemory(page, memory) {
  const types = [...new Set([...TYPES, memory.type])];
  editDialog({
    title: "Edit memory",
    record: memory,
    fields: { ...FIELDS, type: { ...FIELDS.type, options: types } },
    valuesOf,
    load: () => latestVersion(memory.id),
    save: async (...edit) => page.open(await saveEdit(...edit)),
    saveAsNew: async (values) => page.open(await remember(values)),
  });
}

/** Rewriting a memory makes a new record, so an edit has to follow it there. */
async function latestVersion(id) {
  const memory = await loadRecord(id);
  return memory.supersededBy ? latestVersion(memory.supersededBy) : memory;
}

/** New text makes a new version. Either way, what the form shows is what is kept. */
async function saveEdit({ content, concepts, files, ...changed }, current) {
  let memory = current;
  if (content !== undefined && content !== current.content) {
    const { confidence } = valuesOf(current);
    const kept = {
      tier: current.tier,
      confidence: Object.hasOwn(LABELS, confidence) ? confidence : null,
    };

    const reply = await api.post("/evolve", { memoryId: current.id, content, ...kept });
    if (reply.rule) toast(reply.rule);
    memory = reply.memory;
  }
  const details = { ...changed, concepts: concepts?.split(","), files: files?.split(",") };
  if (Object.values(details).some((value) => value !== undefined)) {
    const { id, updatedAt: expectedUpdatedAt } = memory;
    const unlabel = changed.confidence === "";
    await api.post("/memories/update", { id, expectedUpdatedAt, ...details, unlabel });
  }
  return memory.id;
}
