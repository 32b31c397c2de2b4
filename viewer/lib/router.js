// A URL is #/<view>/<record id>?<filters>. It holds all that is needed to show the same thing again.

import { onChange } from "./stream.js";

// An open page must not keep the server busy, so a costly reload is followed by a longer rest.
const REST_FACTOR = 10;
const [SHORTEST_REST_MS, LONGEST_REST_MS] = [1000, 3000];

export const views = new Map();
const routeListeners = [];
const refreshes = new EventTarget();
let open = null;

/**
 * Add a view: { name, title, about, render(page) }, and optionally:
 *   group, order, icon   its entry in the menu, labelled `menuTitle` if that is given
 *   counter              { load(project), watch }, a figure beside that entry
 *   under                makes it a tab of another view's entry; with `sharesId` there, of its record
 *   kinds                the record kinds it shows: at #/<name>/<id>, or at `locate(record)`,
 *                        which is [id, params]
 *   whole                it is all about the id in its URL, and starts afresh for another
 *   keys                 { key: meaning }, for the help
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

/** Reload everything shown. Forms and `writeButton` do so after their write. */
export function refresh() {
  refreshes.dispatchEvent(new Event("refresh"));
}

/** What a view is given: its URL's parts, and subscriptions that end when it is left. */
export class Page {
  #closing = new AbortController();
  #events;
  #root;
  followsRoute = false;

  constructor(parent = null) {
    // Fixed, since a form may be saved after the browser has gone elsewhere.
    this.view = parent?.view ?? currentRoute().view;
    this.project = parent ? parent.project : currentRoute().params.project;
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

  /** This view's URL with another record or other filters. */
  link(id, params = {}) {
    return link(this.view, id, { ...this.params, ...params });
  }

  setParams(params, { closesRecord = false } = {}) {
    const id = closesRecord && !views.get(this.view).whole ? null : this.id;
    if (!this.signal.aborted) go(this.link(id, params), { replace: true });
  }

  /** Show a record that was just saved to `project`, with no filter that could hide it. */
  open(id, project) {
    const url = link(this.view, id, { project: this.project && (project ?? this.project) });
    go(url, { replace: url === location.hash });
  }

  /** Stay on a record that is only shown for being first, as a write may move it down the list. */
  stayOn(id) {
    if (!this.#root.signal.aborted) go(this.link(id), { replace: true });
  }

  closeRecord() {
    this.stayOn(null);
  }

  /** A view that does not call this is drawn afresh whenever its URL changes. */
  onRoute(listener) {
    this.#root.followsRoute = true;
    this.#events.addEventListener("route", listener, { signal: this.signal });
  }

  onRefresh(listener) {
    refreshes.addEventListener("refresh", listener, { signal: this.signal });
  }

  /**
   * Call `listener({ mayBeErased })` when records of these kinds ("*" for any) change: one call at
   * a time, with a rest between, and none while the tab is hidden. It also hears of every
   * deletion, since what is shown may quote a record of any kind.
   */
  watch(kinds, listener) {
    let waiting = null;
    let busy = false;
    const flush = async () => {
      if (busy || !waiting || document.hidden || this.signal.aborted) return;
      const change = waiting;
      [waiting, busy] = [null, true];
      const start = performance.now();
      await listener(change);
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
      const erases = action === "deleted" || action === "reset";
      const watched = kinds === "*" || kinds.includes(kind);
      const elsewhere = this.project && project && project !== this.project && id !== this.id;
      if (!erases && (!watched || elsewhere)) return;
      waiting = { mayBeErased: erases || Boolean(waiting?.mayBeErased) };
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
