import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { choice } from "../lib/filters.js";
import { ago, count } from "../lib/format.js";
import {
  badge,
  bullets,
  codeBlock,
  heading,
  prose,
  section,
  toast,
  withCode,
} from "../lib/parts.js";
import { forgetButton, recordDetail } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { linkWithKind } from "../lib/titles.js";
import { writeButton } from "../lib/writes.js";

// By kind: its label, and the name of its list.
const KINDS = {
  procedural: ["Procedures", "procedural"],
  semantic: ["Patterns", "semantic"],
  insight: ["Insights", "insights"],
  crystal: ["Finished work", "crystals"],
};
const METHODS = { counting: "counted", llm: "by an LLM" };

registerView({
  name: "learned",
  title: "Patterns",
  about: "What keeps coming back across sessions, with its sources.",
  under: "playbook",
  order: 30,
  kinds: Object.keys(KINDS),
  render(page) {
    const labels = Object.entries(KINDS).map(([kind, [label]]) => [kind, label]);
    async function consolidate() {
      const { consolidated } = await api.post("/consolidate", { project: page.project });
      toast(`${count(consolidated, "record")} brought up to date`);
    }
    return browse(page, {
      watch: Object.keys(KINDS),
      filters: [choice(page, "kind", "Everything", Object.fromEntries(labels))],
      buttons: [writeButton("Look for patterns now", consolidate)],
      load,
      empty: {
        title: "Nothing has recurred yet",
        hint: "Commands, failures and preferences show up here once they appear in several sessions.",
      },
      row: (record) => ({
        title: withCode(headline(record)),
        meta: marks(record),
        aside: ago(record.lastSeenAt ?? record.createdAt),
      }),
      detail: (pane, id) => recordDetail(pane, id, (record) => detail(page, record)),
    });
  },
});

/** The lists one after another, as one. */
async function load({ kind, project, offset = 0, limit }) {
  const names = (KINDS[kind] ? [KINDS[kind]] : Object.values(KINDS)).map(([, name]) => name);
  const items = [];
  let total = 0;
  for (const name of names) {
    const list = await api.get(`/${name}`, { project, limit, offset: Math.max(offset - total, 0) });
    items.push(...list[name]);
    total += list.total;
  }
  return { items: items.slice(0, limit), total };
}

const headline = (record) => record.fact ?? record.name ?? record.title ?? record.narrative;
const marks = (record) => [
  badge(METHODS[record.method]),
  record.lapsed && badge("no longer seen", "warn"),
  record.project,
];

function detail(page, record) {
  const forget = forgetButton(
    page,
    { ids: [record.id] },
    { what: "this record", name: headline(record) },
  );
  const sources = Object.entries(record).flatMap(([name, ids]) =>
    /^source\w+Ids$/.test(name) ? ids : [],
  );
  return [
    heading(withCode(headline(record)), marks(record), [forget]),
    prose(record.content),
    section("When", prose(record.triggerCondition)),
    section("Steps", bullets(record.steps?.map(withCode))),
    section("Outcomes", bullets(record.keyOutcomes)),
    section("It printed", codeBlock(record.evidence)),
    section("Sources", bullets(sources.map(linkWithKind))),
  ];
}
