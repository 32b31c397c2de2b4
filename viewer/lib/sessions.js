// Naming a session, and choosing one.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { dateTime } from "./format.js";
import { live } from "./live.js";
import { go, link } from "./router.js";
import { emptyState, nothingCaptured } from "./states.js";

const IN_PICKER = 100;

/** `summary` is the summary record once there is one, and before that the client's own title. */
export function sessionTitle({ summary, firstPrompt }) {
  return (
    (typeof summary === "string" ? summary : summary?.title) || firstPrompt || "Untitled session"
  );
}

/** A view of the session in the URL, or else the newest: `render(page, id, picker)`. */
export function withSession(page, view, render) {
  const id = page.id;
  const picker = h("select.session-picker", { "aria-label": "Session" });
  picker.addEventListener("change", () => go(link(view, picker.value)));

  async function load() {
    const { sessions } = await api.get("/sessions", { project: page.project, limit: IN_PICKER });
    if (id && !sessions.some((session) => session.id === id)) {
      sessions.push((await api.get("/record", { id })).record);
    }
    if (!id) return sessions[0]?.id ?? null;
    const label = (session) =>
      `${dateTime(session.startedAt)} · ${sessionTitle(session).slice(0, 80)}`;
    const options = sessions.map((session) => h("option", { value: session.id }, label(session)));
    if (document.activeElement !== picker) fill(picker, options).value = id;
    return id;
  }

  function show(sessionId, part) {
    if (id) return render(part, id, picker);
    // The URL must keep leading to this session once a newer one begins.
    if (sessionId) go(page.link(sessionId), { replace: true });
    return emptyState(nothingCaptured());
  }

  const element = live(page, { load, render: show, watch: ["session"] });
  element.classList.add("fills");
  return element;
}
