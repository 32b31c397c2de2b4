import { api, unlessGone } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { optionElements } from "../lib/filters.js";
import { ago, count, number } from "../lib/format.js";
import { createDialog, editDialog } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { authorOf } from "../lib/names.js";
import { metaLine, prose, toast } from "../lib/parts.js";
import { placeIn } from "../lib/projects.js";
import { forgetButton, loadRecord } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { recordLink } from "../lib/titles.js";
import { formButton, writeButton } from "../lib/writes.js";

const MOST_SHOWN = 200;
const DESTINATIONS = ["memory", "action", "decision", "lesson", "event"];
const FIELDS = {
  text: { label: "Note", rows: 4, required: true },
  source: { label: "Source", hint: "optional: who said it, or where it was seen" },
};

registerView({
  name: "inbox",
  title: "Inbox",
  about: "Quick notes that wait to be filed. Search finds them; no session is told them yet.",
  group: "attention",
  order: 20,
  icon: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  kinds: ["inbox_note"],
  locate: () => [null],
  counter: {
    watch: ["inbox_note"],
    load: async (project) => (await api.get("/inbox", { project, limit: 0 })).total,
  },
  render(page) {
    // Where the user sends a note instead of where it is proposed, by its id.
    const choices = new Map();
    const load = () => api.get("/inbox", { project: page.project, limit: MOST_SHOWN });
    const render = (found) => inbox(page, found, choices);
    // A note that arrived under the pointer would be filed or discarded in another's place.
    const waits = ({ total }) => total > 0 && shown.matches(":hover");
    const shown = live(page, { load, render, watch: ["inbox_note"], waits });
    const add = () => createDialog(page, { title: "New note", fields: FIELDS, save: addNote });
    return [
      toolbar([], [formButton("New note", add, { tone: "primary" })]),
      h(".sheet.narrow", shown),
    ];
  },
});

async function addNote(values) {
  await api.post("/inbox", values);
}

function inbox(page, { notes, total }, choices) {
  if (!total) {
    return emptyState({
      title: "The inbox is empty",
      hint: "Put down what you do not want to lose, and decide later where it belongs.",
    });
  }
  const destination = ({ id, proposal }) => choices.get(id) ?? proposal.to;
  async function file(note) {
    const reply = await api.post("/cognify", {
      ids: [note.id],
      apply: true,
      to: destination(note),
    });
    return reply.notes[0]?.filedAs;
  }
  async function fileOne(note) {
    const filed = await file(note);
    if (filed) toast(`Filed under ${destination(note)}.`, { action: recordLink(filed.id, "Open") });
  }
  async function fileAll() {
    // One that someone else filed meanwhile must not stop the rest.
    for (const note of notes) await unlessGone(file(note));
    toast(`Filed ${count(notes.length, "note")}.`);
  }
  const line = (note) =>
    h(
      ".advice",
      h(
        "div",
        prose(note.text),
        metaLine([
          placeIn(page, note),
          authorOf(note),
          note.source && `from ${note.source}`,
          ago(note.createdAt),
          note.proposal.reason,
        ]),
      ),
      h(
        ".buttons",
        h(
          "select",
          {
            "aria-label": "File as",
            value: destination(note),
            onchange: ({ target }) => choices.set(note.id, target.value),
          },
          optionElements(DESTINATIONS),
        ),
        writeButton("File", () => fileOne(note)),
        formButton("Edit", () => editNote(note)),
        forgetButton(
          page,
          { ids: [note.id] },
          { label: "Discard", what: "this note", name: note.text },
        ),
      ),
    );
  const shown =
    total > notes.length ? `The newest ${notes.length} of ${number(total)}` : count(total, "note");
  return [
    h(".card.flush", notes.map(line)),
    h(".buttons.after", writeButton("File all as shown", fileAll), h("span.muted", shown)),
  ];
}

function editNote(note) {
  editDialog({
    title: "Edit note",
    record: note,
    fields: FIELDS,
    load: () => loadRecord(note.id),
    // A note has no versions. The new one is stored before the old one goes.
    async save(changed, { id, text, source, project }) {
      await addNote({ text, source, project, ...changed });
      await api.post("/forget", { ids: [id] });
    },
    saveAsNew: addNote,
  });
}
