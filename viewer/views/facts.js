import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { momentBox, searchBox } from "../lib/filters.js";
import { count, dateTime, day } from "../lib/format.js";
import { live } from "../lib/live.js";
import { button, notice, properties } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";

const DAY = 24 * 3600 * 1000;
const MOST_SHOWN = 500;
const TICKS = 5;
// Room past the last moment, so that a value which began just now still shows its name.
const MARGIN = 0.15;

registerView({
  name: "facts",
  title: "Facts",
  about: "What was true when. A new value closes the one before.",
  group: "Knowledge",
  order: 40,
  kinds: ["fact"],
  locate: (fact) => [null, { subject: fact.subject }],
  render(page) {
    async function load() {
      const { project, subject, knownAt, asOf } = page.params;
      const query = { project, subject, knownAt, history: true, limit: MOST_SHOWN };
      return { asOf: asOf ?? knownAt, ...(await api.get("/facts", query)) };
    }
    const chart = live(page, { load, render: (data) => factChart(page, data), watch: ["fact"] });
    page.onRoute(() => chart.reload());
    const filters = [
      searchBox(page, "Subject, by its whole name", "subject"),
      momentBox(page),
      momentBox(page, "knownAt", "As known at"),
    ];
    const add = button("New fact", () => addFact(page), { tone: "primary" });
    return [toolbar(filters, [add]), h(".sheet", chart)];
  },
});

function factChart(page, { facts, total, asOf }) {
  if (!facts.length) {
    return emptyState({
      title: page.params.subject || page.params.knownAt ? "No facts match" : "No facts yet",
      hint: "Agents record values that change, such as a port, an owner or a version.",
      commands: ["agentmemory facts add staging port 9090"],
    });
  }
  const moment = Date.parse(asOf) || Date.now();
  const times = facts.flatMap((fact) => [fact.validFrom, fact.validTo ?? fact.validFrom]);
  const last = Math.max(moment, ...times.map(Date.parse));
  const start = Math.min(last - TICKS * DAY, moment, ...times.map(Date.parse));
  const span = (last - start) * (1 + MARGIN);
  const at = (time) => `${(100 * (time - start)) / span}%`;

  function bar(fact) {
    const [from, to] = [Date.parse(fact.validFrom), Date.parse(fact.validTo) || start + span];
    return button(fact.object, () => showFact(page, fact), {
      tone: `period${from <= moment && moment < to ? " holds" : ""}`,
      title: `${fact.object}: ${period(fact)}`,
      style: { left: at(from), width: at(start + to - from) },
    });
  }
  function row(periods) {
    const [{ subject, predicate, project }] = periods;
    const place = !page.project && project && h("span.muted", ` ${project}`);
    return h(
      ".fact-row",
      h(".fact-name", h("a", { href: link("entities", subject) }, subject), ` ${predicate}`, place),
      h(".fact-track", h(".fact-moment", { style: { left: at(moment) } }), periods.map(bar)),
    );
  }
  const ticks = Array.from({ length: TICKS }, (_, step) => start + (span * step) / TICKS);
  const tick = (time) => h("span", { style: { left: at(time) } }, day(time));
  return [
    total > facts.length &&
      notice("warn", `These are the oldest ${facts.length} of ${total}. Choose a subject.`),
    h(
      ".fact-chart",
      h(".fact-row", h("div"), h(".fact-track.axis", ticks.map(tick))),
      rowsOf(facts).map(row),
    ),
    h(
      "p.muted",
      `${count(total, "period")}. Filled ones hold at the line: ${asOf ? dateTime(asOf) : "now"}.`,
    ),
  ];
}

/** One row for each subject and predicate, or for each value where several hold at once. */
function rowsOf(facts) {
  const rows = new Map();
  const nameOf = (fact) =>
    JSON.stringify([fact.subject, fact.predicate, fact.project, fact.agentId]).toLowerCase();
  const many = new Set(facts.filter((fact) => fact.many).map(nameOf));
  // A value that was corrected as soon as it was stated never held.
  for (const fact of facts.filter((each) => each.validTo !== each.validFrom)) {
    const key = nameOf(fact) + (many.has(nameOf(fact)) ? fact.object : "");
    rows.set(key, [...(rows.get(key) ?? []), fact]);
  }
  return [...rows.keys()].sort().map((key) => rows.get(key));
}

function period({ validFrom, validTo }) {
  return validTo
    ? `${dateTime(validFrom)} until ${dateTime(validTo)}`
    : `since ${dateTime(validFrom)}`;
}

function showFact(page, fact) {
  async function end() {
    await api.post("/facts/end", { id: fact.id });
    page.refresh();
  }
  openDialog({
    title: `${fact.subject} ${fact.predicate} ${fact.object}`,
    content: properties({
      Valid: period(fact),
      Recorded: dateTime(fact.recordedAt),
      Source: fact.source,
      Project: fact.project ?? "Every project",
      Id: h("code", fact.id),
    }),
    action: "End now",
    submit: fact.current && !page.params.knownAt && end,
  });
}

function addFact(page) {
  openDialog({
    title: "New fact",
    content: [
      field("Subject", "subject", { required: true, placeholder: "staging" }),
      field("Predicate", "predicate", { required: true, placeholder: "port" }),
      field("Value", "object", { required: true, placeholder: "9090" }),
      field("True since", "validFrom", { type: "datetime-local", hint: "optional" }),
    ],
    action: "Save",
    async submit({ validFrom, ...fact }) {
      const since = validFrom && new Date(validFrom).toISOString();
      await api.post("/facts", { ...fact, validFrom: since, project: page.project });
      page.refresh();
    },
  });
}
