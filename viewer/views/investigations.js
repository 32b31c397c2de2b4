import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago } from "../lib/format.js";
import { live } from "../lib/live.js";
import {
  badge,
  bullets,
  button,
  chips,
  heading,
  metaLine,
  notice,
  properties,
  prose,
  recordLink,
  section,
} from "../lib/parts.js";
import { forgetButton } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

const TONES = {
  open: "accent",
  resolved: "ok",
  abandoned: "warn",
  testing: "accent",
  confirmed: "ok",
  rejected: "bad",
  supports: "ok",
  contradicts: "bad",
};

registerView({
  name: "investigations",
  title: "Investigations",
  about: "Hunts for a bug's cause. What was ruled out comes back for similar symptoms.",
  group: "Work",
  order: 40,
  kinds: ["investigation"],
  render: (page) =>
    browse(page, {
      watch: ["investigation"],
      filters: [
        searchBox(page, "Search symptoms and hypotheses"),
        choice(page, "status", "Any status", ["open", "resolved", "abandoned"]),
      ],
      buttons: [button("New investigation", () => start(page), { tone: "primary" })],
      async load({ q, ...fields }) {
        const { investigations, total } = await api.get("/debug", { ...fields, query: q });
        return { items: investigations, total };
      },
      empty: {
        title: "No investigations yet",
        hint: "Agents start one with memory_debug when a first fix fails.",
      },
      row: (found) => ({
        title: found.symptom,
        text: found.resolution,
        meta: [stateBadge(found.status), ruledOut(found), !page.project && found.project],
        aside: ago(found.updatedAt),
      }),
      detail: (pane, id) =>
        live(pane, {
          watch: ["investigation"],
          load: () => api.get("/debug/get", { investigationId: id }),
          render: (found) => investigationDetail(pane, found),
        }),
    }),
});

const stateBadge = (state) => badge(state, TONES[state]);

function ruledOut({ hypotheses }) {
  const rejected = hypotheses.filter(({ status }) => status === "rejected").length;
  return rejected > 0 && `${rejected} ruled out`;
}

function investigationDetail(page, { investigation: found, related }) {
  const isOpen = found.status === "open";
  /** A button that asks for `content` and posts it to /debug/<verb>. */
  const step = (label, verb, content, fields) =>
    isOpen &&
    button(`${label}…`, () =>
      openDialog({
        title: label,
        content: content(),
        action: "Save",
        async submit(values) {
          await api.post(`/debug/${verb}`, { investigationId: found.id, ...fields, ...values });
          page.refresh();
        },
      }),
    );
  const textField = (label, name) => field(label, name, { rows: 3, required: true });
  const evidenceOn = (id) =>
    bullets(
      found.evidence
        .filter(({ hypothesisId }) => hypothesisId === id)
        .map(({ result, text }) => [stateBadge(result), " ", text]),
    );

  function hypothesis({ id, text, status, reason }) {
    const about = { hypothesisId: id };
    const result = () => field("It", "result", { options: ["supports", "contradicts", "neutral"] });
    const buttons = [
      step("Add evidence", "evidence", () => [textField("Observed", "text"), result()], about),
      step("Reject", "reject", () => textField("Why it is wrong", "reason"), about),
      step("Confirm", "confirm", () => field("Proof", "reason", { hint: "optional" }), about),
    ];
    return h(
      ".hypothesis",
      metaLine([id, stateBadge(status)]),
      prose(text),
      reason && h("p.muted", reason),
      evidenceOn(id),
      isOpen && status === "testing" && h(".buttons", buttons),
    );
  }

  const ending = () => [
    field("Outcome", "abandoned", { options: { false: "Solved", true: "Given up" } }),
    textField("Resolution", "resolution"),
  ];
  return [
    heading(
      found.symptom,
      [stateBadge(found.status), found.project],
      [
        step("Add hypothesis", "hypothesis", () => textField("Suspected cause", "text")),
        step("End", "end", ending),
        forgetButton(page, { ids: [found.id] }, { what: "this investigation" }),
      ],
    ),
    isOpen &&
      found.rejectionsInARow >= 2 &&
      notice("warn", `${found.rejectionsInARow} hypotheses in a row were wrong. Change approach.`),
    section("Resolution", prose(found.resolution)),
    section("Hypotheses", found.hypotheses.map(hypothesis)),
    section("Other evidence", evidenceOn(undefined)),
    section("Similar symptoms", related.map(precedent)),
    section(
      "Details",
      properties({
        Started: ago(found.createdAt),
        Ended: found.endedAt && ago(found.endedAt),
        "Bug memory": recordLink(found.memoryId),
        Files: chips(found.files),
      }),
    ),
  ];
}

function precedent(earlier) {
  return h(
    ".hypothesis",
    h("p", stateBadge(earlier.status), " ", recordLink(earlier.id, earlier.symptom)),
    properties({
      Cause: earlier.cause,
      Resolution: earlier.resolution,
      "Ruled out": earlier.ruledOut.map(({ text, reason }) => h("p", `${text} (${reason})`)),
    }),
  );
}

function start(page) {
  openDialog({
    title: `New investigation for ${page.project ?? "every project"}`,
    content: field("Symptom", "symptom", { rows: 3, required: true }),
    action: "Start",
    async submit(values) {
      const reply = await api.post("/debug/start", { ...values, project: page.project });
      go(page.link(reply.investigation.id));
      page.refresh();
    },
  });
}
