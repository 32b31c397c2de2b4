// Everything that the hook told an agent, and whether the agent then did it.

import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { h } from "../lib/dom.js";
import { choice } from "../lib/filters.js";
import { ago, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { agentName } from "../lib/names.js";
import { noteText, withoutIds } from "../lib/note.js";
import { badge, heading, properties, section } from "../lib/parts.js";
import { loadRecord } from "../lib/records.js";
import { registerView } from "../lib/router.js";
import { recordLink } from "../lib/titles.js";

// Advice is judged in the background, and that sends no live frame.
export const VERDICT_POLL_MS = 30_000;
export const MOMENTS = {
  session_start: "Opening note",
  compaction: "Note after compaction",
  subagent_start: "Subagent's note",
  prompt: "At a prompt",
  failure: "At a failure",
  file: "At a first read",
  rule: "Call stopped",
};

registerView({
  name: "told",
  title: "What was told",
  about: "All that agents were told in the last 30 days, and whether they followed it.",
  group: "helping",
  order: 20,
  icon: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  kinds: ["injection"],
  render: (page) =>
    browse(page, {
      watch: ["injection"],
      filters: [choice(page, "moment", "Every moment", MOMENTS)],
      async load(query) {
        const { injections, total } = await api.get("/injections", query);
        const about = (note) => note.observationId ?? note.sessionId;
        const { titles } = await api.post("/titles", { ids: injections.map(about) });
        const items = injections.map((note) => ({ ...note, title: titles[about(note)]?.title }));
        return { items, total };
      },
      empty: {
        title: "No agent has been told anything yet",
        hint: "A session gets an opening note once there is earlier work, and a cure when a known failure returns.",
      },
      row: (note) => ({
        title: note.title || note.reason,
        text: gist(note),
        meta: [
          badge(MOMENTS[note.moment], "accent"),
          ...toldFacts(note),
          !page.project && note.project,
        ],
        aside: ago(note.createdAt),
      }),
      detail: (pane, id) =>
        live(pane, { load: () => loadRecord(id), render: toldDetail, every: VERDICT_POLL_MS }),
    }),
});

/** What the note says, without its wrapper, its headings and the ids that it cites. */
function gist({ text = "", reason }) {
  const lines = text.replace(/<\/?agentmemory[^>]*>/g, "").split("\n");
  const items = lines.filter((line) => /^[- ] /.test(line)).map((line) => line.slice(2));
  const said = withoutIds((items.length ? items : lines).join(" "));
  return said.replaceAll("`", "").trim().slice(0, 300) || reason;
}

export const followedBadge = ({ followed }) =>
  followed != null && (followed ? badge("followed", "ok") : badge("not followed", "warn"));

export const toldFacts = (note) => [followedBadge(note), count(note.tokens, "token")];

export const toldText = ({ text }) =>
  text ? noteText(text) : h("p.muted", "The text is gone: it may have quoted something forgotten.");

function toldDetail(note) {
  return [
    heading(MOMENTS[note.moment], [
      ...toldFacts(note),
      note.project,
      agentName(note.source),
      ago(note.createdAt),
    ]),
    properties({
      Why: note.reason,
      Session: recordLink(note.sessionId),
      "In answer to": recordLink(note.observationId),
      Followed: note.followed == null && "Not known, or there was nothing to follow",
    }),
    section("The agent read", toldText(note)),
  ];
}
