import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago } from "../lib/format.js";
import { createDialog, field } from "../lib/forms.js";
import { bestOnly } from "../lib/list.js";
import { live } from "../lib/live.js";
import { authorOf } from "../lib/names.js";
import {
  badge,
  bullets,
  chips,
  heading,
  metaLine,
  notice,
  properties,
  prose,
  section,
} from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { forgetButton } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";
import { formButton, writeButton } from "../lib/writes.js";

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
  group: "underway",
  order: 30,
  icon: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3L14 14",
  kinds: ["investigation"],
  render: (page) =>
    browse(page, {
      watch: ["investigation"],
      filters: [
        searchBox(page, "Search symptoms and hypotheses"),
        choice(page, "status", "Any status", ["open", "resolved", "abandoned"]),
      ],
      buttons: [formButton("New investigation", () => start(page), { tone: "primary" })],
      async load({ q, ...fields }) {
        const { investigations, total, truncated } = await api.get("/debug", {
          ...fields,
          query: q,
        });
        return { items: investigations, total, note: truncated && bestOnly(total) };
      },
      empty: {
        title: "No investigations yet",
        hint: "Agents start one when a first fix fails. You can start your own.",
      },
      row: (found) => ({
        title: found.symptom,
        text: found.resolution,
        meta: [stateBadge(found.status), ruledOut(found), placeIn(page, found), authorOf(found)],
        aside: ago(found.updatedAt),
      }),
      detail: (pane, id) =>
        live(pane, {
          watch: ["investigation"],
          load: () => api.get("/debug/get", { investigationId: id }),
          render: (found) => investigationDetail(page, found),
        }),
    }),
});

const stateBadge = (state) => badge(state, TONES[state]);

function ruledOut({ hypotheses }) {
  const rejected = hypotheses.filter(({ status }) => status === "rejected").length;
  return rejected > 0 && `${rejected} ruled out`;
}

/** What someone else decided while the form was open is shown before it is overruled. */
async function takeStep(verb, fields, { askFirst }) {
  const { investigationId } = fields;
  const { investigation } = await api.get("/debug/get", { investigationId });
  if (investigation.status !== "open") {
    const { status, resolution } = investigation;
    askFirst(
      investigation.endedAt,
      "Reopen it and save",
      `It was ${status} meanwhile: ${resolution}`,
    );
    await api.post("/debug/reopen", { investigationId });
  }
  try {
    await api.post(`/debug/${verb}`, { ...fields, onlyIfTesting: true });
  } catch (error) {
    if (!error.body?.hypothesis) throw error;
    const { status, reason, decidedAt } = error.body.hypothesis;
    askFirst(
      decidedAt,
      "Overrule that",
      `Someone ${status} this meanwhile${reason ? `: ${reason}` : "."}`,
    );
    await api.post(`/debug/${verb}`, fields);
  }
}

function investigationDetail(page, { investigation: found, related, ruledOutBefore }) {
  const isOpen = found.status === "open";
  /** A button that asks for `content` and posts it to /debug/<verb>. */
  const step = (label, verb, content, fields) =>
    isOpen &&
    formButton(`${label}…`, () => {
      page.stayOn(found.id);
      const about = found.hypotheses.find(({ id }) => id === fields?.hypothesisId);
      openDialog({
        title: label,
        place: placeOf(found),
        content: [h("blockquote", about?.text ?? found.symptom), content()],
        submit: (values, form) =>
          takeStep(verb, { investigationId: found.id, ...fields, ...values }, form),
      });
    });
  const reopen = (label, fields) =>
    writeButton(label, () => api.post("/debug/reopen", { investigationId: found.id, ...fields }));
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
      (ruledOutBefore[id] ?? []).map(deadEnd),
      evidenceOn(id),
      isOpen && h(".buttons", status === "testing" ? buttons : reopen("Test again", about)),
    );
  }

  const ending = () => [
    field("Outcome", "abandoned", { options: { false: "Solved", true: "Given up" } }),
    textField("Resolution", "resolution"),
  ];
  return [
    heading(
      found.symptom,
      [stateBadge(found.status), placeOf(found), authorOf(found)],
      [
        step("Add hypothesis", "hypothesis", () => textField("Suspected cause", "text")),
        step("End", "end", ending),
        !isOpen && reopen("Reopen"),
        forgetButton(
          page,
          { ids: [found.id] },
          { what: "this investigation", name: found.symptom },
        ),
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

function deadEnd({ investigationId, text, reason }) {
  return notice("warn", recordLink(investigationId, "Already ruled out"), `: ${text} (${reason})`);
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
  createDialog(page, {
    title: "New investigation",
    fields: { symptom: { label: "Symptom", rows: 3, required: true } },
    action: "Start",
    save: async (values) => (await api.post("/debug/start", values)).investigation.id,
  });
}
