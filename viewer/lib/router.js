// A URL is #/<view>/<record id>?<filters>. It holds all that is needed to show the same thing again.

import { onChange } from "./stream.js";

// An open page must not keep the server busy, so a costly reload is followed by a longer rest.
const REST_FACTOR = 10;
const [SHORTEST_REST_MS, LONGEST_REST_MS] = [1000, 3000];

export const views = new Map();
const routeListeners = [];
let open = null;

/**
 * Add a view: { name, title, about, group, order, kinds, render(page) }.
 * `group` and `order` place it in the navigation; `under` makes it a tab of another view instead.
 * `kinds` are the record kinds that it shows: at #/<name>/<id>, or where `locate(record)` says,
 * as [id, params]. A `whole` view is all about the id in its URL, and starts afresh for another.
 */
export function registerView(view) {
  views.set(view.name, { order: 50, kinds: [], ...view });
}

export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, id] = path.split("/");
  return {
    view: view || "dashboard",
    // Unlike decodeURIComponent, this does not throw on a mistyped escape.
    id: new URLSearchParams(`id=${id ?? ""}`).get("id") || null,
    params: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

/** The URL of a view or one of its records, in the present project. */
export function link(view, id = null, params = {}) {
  const all = Object.entries({ project: currentRoute().params.project, ...params });
  const query = String(new URLSearchParams(all.filter(([, value]) => value || value === 0)));
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ""}${query ? `?${query}` : ""}`;
}

export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  announceRoute();
}

export function onRoute(listener) {
  routeListeners.push(listener);
}

function announceRoute() {
  routeListeners.forEach((listener) => listener(currentRoute()));
}

addEventListener("hashchange", announceRoute);

/** What a view is given: its URL's parts, and subscriptions that end when it is left. */
class Page {
  #closing = new AbortController();
  #events;
  #root;
  followsRoute = false;

  constructor(parent = null) {
    this.signal = this.#closing.signal;
    this.#root = parent ? parent.#root : this;
    this.#events = parent ? parent.#events : new EventTarget();
    parent?.signal.addEventListener("abort", () => this.close(), { signal: this.signal });
  }

  get id() {
    return currentRoute().id;
  }

  get params() {
    return currentRoute().params;
  }

  get project() {
    return this.params.project;
  }

  /** This view's URL with another record or other filters. */
  link(id, params = {}) {
    return link(currentRoute().view, id, { ...this.params, ...params });
  }

  setParams(params) {
    if (!this.signal.aborted) go(this.link(this.id, params), { replace: true });
  }

  /** A view that does not call this is drawn afresh whenever its URL changes. */
  onRoute(listener) {
    this.#root.followsRoute = true;
    this.#events.addEventListener("route", listener, { signal: this.signal });
  }

  /** Reload everything shown. Call it after the user's own write. */
  refresh() {
    this.#events.dispatchEvent(new Event("refresh"));
  }

  onRefresh(listener) {
    this.#events.addEventListener("refresh", listener, { signal: this.signal });
  }

  /**
   * Call `listener(changes)` when records of these kinds ("*" for any) change: one call at a time,
   * with a rest between, and none while the tab is hidden.
   */
  watch(kinds, listener) {
    let waiting = [];
    let busy = false;
    const flush = async () => {
      if (busy || !waiting.length || document.hidden || this.signal.aborted) return;
      const changes = waiting;
      [waiting, busy] = [[], true];
      const start = performance.now();
      await listener(changes);
      const rest = Math.min(REST_FACTOR * (performance.now() - start), LONGEST_REST_MS);
      setTimeout(
        () => {
          busy = false;
          flush();
        },
        Math.max(rest, SHORTEST_REST_MS),
      );
    };
    onChange(({ action, kind, id, project }) => {
      const watched = action === "reset" || kinds === "*" || kinds.includes(kind);
      const elsewhere = this.project && project && project !== this.project && id !== this.id;
      if (!watched || elsewhere) return;
      if (action === "deleted" || action === "reset" || !waiting.length)
        waiting.push({ action, id });
      flush();
    }, this.signal);
    document.addEventListener("visibilitychange", flush, { signal: this.signal });
  }

  every(milliseconds, listener) {
    const timer = setInterval(() => document.hidden || listener(), milliseconds);
    this.signal.addEventListener("abort", () => clearInterval(timer));
  }

  /** A part of this page that can be closed before it, such as a detail pane. */
  part() {
    return new Page(this);
  }

  routeChanged() {
    this.#events.dispatchEvent(new Event("route"));
  }

  close() {
    this.#closing.abort();
  }
}

/** Return a new page for the route, or null if the open one follows the change by itself. */
export function pageFor({ view, id, params }) {
  const key = JSON.stringify([view, params.project, views.get(view)?.whole && id]);
  if (open?.key === key && open.page.followsRoute) {
    open.page.routeChanged();
    return null;
  }
  closePage();
  open = { key, page: new Page() };
  return open.page;
}

export function closePage() {
  open?.page.close();
  open = null;
}
