import { h } from "./dom.js";
import { count, day, number } from "./format.js";

/** One bar for each day of GET /overview, with its errors at the foot. */
export function activityChart(days) {
  const top = Math.max(...days.map(({ observations }) => observations), 1);
  // With no zone, this is read as the reader's own day.
  const name = (each) => day(`${each.day}T12:00`);
  const part = (kind, amount) =>
    amount > 0 && h("span", { class: kind, style: { height: `${(100 * amount) / top}%` } });
  const bar = (each) =>
    h(
      ".bar",
      {
        title: `${name(each)}: ${count(each.observations, "step")}, ${count(each.errors, "error")}`,
      },
      part("accent", each.observations - each.errors),
      part("bad", each.errors),
    );
  const total = days.reduce((sum, { observations }) => sum + observations, 0);
  const key = (tone, label) => h("span", h("span.dot", { class: tone }), label);
  return h(
    "figure.chart",
    h(".chart-scale", h("span", number(top)), h("span", "0")),
    h(
      ".chart-plot.bars",
      { role: "img", "aria-label": `${count(total, "step")} in ${days.length} days` },
      days.map(bar),
    ),
    h(
      "figcaption",
      h("span", name(days[0])),
      h(".legend", key("accent", "Steps"), key("bad", "Errors")),
      h("span", name(days.at(-1))),
    ),
  );
}
