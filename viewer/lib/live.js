import { fill, h, isInUse, redraw } from "./dom.js";
import { button } from "./parts.js";
import { failedState, loadingState } from "./states.js";

/**
 * An element that shows `render(await load())`, with its loading and failed states, and stays
 * current: it reloads when records of the `watch` kinds change, and every `every` milliseconds.
 * It never blanks to do so, and waits while text in it is selected or being edited, or while
 * `waits(data)` says so of what it shows.
 */
export function live(page, { load, render, watch, every, waits = () => false }) {
  const alert = h(".live-alert");
  const content = h(".live-content", loadingState());
  let shown = null;
  let latest = 0;

  async function reload({ quietly = false } = {}) {
    const request = ++latest;
    const isCurrent = () => request === latest && !page.signal.aborted;
    try {
      const data = await load();
      if (!isCurrent()) return;
      const fingerprint = JSON.stringify(data);
      fill(alert);
      if (fingerprint === shown) return;
      if (quietly && shown && (isInUse(content) || waits(JSON.parse(shown)))) {
        fill(alert, button("Changed. Show", reload, { tone: "pill" }));
        return;
      }
      redraw(content, render(data));
      shown = fingerprint;
    } catch (error) {
      if (!isCurrent()) return;
      if (quietly && shown && error.status !== 404) {
        fill(alert, button("Not up to date. Retry", reload, { tone: "pill bad" }));
        return;
      }
      shown = null;
      fill(alert);
      fill(content, failedState(error, reload));
    }
  }

  page.onRefresh(reload);
  if (watch) page.watch(watch, () => reload({ quietly: true }));
  if (every) page.every(every, () => reload({ quietly: true }));
  reload();
  return Object.assign(h(".live", alert, content), { reload });
}
