import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { searchBox } from "../lib/filters.js";
import { clock, count, number } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { writerName } from "../lib/names.js";
import { badge, disclosure } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";
import { linkWithKind } from "../lib/titles.js";

const ERASES = /forget|delete|expire|retention/;

registerView({
  name: "audit",
  title: "Audit",
  about: "Every write, newest first. Of what was forgotten, only the number is left.",
  group: "happened",
  order: 90,
  icon: "M4 2h8v12H4zM6.5 5.5h3M6.5 8h3M6.5 10.5h2",
  render: (page) => [
    toolbar([searchBox(page, "What was done, such as forgot", "operation")]),
    h(
      ".audit-row.audit-head",
      ["When", "What", "By", "Records"].map((name) => h("span", name)),
    ),
    pagedList(page, {
      watch: "*",
      params: ["operation"],
      async load({ operation: matching, ...query }) {
        const { entries, hasMore, searched } = await api.get("/audit", { ...query, matching });
        const notes = [
          searched && `Only the last ${count(searched, "write")} were searched.`,
          query.project && "Writes to forgotten records are listed in every project.",
        ];
        return { items: entries, hasMore, note: notes.filter(Boolean).join(" ") };
      },
      draw: auditRow,
      empty: { title: "Nothing has been written yet" },
    }),
  ],
});

function auditRow({ timestamp, operation, deed, author, agentId, targetIds, details }) {
  const erases = ERASES.test(operation);
  return h(
    ".audit-row",
    h("time.muted", { datetime: timestamp }, clock(timestamp)),
    h("a", { href: link("audit", null, { operation: deed }) }, badge(deed, erases && "bad")),
    h("span", [author, writerName(agentId)].filter(Boolean).join(", ")),
    h(
      ".audit-ids",
      erases ? count(details.targets, "record") : targets(targetIds, details.targets),
    ),
  );
}

function targets([first, ...others], total) {
  const more = disclosure(`${number(total - 1)} more`);
  const unlisted = total - 1 - others.length;
  const list = () =>
    h(
      ".audit-ids",
      others.map(linkWithKind),
      unlisted > 0 && h("span.muted", `and ${number(unlisted)} others`),
    );
  more.addEventListener("toggle", () => more.append(list()), { once: true });
  return [linkWithKind(first), total > 1 && more];
}
