import { api } from "../lib/api.js";
import { toolbar } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { searchBox } from "../lib/filters.js";
import { clock, number } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { badge, disclosure, recordLink } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";

const IDS_IN_VIEW = 2;
const MOST_IDS = 500;
const ERASES = /forget|delete/;

registerView({
  name: "audit",
  title: "Audit",
  about: "Every write in every project, newest first. It holds ids, never content.",
  group: "Inspect",
  order: 90,
  render: (page) => [
    toolbar([searchBox(page, "Operation, such as forget", "operation")]),
    h(
      ".audit-row.audit-head",
      ["When", "Operation", "By", "Records"].map((name) => h("span", name)),
    ),
    pagedList(page, {
      watch: "*",
      params: ["operation"],
      async load(query) {
        const { entries, hasMore } = await api.get("/audit", query);
        return { items: entries, hasMore };
      },
      draw: auditRow,
      empty: { title: "Nothing has been written yet" },
    }),
  ],
});

function auditRow({ timestamp, operation, agentId, targetIds }) {
  const day = new Date(timestamp).toLocaleDateString(undefined, { dateStyle: "medium" });
  const erases = ERASES.test(operation);
  const ids = targetIds.slice(0, MOST_IDS).map((id) => (erases ? h("code", id) : recordLink(id)));
  const others = targetIds.length - IDS_IN_VIEW;
  return h(
    ".audit-row",
    h("time.muted", { datetime: timestamp }, `${day}, ${clock(timestamp)}`),
    h("a", { href: link("audit", null, { operation }) }, badge(operation, erases && "bad")),
    h("span", agentId),
    h(
      ".audit-ids",
      ids.slice(0, IDS_IN_VIEW),
      others > 0 && disclosure(`${number(others)} more`, h(".audit-ids", ids.slice(IDS_IN_VIEW))),
    ),
  );
}
