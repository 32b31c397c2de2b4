import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h, svg } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago, count, day } from "../lib/format.js";
import {
  badge,
  button,
  chips,
  heading,
  properties,
  prose,
  recordLink,
  section,
  share,
} from "../lib/parts.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

const WEEK = 7 * 24 * 3600 * 1000;
const LOWEST = 0.05;
const FADED = 0.1;
const WEEKS_AHEAD = 12;

registerView({
  name: "lessons",
  title: "Lessons",
  about: "Advice that gains confidence when confirmed, and fades when not.",
  group: "Knowledge",
  order: 20,
  kinds: ["lesson"],
  render: (page) =>
    browse(page, {
      watch: ["lesson"],
      filters: [
        searchBox(page, "Search lessons"),
        choice(page, "includeFaded", "In use", { true: "In use and faded" }),
      ],
      buttons: [button("New lesson", () => addLesson(page), { tone: "primary" })],
      load: loadLessons,
      empty: {
        title: "No lessons yet",
        hint: "Agents save one after a mistake or a correction. You can add your own.",
      },
      row: (lesson) => ({
        title: lesson.content,
        meta: [confidence(lesson), fadedBadge(lesson), !page.project && lesson.project],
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
  const { lessons } = await api.post("/lessons/search", { ...query, query: q, minConfidence: 0 });
  return { items: lessons, hasMore: false };
}

const fadedBadge = (lesson) => lesson.deleted && badge("faded", "warn");

function confidence(lesson) {
  return share(lesson.confidence, lesson.confidence < 0.3 && "warn");
}

function lessonDetail(page, lesson, versions) {
  const strengthen = button("Strengthen", async () => {
    await api.post("/lessons/strengthen", { lessonId: lesson.id });
    page.refresh();
  });
  const remove = forgetButton(page, { ids: [lesson.id] }, { label: "Delete", what: "this lesson" });
  return [
    heading(lesson.content, [confidence(lesson), fadedBadge(lesson)], [strengthen, remove]),
    section("When it applies", prose(lesson.context)),
    section("Confidence", decayChart(lesson, versions), h("p.muted", outlook(lesson))),
    section(
      "Details",
      properties({
        Project: lesson.project ?? "Every project",
        Confirmed: lesson.reinforcements ? count(lesson.reinforcements, "time") : "Not yet",
        Learned: ago(lesson.createdAt),
        Source: lesson.source,
        From: lesson.sourceIds.map((id) => recordLink(id)),
        Tags: chips(lesson.tags),
      }),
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

function addLesson(page) {
  openDialog({
    title: "New lesson",
    content: [
      field("Lesson", "content", { rows: 3, required: true }),
      field("When it applies", "context", { hint: "optional" }),
    ],
    action: "Save",
    async submit(values) {
      const { lesson } = await api.post("/lessons", { ...values, project: page.project });
      go(page.link(lesson.id));
      page.refresh();
    },
  });
}
