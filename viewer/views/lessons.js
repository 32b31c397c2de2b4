import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h, svg } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago, count, day } from "../lib/format.js";
import { createDialog, editDialog } from "../lib/forms.js";
import { authorOf, lookUp } from "../lib/names.js";
import { badge, chips, heading, properties, prose, section, share, toast } from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { forgetButton, loadRecord, recordDetail, versionHistory } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";
import { formButton, offerUndo, writeButton } from "../lib/writes.js";

const WEEK = 7 * 24 * 3600 * 1000;
const LOWEST = 0.05;
const FADED = 0.1;
const WEEKS_AHEAD = 12;
const SOURCES = {
  manual: "Saved on purpose",
  crystal: "Finished work",
  consolidation: "A pattern",
};
const FIELDS = {
  content: { label: "Lesson", rows: 3, required: true },
  context: { label: "When it applies", rows: 2, hint: "optional" },
};

registerView({
  name: "lessons",
  title: "Lessons",
  about: "Advice that gains confidence when confirmed, and fades when not.",
  under: "memories",
  order: 20,
  kinds: ["lesson"],
  render: (page) =>
    browse(page, {
      watch: ["lesson"],
      filters: [
        searchBox(page, "Search lessons"),
        choice(page, "includeFaded", "In use", { true: "In use and faded" }),
      ],
      buttons: [formButton("New lesson", () => addLesson(page), { tone: "primary" })],
      load: loadLessons,
      empty: {
        title: "No lessons yet",
        hint: "Agents save one after a mistake or a correction. You can add your own.",
      },
      row: (lesson) => ({
        title: lesson.content,
        meta: [confidence(lesson), fadedBadge(lesson), authorOf(lesson), placeIn(page, lesson)],
        aside: ago(lesson.lastReinforcedAt ?? lesson.createdAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (...found) => lessonDetail(page, ...found)),
    }),
});

async function loadLessons({ q, ...query }) {
  if (!q?.trim()) {
    const { lessons, total } = await api.get("/lessons", query);
    return { items: lessons, total };
  }
  const { project, offset, limit, includeFaded } = query;
  const fields = { project, query: q, minConfidence: 0, limit: offset + limit + 1 };
  const { lessons } = await api.post("/lessons/search", fields);
  return {
    items: lessons.slice(offset, offset + limit),
    hasMore: lessons.length > offset + limit,
    note: includeFaded && "A search does not reach faded lessons.",
  };
}

const fadedBadge = (lesson) => lesson.deleted && badge("faded", "warn");

function confidence(lesson) {
  return share(lesson.confidence, lesson.confidence < 0.3 && "warn");
}

function lessonDetail(page, lesson, versions) {
  const strengthen = writeButton("Strengthen", async () => {
    page.stayOn(lesson.id);
    await api.post("/lessons/strengthen", { lessonId: lesson.id });
    offerUndo("Strengthened.", () => api.post("/versions/restore", { id: lesson.id }));
  });
  const edit = formButton("Edit", () => editLesson(page, lesson));
  const textOf = ({ content, context }) =>
    [content, context && `When: ${context}`].filter(Boolean).join("\n");
  const remove = forgetButton(
    page,
    { ids: [lesson.id] },
    { label: "Delete", what: "this lesson", name: lesson.content },
  );
  return [
    heading(
      lesson.content,
      [confidence(lesson), fadedBadge(lesson), authorOf(lesson)],
      [edit, strengthen, remove],
    ),
    section("When it applies", prose(lesson.context)),
    section("Confidence", decayChart(lesson, versions), h("p.muted", outlook(lesson))),
    section(
      "Details",
      properties({
        Project: placeOf(lesson),
        Confirmed: lesson.reinforcements ? count(lesson.reinforcements, "time") : "Not yet",
        Learned: ago(lesson.createdAt),
        Source: lookUp(SOURCES, lesson.source) ?? lesson.source,
        From: lesson.sourceIds.map((id) => recordLink(id)),
        Tags: chips(lesson.tags),
      }),
    ),
    versionHistory(lesson, versions, textOf, ({ content, context }) =>
      update({ content, context }, lesson),
    ),
  ];
}

function decayStart(lesson) {
  return Date.parse(lesson.lastDecayedAt ?? lesson.lastReinforcedAt ?? lesson.createdAt);
}

function outlook(lesson) {
  if (lesson.deleted) return "It has faded out of search and context. Strengthen it to restore it.";
  if (!lesson.decayRate || lesson.confidence <= LOWEST) return "It will not fall any further.";
  const rate = `Unless confirmed, it loses ${Math.round(lesson.decayRate * 100)} points a week`;
  if (lesson.reinforcements) return `${rate}. Having been confirmed, it never fades out.`;
  const weeks = Math.max(Math.ceil((lesson.confidence - FADED) / lesson.decayRate - 1e-6), 1);
  return `${rate} and fades out around ${day(decayStart(lesson) + weeks * WEEK)}.`;
}

/** Confidence so far as a solid line, and where decay would take it as a dashed one. */
function decayChart(lesson, versions) {
  const [start, turn] = [Date.parse(lesson.createdAt), decayStart(lesson)];
  const end = turn + WEEKS_AHEAD * WEEK;
  const point = (time, value) => `${(100 * (time - start)) / (end - start)},${100 - 100 * value}`;
  const past = [...versions.map(({ record }) => record), lesson].map((each) =>
    point(decayStart(each), each.confidence),
  );
  const floor = Math.min(LOWEST, lesson.confidence);
  const future = Array.from({ length: WEEKS_AHEAD + 1 }, (_, week) =>
    point(turn + week * WEEK, Math.max(lesson.confidence - lesson.decayRate * week, floor)),
  );
  return h(
    "figure.chart.decay",
    h(".chart-scale", h("span", "100%"), h("span", "0")),
    svg(
      "svg.chart-plot",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
      svg("polyline", { points: past.join(" ") }),
      svg("polyline.ahead", { points: future.join(" ") }),
    ),
    h("figcaption", h("span", day(start)), h("span", day(end))),
  );
}

const update = (changed, { id, updatedAt }) =>
  api.post("/lessons/update", { id, ...changed, expectedUpdatedAt: updatedAt });

async function save(values) {
  const { lesson, action, rule } = await api.post("/lessons", values);
  if (action === "strengthened") toast("That was saved already, and is now stronger.");
  if (rule) toast(rule);
  return lesson.id;
}

function addLesson(page) {
  createDialog(page, { title: "New lesson", fields: FIELDS, save });
}

function editLesson(page, lesson) {
  editDialog({
    title: "Edit lesson",
    record: lesson,
    fields: FIELDS,
    load: () => loadRecord(lesson.id),
    save: update,
    saveAsNew: async (values) => page.open(await save(values)),
  });
}
