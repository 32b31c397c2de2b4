// Facts as bars on a time axis. The URL's `from` and `to` hold the zoom.

import { h } from "../lib/dom.js";
import { clock, day } from "../lib/format.js";
import { button } from "../lib/parts.js";
import { link } from "../lib/router.js";

const SHORTEST_MS = 5;
const MINUTE = 60_000;
const TICKS = 4;
const TICKS_ARE_DAYS_MS = TICKS * 24 * 60 * MINUTE;
// Room on both sides, so that a value which began just now still shows its name.
const MARGIN = 0.15;
const ZOOM = 3;

export const holdsAt = ({ validFrom, validTo }, moment) =>
  Date.parse(validFrom) <= moment && !(Date.parse(validTo) <= moment);

export function factChart(page, facts, { moment, asOf, from, to }) {
  const times = facts.flatMap((fact) => [fact.validFrom, fact.validTo ?? fact.validFrom]);
  const last = Math.max(moment, ...times.map(Date.parse));
  const first = Math.min(last - MINUTE, moment, ...times.map(Date.parse));
  const isZoomed = Number(from) < Number(to);
  const [start, end] = isZoomed
    ? [Number(from), Number(to)]
    : [first, last + (last - first) * MARGIN];
  const span = end - start;
  const at = (time) => (100 * (Math.min(Math.max(time, start), end) - start)) / span;

  function show(middle, width) {
    const half = Math.max(width, SHORTEST_MS) / 2;
    page.setParams({ from: Math.floor(middle - half), to: Math.ceil(middle + half) });
  }
  function bar(fact) {
    const [begins, ends] = [Date.parse(fact.validFrom), Date.parse(fact.validTo) || end];
    return (
      begins < end &&
      ends > start &&
      button(fact.object, () => show((begins + ends) / 2, (ends - begins) * ZOOM), {
        tone: `period${holdsAt(fact, moment) ? " holds" : ""}`,
        title: `${fact.object}, from ${clock(begins)}. Press to zoom in.`,
        style: { left: `${at(begins)}%`, width: `${at(ends) - at(begins)}%` },
      })
    );
  }
  function row(periods) {
    const [{ subject, predicate, project }] = periods;
    const place = !page.project && project && h("span.muted", ` ${project}`);
    const line =
      start <= moment && moment <= end && h(".fact-moment", { style: { left: `${at(moment)}%` } });
    return h(
      ".fact-row",
      h(".fact-name", h("a", { href: link("entities", subject) }, subject), ` ${predicate}`, place),
      h(".fact-track", line, periods.map(bar)),
    );
  }
  const name = span < TICKS_ARE_DAYS_MS ? clock : day;
  const ticks = Array.from({ length: TICKS }, (_, step) => start + (span * step) / TICKS);
  const tick = (time) => h("span", { style: { left: `${at(time)}%` } }, name(time));
  const middle = start + span / 2;
  const focus = isZoomed ? middle : moment;
  return h(
    ".fact-chart",
    h(".fact-row", h("div"), h(".fact-track.axis", ticks.map(tick))),
    rowsOf(facts).map(row),
    h(
      ".buttons",
      h("span.muted", `Filled bars hold ${asOf ? `at ${clock(asOf)}` : "now"}.`),
      isZoomed && button("←", () => show(middle - span / 2, span), { "aria-label": "Earlier" }),
      isZoomed && button("→", () => show(middle + span / 2, span), { "aria-label": "Later" }),
      button("Zoom in", () => show(focus, span / ZOOM)),
      button("Zoom out", () => show(middle, span * ZOOM), {
        disabled: !isZoomed || span > ZOOM * (last - first),
      }),
      button("Fit", () => page.setParams({ from: null, to: null }), { disabled: !isZoomed }),
    ),
  );
}

/** One row for each subject and predicate, or for each value where several hold at once. */
function rowsOf(facts) {
  const nameOf = (fact) =>
    JSON.stringify([fact.subject, fact.predicate, fact.project, fact.agentId]).toLowerCase();
  const many = new Set(facts.filter((fact) => fact.many).map(nameOf));
  // A value that was corrected as soon as it was stated never held.
  const held = facts.filter((each) => each.validTo !== each.validFrom);
  const rows = Map.groupBy(
    held,
    (fact) => nameOf(fact) + (many.has(nameOf(fact)) ? fact.object : ""),
  );
  return [...rows.keys()].sort().map((key) => rows.get(key));
}
