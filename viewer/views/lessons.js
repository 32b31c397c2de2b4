import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, searchBox } from "../lib/filters.js";
import { ago, count, percent } from "../lib/format.js";
import {
  badge,
  button,
  chips,
  heading,
  meter,
  properties,
  prose,
  recordLink,
  section,
} from "../lib/parts.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { go, registerView } from "../lib/router.js";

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
        meta: [confidence(lesson), fadedBadge(lesson), lesson.project ?? "every project"],
        aside: ago(lesson.lastReinforcedAt ?? lesson.createdAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (lesson) => lessonDetail(page, lesson)),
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
  const tone = lesson.confidence < 0.3 && "warn";
  return h("span", meter(lesson.confidence, tone), ` ${percent(lesson.confidence)}`);
}

function lessonDetail(page, lesson) {
  const strengthen = button("Strengthen", async () => {
    await api.post("/lessons/strengthen", { lessonId: lesson.id });
    page.refresh();
  });
  const remove = forgetButton(page, { ids: [lesson.id] }, { label: "Delete", what: "this lesson" });
  return [
    heading(lesson.content, [confidence(lesson), fadedBadge(lesson)], [strengthen, remove]),
    section("When it applies", prose(lesson.context)),
    section(
      "Details",
      properties({
        Project: lesson.project ?? "Every project",
        Confirmed: count(lesson.reinforcements, "time"),
        Learned: ago(lesson.createdAt),
        Source: lesson.source,
        From: lesson.sourceIds.map((id) => recordLink(id)),
        Tags: chips(lesson.tags),
      }),
    ),
  ];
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
