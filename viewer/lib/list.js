import { fill, h, isInUse } from "./dom.js";
import { number } from "./format.js";
import { button } from "./parts.js";
import { emptyState, failedState, loadingState } from "./states.js";

const NO_MATCH = { title: "Nothing matches", hint: "Try other words, or clear the filters." };

/** The note under a search that was cut short. */
export const bestOnly = (amount) =>
  `These are the best ${amount} matches. Add words or a filter to reach others.`;

/**
 * One page of a list that the server pages. `load({ ...params, limit, offset })` returns
 * { items, total } or { items, hasMore }, with a `note` if that is not all there is, and
 * `draw(item)` an element.
 *
 * `params` names the URL's filters that the list depends on; its position is kept in the URL too,
 * as `offsetParam`. Rows change in place. New ones wait behind a counter, unless `flows()` says
 * that adding them would disturb nobody.
 */
export function pagedList(page, options) {
  const { load, draw, watch = [], empty, params = [], size = 50, offsetParam = "offset" } = options;
  const { flows = () => false, onDraw = () => {} } = options;
  const alert = h(".live-alert");
  const rows = h(".rows", loadingState());
  const pager = h("footer.pager");
  let drawn = new Map();
  let asked = null;
  let latest = 0;

  const filters = () => Object.fromEntries(params.map((name) => [name, page.params[name]]));
  const offset = () => Math.max(parseInt(page.params[offsetParam]) || 0, 0);
  const query = () => ({ ...filters(), project: page.project, limit: size, offset: offset() });

  async function reload(change = null) {
    const request = ++latest;
    const isCurrent = () => request === latest && !page.signal.aborted;
    // A change must not turn a reload that the user asked for, and still waits on, into a quiet one.
    const isQuiet = change && drawn.size > 0 && rows.ariaBusy !== "true";
    asked = JSON.stringify(query());
    if (!change) rows.ariaBusy = true;
    try {
      const result = await load(query());
      if (!isCurrent()) return;
      if (isQuiet) update(result, change);
      else show(result);
    } catch (error) {
      if (!isCurrent()) return;
      const retry = () => reload();
      if (isQuiet) {
        fill(alert, button("Not up to date. Retry", retry, { tone: "pill bad" }));
        return;
      }
      drawn = new Map();
      fill(alert);
      fill(pager);
      fill(rows, failedState(error, retry));
    } finally {
      if (isCurrent()) rows.ariaBusy = false;
    }
  }

  function update(result, { mayBeErased }) {
    const fresh = new Map(result.items.map((item) => [item.id, item]));
    const shown = [...drawn.values()].map(({ item }) => item);
    // After a deletion, any row that is no longer listed may quote what was forgotten.
    const kept = shown.filter(({ id }) => fresh.has(id) || !mayBeErased);
    const staying = kept.filter(({ id }) => fresh.has(id));
    // Rows that only join at the end, or leave, move nothing that stays above them.
    const isStill = staying.length && staying.every(({ id }, at) => result.items[at].id === id);
    if (isStill || !kept.length || !fresh.size || (flows() && !isInUse(rows))) return show(result);
    place(kept.map((item) => fresh.get(item.id) ?? item));
    const added = result.items.filter(({ id }) => !drawn.has(id)).length;
    const label = added ? `${added}${added === size ? "+" : ""} new` : "Order changed";
    fill(alert, button(`${label}. Show`, showWaiting, { tone: "pill" }));
  }

  async function showWaiting() {
    await reload();
    rows.scrollTop = 0;
  }

  function show({ items, total, hasMore, note }) {
    fill(alert);
    place(items);
    const start = offset();
    const isFiltered = start > 0 || Object.values(filters()).some(Boolean);
    if (!items.length) fill(rows, emptyState(isFiltered ? NO_MATCH : empty));
    const end = start + items.length;
    const more = hasMore ?? end < total;
    const turn = (label, to, enabled) =>
      button(label, () => page.setParams({ [offsetParam]: to || null }), { disabled: !enabled });
    const range = `${number(start + 1)}–${number(end)}${total ? ` of ${number(total)}` : ""}`;
    const hadFocus = pager.contains(document.activeElement);
    fill(
      pager,
      note && h("p.note", note),
      (start > 0 || more) && [
        h("span", items.length > 0 && range),
        turn("Previous", Math.max(start - size, 0), start > 0),
        turn("Next", start + size, more),
      ],
    );
    if (hadFocus) [...pager.querySelectorAll("button:enabled")].at(-1)?.focus();
  }

  /** Rows that did not change are left untouched, with their focus and selection. */
  function place(items) {
    const before = drawn;
    const focused = [...before].find(([, row]) => row.element.contains(document.activeElement));
    drawn = new Map();
    for (const item of items) {
      const fingerprint = JSON.stringify(item);
      const old = before.get(item.id);
      const element = old?.fingerprint === fingerprint ? old.element : draw(item);
      drawn.set(item.id, { item, fingerprint, element });
    }
    const wanted = new Set([...drawn.values()].map(({ element }) => element));
    for (const child of [...rows.children]) if (!wanted.has(child)) child.remove();
    [...wanted].forEach((element, at) => {
      if (rows.children[at] !== element) rows.insertBefore(element, rows.children[at] ?? null);
    });
    if (focused && !rows.contains(document.activeElement)) {
      drawn.get(focused[0])?.element.focus({ preventScroll: true });
    }
    onDraw(items);
  }

  page.onRoute(async () => {
    if (JSON.stringify(query()) === asked) return;
    await reload();
    rows.scrollTop = 0;
  });
  page.onRefresh(() => reload());
  page.watch(watch, reload);
  reload();
  return h(".list", alert, rows, pager);
}
