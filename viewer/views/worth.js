import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { meter } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { VERDICT_POLL_MS } from "./told.js";

const DAYS = 30;
// The summary's kinds that are not named as their moment is.
const MOMENTS = { note: "session_start", subagent: "subagent_start" };

/** The dashboard's card on what agents were told, what it cost, and what they then did. */
export function worthCard(page) {
  const load = () => api.get("/injections/summary", { project: page.project, days: DAYS });
  return h(
    "section.card.worth",
    h("h2", "What agents were told, and did"),
    live(page, { load, render: figures, watch: ["injection"], every: VERDICT_POLL_MS }),
  );
}

function figures({ days, count: notes, tokens, kinds }) {
  if (!notes) return h("p.muted", `Nothing in the last ${days} days.`);
  const tile = (kind) =>
    h(
      "a.tile",
      { href: link("told", null, { moment: MOMENTS[kind.kind] ?? kind.kind }) },
      h("span", kind.title),
      h("strong", number(kind.count)),
      whatFollowed(kind),
    );
  return [
    h("p.muted", `${count(notes, "note")} and ${count(tokens, "token")} in the last ${days} days.`),
    h(".tiles", kinds.map(tile)),
  ];
}

function whatFollowed({ meaning, followed, judged, tokens }) {
  const cost = h("small", count(tokens, "token"));
  if (!judged) return [h("p", meaning ? "Effect not known yet" : "Effect not measured"), cost];
  return [
    meter(followed / judged, "ok"),
    h("p", `In ${number(followed)} of ${number(judged)}, ${meaning}`),
    cost,
  ];
}
