import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { choice, dayBox, localDay } from "../lib/filters.js";
import { count, day } from "../lib/format.js";
import { live } from "../lib/live.js";
import { kindName } from "../lib/names.js";
import { badge, bullets, heading, withCode } from "../lib/parts.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";

const SIDES = {
  wentWell: ["Went well", "ok"],
  wentBadly: ["Went badly", "bad"],
  decisions: ["Decided", "accent"],
};
const MOST_LOOPS = 100;

registerView({
  name: "retro",
  title: "Retro",
  about: "A day or a week in review, and all that is still open.",
  group: "happened",
  order: 30,
  icon: "M2.5 3.5h11v10h-11zM2.5 6.5h11M5.5 2v3M10.5 2v3",
  render(page) {
    const review = live(page, {
      watch: ["action", "investigation", "decision", "summary", "commit", "memory", "slot"],
      load: () => loadRetro(page),
      render: (found) => retroSections(page, found),
    });
    page.onRoute(review.reload);
    const filters = [
      choice(page, "period", "One day", { week: "Seven days" }),
      dayBox(page, "until", "Last day"),
    ];
    return [toolbar(filters), h(".sheet", review)];
  },
});

async function loadRetro({ project, params }) {
  const date = localDay(params.until ?? new Date().toISOString());
  const utcOffset = -new Date(`${date}T12:00`).getTimezoneOffset();
  const [retro, open] = await Promise.all([
    api.get("/retro", { project, period: params.period, date, utcOffset }),
    api.get("/open-loops", { project, limit: MOST_LOOPS }),
  ]);
  return { retro, open };
}

function retroSections(page, { retro, open }) {
  const line = ({ id, text, project }) => [
    recordLink(id, withCode(text)),
    !page.project && project && h("span.muted", ` · ${project}`),
  ];
  const card = (title, tone, items, more) =>
    h(
      "section.card",
      h("h2", h("span.dot", { class: tone }), title),
      bullets(items) || h("p.muted", "Nothing."),
      more && h("p.muted", more),
    );
  const side = ([name, [title, tone]]) =>
    card(
      title,
      tone,
      retro[name].map(line),
      retro.notShown[name] > 0 && `And ${retro.notShown[name]} more.`,
    );
  const loops = open.loops.map((loop) => [badge(kindName(loop.kind)), " ", line(loop)]);
  const days = [...new Set([retro.firstDay, retro.lastDay])].map((each) => day(`${each}T12:00`));
  return [
    heading(days.join(" to "), [count(retro.sessions, "session")]),
    h(
      ".retro",
      Object.entries(SIDES).map(side),
      card(
        "Still open today",
        "warn",
        loops,
        open.truncated && `These are the first ${MOST_LOOPS}.`,
      ),
    ),
  ];
}
