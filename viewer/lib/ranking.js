// Shows why a search hit matched, and why it ranks where it does.

import { h } from "./dom.js";
import { capitalized, count, percent } from "./format.js";
import { chips, properties, share } from "./parts.js";

const SIGNALS = {
  keywords: "Matching words",
  meaning: "Similar meaning",
  date: "Date in the query",
  context: "Nearby messages",
  session: "The rest of its session",
  saved: "Saved on purpose",
  link: "Linked from a top hit",
};
const WORD = /[\p{Lu}\p{Ll}\p{M}\p{N}]+/u.source;
const PART = /(\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}+(?!\p{Ll})|\p{N}+)/u;
const LONGEST_ENDING = 6;

/** Mark the words of `text` that the server matched. Its `terms` are folded and stemmed. */
export function highlighted(text, terms = []) {
  // Scripts with no case or spaces are matched by their characters.
  const literal = terms.filter((term) => /^\p{Lo}+$/u.test(term));
  const stems = terms.map((term) => (term.length > 3 ? term.replace(/[ie]$/, "") : term));
  const matches = (word) => {
    const folded = word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    const ending = (stem) => (stem.length < 3 ? 0 : LONGEST_ENDING);
    const fits = (stem) => folded.startsWith(stem) && folded.length - stem.length <= ending(stem);
    return literal.includes(word) || stems.some(fits);
  };
  // A word may match whole, as "SQLite" does, or by one of its parts, as "cartTotal" does.
  const byParts = (word) => marked(word, PART, (part) => part);
  const marked = (within, pattern, otherwise) =>
    within.split(pattern).map((piece, at) => {
      if (at % 2 === 0) return piece;
      return matches(piece) ? h("mark", piece) : otherwise(piece);
    });
  return marked(text, new RegExp(`(${[...literal, WORD].join("|")})`, "u"), byParts);
}

const signalName = (name) => SIGNALS[name] ?? capitalized(name);

function shares({ explain }) {
  return Object.entries(explain.signals)
    .filter(([, fraction]) => fraction >= 0.005)
    .sort((a, b) => b[1] - a[1]);
}

/** Such as "matching words 80%, saved on purpose 20%". */
export function reasons(hit) {
  const told = ([name, fraction]) => `${signalName(name).toLowerCase()} ${percent(fraction)}`;
  return shares(hit).slice(0, 2).map(told).join(", ");
}

export function explanation(hit) {
  const { weight, terms } = hit.explain;
  const bar = ([name, fraction]) => [signalName(name), share(fraction)];
  return h(
    ".card.explanation",
    h("h2", `Why this is result ${hit.rank}, with a score of ${hit.score.toFixed(2)}`),
    properties({
      ...Object.fromEntries(shares(hit).map(bar)),
      "Terms found": chips(terms),
      "Weight for age and trust": weight !== 1 && `× ${weight}`,
      "Also stands for": hit.repeats && count(hit.repeats, "near copy"),
    }),
  );
}
