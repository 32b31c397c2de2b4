// Text that an agent is told, laid out for a person, with the exact text beneath it.

import { h } from "./dom.js";
import { codeBlock, disclosure, withCode } from "./parts.js";
import { link } from "./router.js";
import { recordLink } from "./titles.js";

const WRAPPER = /^<\/?agentmemory[^>]*>$/;
const CITED_ID = / ?\[([a-z]{2,5}_[\w-]+)\]/;

/** Where an id in a note leads. Playbook lines and a running session's summary are no records. */
export function citedLink(id) {
  if (id.startsWith("pb_")) return link("playbook");
  return id.startsWith("sum_") ? link("sessions", id.slice(4)) : link("record", id);
}

export const withoutIds = (text) => text.replace(new RegExp(CITED_ID, "g"), "");

export function noteText(text) {
  // A line that is indented continues the one before.
  const blocks = text.split(/\n(?! {2})/).filter((block) => block && !WRAPPER.test(block));
  return [
    h(".card.note-text", blocks.map(drawBlock)),
    disclosure("The exact text", codeBlock(text)),
  ];
}

function drawBlock(block) {
  if (block.startsWith("## ")) return h("h3", block.slice(3));
  const parts = block.replace(/^- /, "").replaceAll("\n  ", "\n").split(CITED_ID);
  // An id that ends a sentence, as in "May conflict with [id].", has to be read as a name.
  const cited = (id, at) =>
    /^\.( |$)/.test(parts[at + 1]) ? recordLink(id) : h("a", { href: citedLink(id) }, "Open");
  const draw = (part, at) => (at % 2 ? cited(part, at) : withCode(part));
  return h("p.prose", { class: block.startsWith("- ") && "item" }, parts.map(draw));
}
