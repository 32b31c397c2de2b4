import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { diff } from "../lib/diff.js";
import { fill, h } from "../lib/dom.js";
import { choice, momentBox, searchBox } from "../lib/filters.js";
import { ago, capitalized, count, dateTime } from "../lib/format.js";
import { bestOnly } from "../lib/list.js";
import { live } from "../lib/live.js";
import { authorOf, kindName, writerName } from "../lib/names.js";
import {
  badge,
  chips,
  disclosure,
  heading,
  notice,
  properties,
  prose,
  section,
} from "../lib/parts.js";
import { placeIn, placeOf } from "../lib/projects.js";
import { explanation, highlighted, reasons } from "../lib/ranking.js";
import { forgetButton } from "../lib/records.js";
import { link, registerView } from "../lib/router.js";
import { stepBadge, stepButtons, stepContent } from "../lib/steps.js";
import { recordLink } from "../lib/titles.js";
import { formButton, writeButton } from "../lib/writes.js";
import { addMemory, editMemory, hasOwnTitle, TYPES } from "./memory-form.js";

// The most that the server gives for one search.
const MOST_HITS = 100;
const SHELVES = { archived: "Archived", replaced: "Replaced" };
const TRUST_TONES = { verified: "ok", experimental: "warn", hypothesis: "warn" };

registerView({
  name: "memories",
  title: "Memories",
  about: "What was saved on purpose. Search finds all that an agent could recall.",
  group: "knows",
  order: 20,
  icon: "M4 2h8v12l-4-3-4 3z",
  kinds: ["memory"],
  render(page) {
    const hits = new Map();
    const why = h("div");
    const showWhy = (id) => fill(why, hits.has(id) && explanation(hits.get(id)));
    const types = Object.fromEntries(TYPES.map((type) => [type, capitalized(type)]));
    let openId = null;
    return browse(page, {
      watch: ["memory"],
      filters: [
        searchBox(page, "Search as an agent would"),
        choice(page, "type", "Everything", { memory: "Saved memories", ...types }),
        choice(page, "shelf", "In use", SHELVES),
        momentBox(page),
      ],
      buttons: [formButton("New memory", () => addMemory(page), { tone: "primary" })],
      async load(query) {
        const result = await (query.q?.trim() ? search(query) : list(query));
        if (query.q !== page.params.q) return result;
        hits.clear();
        for (const item of result.items) if (item.explain) hits.set(item.id, item);
        showWhy(openId);
        return result;
      },
      empty: {
        title: "No saved memories yet",
        hint: "Agents save decisions and preferences as they work. You can add your own, or search what was captured.",
      },
      row: (item) => (item.explain ? hitRow(item) : memoryRow(page, item)),
      detail(pane, id) {
        showWhy((openId = id));
        const load = () => loadHit(id);
        return [
          live(pane, { watch: "*", load, render: (found) => show(page, found, hits.get(id)) }),
          why,
        ];
      },
    });
  },
});

async function list({ type, shelf, ...query }) {
  const state = { archived: { tier: "archival" }, replaced: { replaced: true } }[shelf];
  const fields = { ...query, latest: true, ...state, type: type === "memory" ? null : type };
  const { memories, total } = await api.get("/memories", fields);
  return { items: memories, total };
}

async function search({ q, offset, limit, shelf, ...filters }) {
  const fields = {
    ...filters,
    query: q,
    limit: offset + limit + 1,
    format: "compact",
    explain: true,
    stories: 0,
    judge: false,
  };
  const { results } = await api.post("/search", fields);
  const ranked = results.map((hit, at) => ({ ...hit, id: hit.obsId, rank: at + 1 }));
  const notes = [
    results.length >= MOST_HITS && bestOnly(MOST_HITS),
    shelf && "A search covers memories in use and archived ones, and no replaced ones.",
  ];
  return {
    items: ranked.slice(offset, offset + limit),
    hasMore: results.length > offset + limit,
    note: notes.filter(Boolean).join(" "),
  };
}

async function loadHit(id) {
  const found = await api.get("/record", { id });
  if (found.kind === "memory") return api.get(`/memories/${encodeURIComponent(id)}`);
  return found.kind === "observation" ? api.get("/replay/step", { id }) : found;
}

