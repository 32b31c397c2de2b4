import { fill, h, isInUse, redraw } from "./dom.js";
import { button } from "./parts.js";
import { failedState, loadingState } from "./states.js";

/**
 * An element that shows `render(await load(), part)`, with its loading and failed states. `part`
 * is a page that lasts as long as that drawing.
 *
 * It reloads when records of the `watch` kinds change, and every `every` milliseconds, without
 * blanking. The new drawing waits while text is selected or edited, or `waits(shownData)` is true,
 * unless something may have been forgotten.
 */
export function live(page, { load, render, watch = [], every, waits = () => false }) {
  const alert = h(".live-alert");
  const content = h(".live-content", loadingState());
  let shown = null;
  let drawing = null;
  let latest = 0;
  let isAwaited = false;

  async function reload({ inBackground = false, mayBeErased = false } = {}) {
    // A change must not turn a reload that the user asked for, and still waits on, into a quiet one.
    const quietly = inBackground && !isAwaited;
    isAwaited = !quietly;
    const request = ++latest;
    const isCurrent = () => request === latest && !page.signal.aborted;
    try {
      const data = await load();
      if (!isCurrent()) return;
      const fingerprint = JSON.stringify(data);
      fill(alert);
      if (fingerprint === shown) return;
      if (quietly && shown && !mayBeErased && (isInUse(content) || waits(JSON.parse(shown)))) {
        fill(alert, button("Changed. Show", reload, { tone: "pill" }));
        return;
      }
      drawing?.close();
      drawing = page.part();
      redraw(content, render(data, drawing));
      shown = fingerprint;
    } catch (error) {
      if (!isCurrent()) return;
      if (quietly && shown && error.status !== 404) {
        fill(alert, button("Not up to date. Retry", reload, { tone: "pill bad" }));
        return;
      }
      shown = null;
      drawing?.close();
      fill(alert);
      fill(content, failedState(error, reload));
    } finally {
      if (isCurrent()) isAwaited = false;
    }
  }

  page.onRefresh(reload);
  page.watch(watch, (change) => reload({ inBackground: true, ...change }));
  if (every) page.every(every, () => reload({ inBackground: true }));
  reload();
  return Object.assign(h(".live", alert, content), { reload });
}
