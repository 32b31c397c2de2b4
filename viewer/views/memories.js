import { api } from "../lib/api.js";
import { browse } from "../lib/browse.js";
import { field, openDialog } from "../lib/dialogs.js";
import { diff } from "../lib/diff.js";
import { fill, h } from "../lib/dom.js";
import { choice, momentBox, searchBox } from "../lib/filters.js";
import { ago, capitalized, count, dateTime, words } from "../lib/format.js";
import { live } from "../lib/live.js";
import {
  badge,
  button,
  chips,
  disclosure,
  heading,
  notice,
  properties,
  prose,
  recordLink,
  section,
  toast,
} from "../lib/parts.js";
import { explanation, highlighted, reasons } from "../lib/ranking.js";
import { forgetButton } from "../lib/records.js";
import { go, link, registerView } from "../lib/router.js";
import { stepBadge, stepButtons, stepContent } from "../lib/steps.js";

const TYPES = ["fact", "architecture", "pattern", "preference", "workflow", "bug", "task"];
const TRUST_TONES = { verified: "ok", experimental: "warn", hypothesis: "warn" };

registerView({
  name: "memories",
  title: "Memories",
  about: "What was saved on purpose. Search finds all that an agent could recall.",
  group: "Knowledge",
  order: 10,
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
        momentBox(page),
      ],
      buttons: [button("New memory", () => editMemory(page), { tone: "primary" })],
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
        const load = () => loadRecord(id);
        return [
          live(pane, { watch: "*", load, render: (found) => show(pane, found, hits.get(id)) }),
          why,
        ];
      },
    });
  },
});

async function list({ type, ...query }) {
  const fields = { ...query, latest: true, type: type === "memory" ? null : type };
  const { memories, total } = await api.get("/memories", fields);
  return { items: memories, total };
}

async function search({ q, offset, limit, ...filters }) {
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
  return { items: ranked.slice(offset, offset + limit), hasMore: results.length > offset + limit };
}

async function loadRecord(id) {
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

const hasOwnTitle = ({ title, content }) =>
  !content.replace(/\s+/g, " ").trim().startsWith(title.replace(/…$/, ""));

function memoryRow(page, memory) {
  return {
    title: memory.title,
    text: hasOwnTitle(memory) && memory.content,
    meta: [badge(memory.type), ...marks(memory), !page.project && memory.project],
    aside: ago(memory.createdAt),
  };
}

function hitRow(hit) {
  const { terms } = hit.explain;
  const repeatsTitle = !hasOwnTitle({ title: hit.title, content: hit.passage });
  const kind = hit.kind === "observation" ? stepBadge(hit) : badge(words(hit.kind), "accent");
  return {
    title: highlighted(repeatsTitle ? hit.passage : hit.title, terms),
    text: !repeatsTitle && highlighted(hit.passage, terms),
    meta: [kind, ...marks({ ...hit, confidence: hit.trust ?? hit.confidence }), reasons(hit)],
    aside: ago(hit.timestamp),
  };
}

function show(page, found, hit) {
  if (found.memory) return memoryDetail(page, found, hit?.explain.terms);
  if (found.observation) {
    const { title, timestamp, sessionId } = found.observation;
    const facts = [
      stepBadge(found.observation),
      dateTime(timestamp),
      recordLink(sessionId, "Its session"),
    ];
    return [heading(title, facts), stepContent(found), stepButtons(page, found, { closes: true })];
  }
  const { record, kind } = found;
  const open = h("a.button", { href: link("record", record.id) }, `Open this ${words(kind)}`);
  return [
    heading(
      hit?.title ?? record.title ?? record.id,
      [badge(words(kind), "accent"), record.project],
      [open],
    ),
    prose(highlighted(record.narrative ?? hit?.passage ?? "", hit?.explain.terms)),
  ];
}

function memoryDetail(page, { memory, versions }, terms) {
  const { id, stale, supersededBy } = memory;
  const isPinned = memory.tier === "core";
  const update = (fields) => async () => {
    await api.post("/memories/update", { id, ...fields });
    page.refresh();
  };
  const buttons = memory.isLatest && [
    button("Edit", () => editMemory(page, memory)),
    button(isPinned ? "Unpin" : "Pin", update({ tier: isPinned ? "recall" : "core" })),
    stale && button("Still true", update({ confirm: true })),
  ];
  return [
    heading(
      hasOwnTitle(memory) ? memory.title : capitalized(memory.type),
      [
        hasOwnTitle(memory) && badge(memory.type),
        ...marks(memory),
        memory.project ?? "Every project",
        ago(memory.createdAt),
      ],
      [buttons, forgetButton(page, { memoryId: id }, { what: "this memory" })],
    ),
    supersededBy &&
      notice("warn", "A ", recordLink(supersededBy, "later version"), " replaced this."),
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
        "Saved by": memory.agentId,
        Session: memory.sessionIds.map((session) => recordLink(session)),
        Strength: `${memory.strength} of 10`,
        Recalled: memory.uses > 0 && count(memory.uses, "time"),
        Confirmed: ago(memory.confirmedAt),
        Expires: ago(memory.forgetAfter),
        Id: h("code", id),
      }),
    ),
    section(
      "Earlier versions",
      versions.map((old, at) =>
        disclosure(
          `Version ${old.version}, ${dateTime(old.createdAt)}`,
          diff(old.content, (versions[at - 1] ?? memory).content),
        ),
      ),
    ),
  ];
}

function editMemory(page, memory = null) {
  const listed = (name) => ({ value: memory?.[name].join(", "), hint: "comma-separated" });
  const types = [...new Set([...TYPES, memory?.type ?? TYPES[0]])];
  async function submit({ content, title, type, ...lists }) {
    const split = (text) => text.split(",");
    // Left out when untouched, so that an item with a comma of its own stays whole.
    const edited = Object.entries(lists).filter(([name, text]) => text !== listed(name).value);
    const fields = {
      content,
      type: type === memory?.type ? null : type,
      ...Object.fromEntries(edited.map(([name, text]) => [name, split(text)])),
    };
    const saved = memory
      ? await api.post("/evolve", { ...fields, memoryId: memory.id, newTitle: title })
      : await api.post("/remember", { ...fields, title, project: page.project });
    if (saved.reinforced) toast("That was saved already, and is now stronger.");
    if (saved.similarTo) toast(`Saved. It resembles “${saved.similarTo.title}”.`);
    go(page.link(saved.memory.id, { q: null, asOf: null, offset: null }));
    page.refresh();
  }
  openDialog({
    title: memory ? "Edit memory" : `New memory for ${page.project ?? "every project"}`,
    content: [
      field("Text", "content", { rows: 6, required: true, value: memory?.content }),
      field("Title", "title", {
        hint: "optional",
        value: memory && hasOwnTitle(memory) && memory.title,
      }),
      field("Type", "type", { options: types, value: memory?.type }),
      field("Concepts", "concepts", listed("concepts")),
      field("Files", "files", listed("files")),
    ],
    action: "Save",
    submit,
  });
}