function marks({ tier, confidence, stale, isLatest }) {
  return [
    isLatest === false && badge("replaced", "warn"),
    tier === "core" && badge("pinned", "accent"),
    tier === "archival" && badge("archived"),
    typeof confidence === "string" && badge(confidence, TRUST_TONES[confidence]),
    stale && badge("possibly stale", "warn"),
  ];
}

function memoryRow(page, memory) {
  return {
    title: memory.title,
    text: hasOwnTitle(memory) && memory.content,
    meta: [badge(memory.type), ...marks(memory), placeIn(page, memory), authorOf(memory)],
    aside: ago(memory.createdAt),
  };
}

function hitRow(hit) {
  const { terms } = hit.explain;
  const repeatsTitle = !hasOwnTitle({ title: hit.title, content: hit.passage });
  const kind = hit.kind === "observation" ? stepBadge(hit) : badge(kindName(hit.kind), "accent");
  return {
    title: highlighted(repeatsTitle ? hit.passage : hit.title, terms),
    text: !repeatsTitle && highlighted(hit.passage, terms),
    meta: [
      kind,
      ...marks({ ...hit, confidence: hit.trust ?? hit.confidence }),
      reasons(hit),
      authorOf(hit),
    ],
    aside: ago(hit.timestamp),
  };
}

function show(page, found, hit) {
  if (found.memory) return memoryDetail(page, found, hit?.explain.terms);
  if (found.observation) {
    const { title, timestamp, sessionId } = found.observation;
    const facts = [stepBadge(found.observation), dateTime(timestamp), recordLink(sessionId)];
    return [heading(title, facts), stepContent(found), stepButtons(page, found, { closes: true })];
  }
  const { record, kind } = found;
  const open = h("a.button", { href: link("record", record.id) }, `Open this ${kindName(kind)}`);
  return [
    heading(
      hit?.title ?? record.title ?? capitalized(kindName(kind)),
      [badge(kindName(kind), "accent"), record.project],
      [open],
    ),
    prose(highlighted(record.narrative ?? hit?.passage ?? "", hit?.explain.terms)),
  ];
}

function memoryDetail(page, { memory, versions }, terms) {
  const { id, stale, supersededBy } = memory;
  const update = (fields) => {
    page.stayOn(id);
    return api.post("/memories/update", { id, ...fields });
  };
  const moveTo = (tier, label, undoLabel) =>
    memory.tier === tier
      ? writeButton(undoLabel, () => update({ tier: "recall" }))
      : writeButton(label, () => update({ tier }));
  const restore = (version, label) =>
    writeButton(label, async () => {
      page.open((await api.post("/versions/restore", { id: version })).record.id);
    });
  const buttons = memory.isLatest
    ? [
        formButton("Edit", () => editMemory(page, memory)),
        moveTo("core", "Pin", "Unpin"),
        moveTo("archival", "Archive", "Restore"),
        stale && writeButton("Still true", () => update({ confirm: true })),
      ]
    : restore(id, "Restore");
  return [
    heading(
      hasOwnTitle(memory) ? memory.title : capitalized(memory.type),
      [
        hasOwnTitle(memory) && badge(memory.type),
        ...marks(memory),
        placeOf(memory),
        authorOf(memory),
        ago(memory.createdAt),
      ],
      [buttons, forgetButton(page, { memoryId: id }, { what: "this memory", name: memory.title })],
    ),
    supersededBy && notice("warn", "Replaced by: ", recordLink(supersededBy)),
    stale &&
      notice(
        "warn",
        `${stale.files.join(", ")} changed after this was saved, last `,
        ago(stale.since),
        ".",
      ),
    prose(highlighted(memory.content, terms)),
    section(
      "Details",
      properties({
        "Applies when": memory.when,
        "Not when": memory.whenNot,
        Concepts: chips(memory.concepts),
        Files: chips(memory.files),
        Source: memory.source,
        "Saved by": writerName(memory.agentId),
        Session: memory.sessionIds.map((session) => recordLink(session)),
        Strength: `${memory.strength} of 10`,
        Recalled: memory.uses > 0 && count(memory.uses, "time"),
        Confirmed: ago(memory.confirmedAt),
        Expires: ago(memory.forgetAfter),
      }),
    ),
    section(
      "Earlier versions",
      versions.map((old, at) =>
        disclosure(
          `Version ${old.version}, ${dateTime(old.createdAt)}`,
          diff(old.content, (versions[at - 1] ?? memory).content),
          memory.isLatest && restore(old.id, "Go back to this version"),
        ),
      ),
    ),
  ];
}
