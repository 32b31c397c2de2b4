import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { choice, momentBox } from "../lib/filters.js";
import { count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, bullets, recordLink, section } from "../lib/parts.js";
import { registerView } from "../lib/router.js";

const SIDES = { wentWell: "Went well", wentBadly: "Went badly", decisions: "Decided" };
const MOST_LOOPS = 100;

registerView({
  name: "retro",
  title: "Retro",
  about: "A day or a week in review, and all that is still open.",
  under: "decisions",
  order: 51,
  render(page) {
    const review = live(page, {
      watch: ["action", "investigation", "decision", "summary", "commit", "memory", "slot"],
      load: () => loadRetro(page),
      render: (found) => retroSections(page, found),
    });
    page.onRoute(review.reload);
    const filters = [
      choice(page, "period", "One day", { week: "Seven days" }),
      momentBox(page, "until", "Last day"),
    ];
    return [toolbar(filters), h(".sheet", review)];
  },
});

async function loadRetro({ project, params }) {
  const moment = params.until ? new Date(params.until) : new Date();
  const utcOffset = -moment.getTimezoneOffset();
  const date = new Date(moment.getTime() + utcOffset * 60_000).toISOString().slice(0, 10);
  const [retro, open] = await Promise.all([
    api.get("/retro", { project, period: params.period, date, utcOffset }),
    api.get("/open-loops", { project, limit: MOST_LOOPS }),
  ]);
  return { retro, open };
}

function retroSections(page, { retro, open }) {
  const line = ({ id, text, project }) => [
    recordLink(id, text),
    !page.project && project && h("span.muted", ` · ${project}`),
  ];
  const list = (items) => bullets(items) || h("p.muted", "Nothing.");
  const days = [...new Set([retro.firstDay, retro.lastDay])].join(" to ");
  return [
    h("p.muted", `${days}, ${count(retro.sessions, "session")}`),
    Object.entries(SIDES).map(([side, title]) =>
      section(
        title,
        list(retro[side].map(line)),
        retro.notShown[side] > 0 && h("p.muted", `And ${retro.notShown[side]} more.`),
      ),
    ),
    section(
      "Next: open loops",
      list(open.loops.map((loop) => [badge(loop.kind), " ", line(loop)])),
      open.truncated && h("p.muted", `These are the first ${MOST_LOOPS}.`),
    ),
  ];
}
