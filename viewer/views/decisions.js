import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago } from "../lib/format.js";
import { createDialog, editDialog, fieldsOf, linesOf } from "../lib/forms.js";
import { bestOnly } from "../lib/list.js";
import { authorOf } from "../lib/names.js";
import { badge, bullets, chips, heading, properties, prose, section } from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { forgetButton, loadRecord, recordDetail } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";
import { formButton } from "../lib/writes.js";

const FIELDS = {
  title: { label: "Decision", required: true },
  rationale: { label: "Why", rows: 3, required: true },
  alternatives: { label: "Turned down", rows: 3, hint: "optional, one a line" },
};

registerView({
  name: "decisions",
  title: "Decisions",
  about: "What was chosen, why, and what was turned down.",
  group: "knows",
  order: 30,
  icon: "M8 14V8.5L4 4.5M8 8.5l4-4M3.5 7V4h3M12.5 7V4h-3",
  kinds: ["decision"],
  render: (page) =>
    browse(page, {
      watch: ["decision"],
      filters: [
        searchBox(page, "Search decisions"),
        choice(page, "includeSuperseded", "In force", { true: "In force or not" }),
      ],
      buttons: [formButton("New decision", () => addDecision(page), { tone: "primary" })],
      async load({ q, ...fields }) {
        const { decisions, total, truncated } = await api.get("/decisions", {
          ...fields,
          query: q,
        });
        return { items: decisions, total, note: truncated && bestOnly(total) };
      },
      empty: {
        title: "No decisions yet",
        hint: "Agents record what they chose and why. You can add your own.",
      },
      row: (decision) => ({
        title: decision.title,
        text: decision.rationale,
        meta: [reversedBadge(decision), placeIn(page, decision), authorOf(decision)],
        aside: ago(decision.createdAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (decision) => decisionDetail(page, decision)),
    }),
});

const reversedBadge = ({ supersededBy, status, archived }) =>
  badge(supersededBy ? "reversed" : (status ?? (archived && "archived")), "warn");

function decisionDetail(page, decision) {
  const alternative = ({ option, reason }) => [option, reason && h("span.muted", `: ${reason}`)];
  return [
    heading(
      decision.title,
      [reversedBadge(decision), placeOf(decision), authorOf(decision)],
      [
        !decision.supersededBy && formButton("Reverse…", () => reverse(page, decision)),
        formButton("Edit", () => editDecision(page, decision)),
        forgetButton(page, { ids: [decision.id] }, { what: "this decision", name: decision.title }),
      ],
    ),
    section("Why", prose(decision.rationale)),
    section("Turned down", bullets(decision.alternatives.map(alternative))),
    section(
      "Details",
      properties({
        Decided: ago(decision.createdAt),
        Reverses: recordLink(decision.supersedes),
        "Reversed by": recordLink(decision.supersededBy),
        Files: chips(decision.files),
      }),
    ),
  ];
}

async function record(values) {
  const alternatives = linesOf(values.alternatives);
  return (await api.post("/decisions", { ...values, alternatives })).decision.id;
}

function addDecision(page) {
  createDialog(page, { title: "New decision", fields: FIELDS, save: record });
}

function reverse(page, old) {
  openDialog({
    title: "Decide otherwise",
    place: placeOf(old),
    content: [h("blockquote", old.title), fieldsOf(FIELDS)],
    async submit(values, { askFirst }) {
      let current = await loadRecord(old.id);
      while (current.supersededBy) current = await loadRecord(current.supersededBy);
      if (current.id !== old.id)
        askFirst(current.id, "Reverse that one", `Someone has just decided: ${current.title}`);
      page.open(await record({ ...values, supersedes: current.id }));
    },
  });
}

function editDecision(page, decision) {
  const lineOf = ({ option, reason }) => (reason ? `${option}: ${reason}` : option);
  editDialog({
    title: "Edit decision",
    record: decision,
    fields: FIELDS,
    valuesOf: (each) => ({ ...each, alternatives: each.alternatives.map(lineOf).join("\n") }),
    load: () => loadRecord(decision.id),
    save({ alternatives: text, ...changed }, { id, updatedAt, alternatives: known }) {
      const kept = (line) => known.find((each) => lineOf(each) === line) ?? line;
      const alternatives = text === undefined ? null : linesOf(text).map(kept);
      return api.post("/decisions/update", {
        id,
        ...changed,
        alternatives,
        expectedUpdatedAt: updatedAt,
      });
    },
    saveAsNew: async (values) => page.open(await record(values)),
  });
}
