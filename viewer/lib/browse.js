import { fill, h } from "./dom.js";
import { pagedList } from "./list.js";
import { metaLine } from "./parts.js";

const SIDE_BY_SIDE = matchMedia("(min-width: 1000px)");

/**
 * A dense list with the chosen record beside it. Besides pagedList's `load`, `watch` and `empty`:
 *   filters   controls from filters.js; their values reach `load`
 *   buttons   shown beside the filters
 *   row       item => { title, text, meta: [...], aside }
 *   detail    (pane, id) => elements, where `pane` is a page that lasts while that record is open
 */
export function browse(page, { filters = [], buttons = [], row, detail, onDraw, ...options }) {
  const pane = h("article.detail", { "aria-label": "Details", tabindex: -1 });
  let open = null;
  let items = [];
  const params = filters.map((filter) => filter.dataset.param);
  let filtered = JSON.stringify(params.map(() => null));

  const list = pagedList(page, {
    ...options,
    params,
    draw: (item) => listRow(row(item), { "data-id": item.id }),
    onDraw(drawn) {
      const asked = JSON.stringify(params.map((name) => page.params[name]));
      // Other filters start from their own first row, and may show a record differently.
      if (asked !== filtered) close();
      [items, filtered] = [drawn, asked];
      onDraw?.(drawn);
      showChosen();
    },
  });
  const root = h(".browse", toolbar(filters, buttons), h(".panes", list, pane));

  function close() {
    open?.part.close();
    open = null;
  }

  function showChosen() {
    // With room for it, the first record is shown until another is chosen.
    const stillListed = items.some((item) => item.id === open?.id);
    const fallback = SIDE_BY_SIDE.matches ? (stillListed ? open.id : items[0]?.id) : null;
    const id = page.id ?? fallback;
    root.classList.toggle("chosen", Boolean(page.id));
    root.classList.toggle("no-detail", !id);
    for (const element of list.querySelectorAll(".row")) {
      element.href = page.link(element.dataset.id);
      element.setAttribute("aria-current", element.dataset.id === id);
    }
    if (id !== open?.id) {
      close();
      open = id ? { id, part: page.part() } : null;
      fill(pane, open && [h("a.back", "← Back to the list"), detail(open.part, id)]);
      pane.scrollTop = 0;
    }
    pane.querySelector(".back")?.setAttribute("href", page.link(null));
  }

  page.onRoute(showChosen);
  SIDE_BY_SIDE.addEventListener("change", showChosen, { signal: page.signal });
  showChosen();
  return root;
}

export function toolbar(filters, buttons = []) {
  const hasButtons = buttons.some(Boolean);
  const isNeeded = filters.length > 0 || hasButtons;
  return isNeeded && h(".toolbar", filters, hasButtons && h(".buttons", buttons));
}

export function listRow({ title, text, meta = [], aside }, attributes) {
  return h(
    "a.row",
    attributes,
    h(".row-top", h("span.row-title", [title]), aside && h("span.row-aside", [aside])),
    text && h(".row-text", [text]),
    metaLine(meta),
  );
}
