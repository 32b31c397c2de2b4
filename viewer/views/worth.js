import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { meter, table } from "../lib/parts.js";

// Advice is judged in the background, and that sends no live frame.
const POLL_MS = 30_000;

/** The dashboard's card on what agents were told, what it cost, and what they then did. */
export function worthCard(page) {
  const load = () => api.get("/injections/summary", { project: page.project });
  return h(
    "section.card.worth",
    h("h2", "What agents were told"),
    live(page, { load, render: figures, watch: ["injection"], every: POLL_MS }),
  );
}

function figures({ days, count: notes, tokens, kinds }) {
  if (!notes) return h("p.muted", `Nothing in the last ${days} days.`);
  const row = (kind) => [kind.title, number(kind.count), number(kind.tokens), whatFollowed(kind)];
  return [
    h("p.muted", `${count(notes, "note")} and ${count(tokens, "token")} in the last ${days} days.`),
    table(["What", "Times", "Tokens", "Then"], kinds.map(row)),
  ];
}

function whatFollowed({ meaning, followed, judged }) {
  if (!judged) return h("span.muted", meaning ? "Not known yet" : "Not measured");
  return h(
    ".followed",
    meter(followed / judged),
    h("span", `In ${number(followed)} of ${number(judged)}, ${meaning}`),
  );
}
