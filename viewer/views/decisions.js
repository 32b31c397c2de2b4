import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago } from "../lib/format.js";
import {
  badge,
  bullets,
  button,
  chips,
  heading,
  properties,
  prose,
  recordLink,
  section,
} from "../lib/parts.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

registerView({
  name: "decisions",
  title: "Decisions",
  about: "What was chosen, why, and what was turned down.",
  group: "Work",
  order: 50,
  kinds: ["decision"],
  render: (page) =>
    browse(page, {
      watch: ["decision"],
      filters: [
        searchBox(page, "Search decisions"),
        choice(page, "includeSuperseded", "In force", { true: "In force and reversed" }),
      ],
      buttons: [button("New decision", () => addDecision(page), { tone: "primary" })],
      async load({ q, ...fields }) {
        const { decisions, total } = await api.get("/decisions", { ...fields, query: q });
        return { items: decisions, total };
      },
      empty: {
        title: "No decisions yet",
        hint: "Agents record them with memory_decision. You can add your own.",
      },
      row: (decision) => ({
        title: decision.title,
        text: decision.rationale,
        meta: [reversedBadge(decision), decision.project ?? "every project"],
        aside: ago(decision.createdAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (decision) => decisionDetail(page, decision)),
    }),
});

const reversedBadge = (decision) => decision.supersededBy && badge("reversed", "warn");

function decisionDetail(page, decision) {
  const alternative = ({ option, reason }) => [option, reason && h("span.muted", `: ${reason}`)];
  return [
    heading(
      decision.title,
      [reversedBadge(decision), decision.project ?? "every project"],
      [
        !decision.supersededBy && button("Reverse…", () => addDecision(page, decision.id)),
        forgetButton(page, { ids: [decision.id] }, { what: "this decision" }),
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

function addDecision(page, supersedes) {
  openDialog({
    title: supersedes ? "Decide otherwise" : `New decision for ${page.project ?? "every project"}`,
    content: [
      field("Decision", "title", { required: true }),
      field("Why", "rationale", { rows: 3, required: true }),
      field("Turned down", "alternatives", { rows: 3, hint: "optional, one a line" }),
    ],
    action: "Save",
    async submit(values) {
      const { decision } = await api.post("/decisions", {
        ...values,
        alternatives: values.alternatives.split(/\r?\n/).filter((line) => line.trim()),
        // A reversal stays in the project of what it reverses.
        project: supersedes ? undefined : page.project,
        supersedes,
      });
      go(page.link(decision.id));
      page.refresh();
    },
  });
}
