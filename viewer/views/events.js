import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { choice } from "../lib/filters.js";
import { ago, dateTime } from "../lib/format.js";
import { createDialog } from "../lib/forms.js";
import { authorOf } from "../lib/names.js";
import { badge, chips, heading, properties, prose } from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { link, registerView } from "../lib/router.js";
import { formButton } from "../lib/writes.js";

const IMPORTANCE = ["normal", "high", "low"];
const FIELDS = {
  text: { label: "What happened", rows: 3, required: true },
  at: { label: "When", type: "datetime-local", hint: "optional", half: true },
  importance: { label: "Importance", options: IMPORTANCE, half: true },
};

registerView({
  name: "events",
  title: "Events",
  about: "Releases, outages, meetings: what someone logged as having happened.",
  under: "retro",
  kinds: ["event"],
  render: (page) =>
    browse(page, {
      watch: ["event"],
      filters: [choice(page, "importance", "Any importance", IMPORTANCE)],
      buttons: [formButton("Log an event", () => logEvent(page), { tone: "primary" })],
      async load(query) {
        const { events, total } = await api.get("/events", query);
        return { items: events, total };
      },
      empty: { title: "No events yet", hint: "Log one here, or file a note from the inbox." },
      row: (event) => ({
        title: event.text,
        meta: [importanceBadge(event), placeIn(page, event), authorOf(event)],
        aside: ago(event.createdAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (event) => eventDetail(page, event)),
    }),
});

const importanceBadge = ({ importance }) =>
  importance !== "normal" && badge(importance, importance === "high" && "warn");

function eventDetail(page, event) {
  const { id, text, entity } = event;
  return [
    heading(
      dateTime(event.createdAt),
      [importanceBadge(event), placeOf(event), authorOf(event)],
      [forgetButton(page, { ids: [id] }, { what: "this event", name: text })],
    ),
    prose(text),
    properties({
      About: entity && h("a", { href: link("entities", entity) }, entity),
      Task: event.task,
      Decided: event.decision,
      Source: event.source,
      Tags: chips(event.tags),
    }),
  ];
}

function logEvent(page) {
  createDialog(page, {
    title: "Log an event",
    fields: FIELDS,
    async save({ at, ...values }) {
      const { event } = await api.post("/events", {
        ...values,
        at: at && new Date(at).toISOString(),
      });
      return event.id;
    },
  });
}
