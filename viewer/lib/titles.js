// Links to records. Where only an id is known, the title is fetched, for all such links at once.

import { api } from "./api.js";
import { h } from "./dom.js";
import { capitalized } from "./format.js";
import { kindName } from "./names.js";
import { link } from "./router.js";
import { onChange } from "./stream.js";

const MOST_AT_ONCE = 1000;
const PAUSE_MS = 500;
const untitled = new Set();
let recheck = null;

/** A link to a record of any kind. It opens in whichever view shows that kind. */
export function recordLink(id, label) {
  if (!id) return null;
  const href = link("record", id);
  if (label) return h("a", { href }, [label]);
  const anchor = h("a.titled", { href, "data-record": id }, "…");
  want(anchor);
  return anchor;
}

/** The same where the place does not show what kind of record it is. */
export function linkWithKind(id) {
  const anchor = recordLink(id);
  anchor?.classList.add("with-kind");
  return anchor;
}

function want(anchor) {
  if (!untitled.size) queueMicrotask(fetchTitles);
  untitled.add(anchor);
}

function fetchTitles() {
  const anchors = [...untitled];
  untitled.clear();
  while (anchors.length) entitle(anchors.splice(0, MOST_AT_ONCE));
}

async function entitle(anchors) {
  const ids = [...new Set(anchors.map(({ dataset }) => dataset.record))];
  const reply = await api.post("/titles", { ids }).catch((error) => ({ error }));
  for (const anchor of anchors) {
    const found = reply.titles?.[anchor.dataset.record];
    if (reply.error) [anchor.textContent, anchor.title] = ["Open", reply.error.message];
    else if (found) anchor.textContent = label(found, anchor.matches(".with-kind"));
    else anchor.replaceWith(h("span.muted", "Forgotten"));
  }
}

function label({ kind, title }, withKind) {
  const name = capitalized(kindName(kind));
  return title ? (withKind ? `${name}: ${title}` : title) : name;
}

// A title is stored text too, and must go with its record.
onChange(({ action }) => {
  if (action !== "deleted" && action !== "reset") return;
  recheck ??= setTimeout(() => {
    recheck = null;
    document.querySelectorAll("a.titled").forEach(want);
  }, PAUSE_MS);
});
