import { h } from "./dom.js";
import { count } from "./format.js";

const CONTEXT_LINES = 3;
// Beyond this many pairs of lines, the changed part is shown as replaced whole.
const MOST_COMPARISONS = 1_000_000;
const CLASSES = { "+": "added", "-": "removed" };

/** Two texts, as the lines that were removed and added. */
export function diff(before, after) {
  const lines = (text) => (text ? String(text).replace(/\n$/, "").split("\n") : []);
  return diffBlock(foldUnchanged(compare(lines(before), lines(after))));
}

/** Text that is already a unified diff or a patch. */
export function patch(text) {
  const lines = String(text).split("\n");
  return diffBlock(
    lines.map((line) => (/^[-+ ]/.test(line) ? [line[0], line.slice(1)] : ["", line])),
  );
}

function diffBlock(lines) {
  const draw = ([sign, text]) =>
    h(".line", { class: sign ? CLASSES[sign] : "gap", "data-sign": sign }, text || " ");
  return h(".diff", lines.map(draw));
}

/** Return [sign, line] pairs, by the longest common subsequence. */
function compare(old, fresh) {
  const signed = (sign, lines) => lines.map((line) => [sign, line]);
  if (old.length * fresh.length > MOST_COMPARISONS) {
    return [...signed("-", old), ...signed("+", fresh)];
  }
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      common[i][j] =
        old[i] === fresh[j]
          ? common[i + 1][j + 1] + 1
          : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  let [i, j] = [0, 0];
  while (i < old.length && j < fresh.length) {
    if (old[i] === fresh[j]) {
      lines.push([" ", old[i++]]);
      j++;
    } else if (common[i + 1][j] >= common[i][j + 1]) lines.push(["-", old[i++]]);
    else lines.push(["+", fresh[j++]]);
  }
  return [...lines, ...signed("-", old.slice(i)), ...signed("+", fresh.slice(j))];
}

function foldUnchanged(lines) {
  const isNearChange = (at) =>
    lines
      .slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1)
      .some(([sign]) => sign !== " ");
  const shown = [];
  let folded = 0;
  const endFold = () => {
    if (folded) shown.push(["", count(folded, "unchanged line")]);
    folded = 0;
  };
  lines.forEach((line, at) => {
    if (isNearChange(at)) {
      endFold();
      shown.push(line);
    } else folded++;
  });
  endFold();
  return shown;
}
