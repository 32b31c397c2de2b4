import { api } from "../lib/api.js";
import { listRow, toolbar } from "../lib/browse.js";
import { fill, h } from "../lib/dom.js";
import { clock, day, number } from "../lib/format.js";
import { isShortcut } from "../lib/keyboard.js";
import { pagedList } from "../lib/list.js";
import { button, heading } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";
import { withSession } from "../lib/sessions.js";
import { emptyState, failedState, loadingState } from "../lib/states.js";
import { stepBadge, stepContent } from "../lib/steps.js";

const PAGE = 100;
const FRAME_MS = 1600;
const SPEEDS = [0.5, 1, 2, 4];
// Safari refuses a page that rewrites its URL more than ten times a second.
const SCRUB_MS = 120;

registerView({
  name: "replay",
  title: "Replay",
  about: "Space plays, the arrow keys step, and E jumps to the next error.",
  group: "History",
  order: 30,
  whole: true,
  render: (page) => withSession(page, "replay", (...session) => new Player(...session).elements),
});

/** The URL says which step is shown; every control only changes that. */
class Player {
  frame = null;
  asked = null;
  timer = null;
  scrubbing = null;
  stage = h("article.detail.stage", loadingState());
  marks = h(".marks", { "aria-hidden": true });
  counter = h("span.counter");
  slider = h("input", {
    type: "range",
    min: 1,
    value: 1,
    "aria-label": "Step",
    oninput: () => this.scrub(),
  });
  playButton = button("Play", () => this.togglePlaying(), { tone: "primary play" });
  errorButton = button("Next error", () => this.seekError());
  speed = h(
    "select",
    { "aria-label": "Speed" },
    SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)),
  );

  constructor(page, sessionId, picker) {
    this.page = page;
    this.sessionId = sessionId;
    this.list = this.stepList();
    this.elements = [
      toolbar([picker], [h("a.button", { href: link("timeline", sessionId) }, "Timeline")]),
      h(
        ".toolbar.transport",
        this.playButton,
        button("←", () => this.step(-1), { "aria-label": "Previous step" }),
        button("→", () => this.step(1), { "aria-label": "Next step" }),
        h(".scrubber", this.slider, this.marks),
        this.counter,
        this.errorButton,
        this.speed,
      ),
      h(".panes.replay", this.list, this.stage),
    ];
    page.onRoute(() => this.position !== this.asked && this.load());
    page.watch(["observation"], () => this.load());
    addEventListener("keydown", (event) => this.onKey(event), { signal: page.signal });
    page.signal.addEventListener("abort", () => this.pause());
    this.seek(this.position);
  }

  get position() {
    return Math.max((parseInt(this.page.params.step) || 1) - 1, 0);
  }

  get isAtEnd() {
    return !this.frame || this.position >= this.frame.total - 1;
  }

  paramsFor(position) {
    return { step: position + 1, offset: position - (position % PAGE) || null };
  }

  seek(position) {
    const last = this.frame ? this.frame.total - 1 : Infinity;
    this.page.setParams(this.paramsFor(Math.min(Math.max(position, 0), last)));
  }

  step(direction) {
    this.pause();
    this.seek(this.position + direction);
  }

  seekError() {
    const errors = this.frame?.errorPositions ?? [];
    this.pause();
    this.seek(errors.find((at) => at > this.position) ?? errors[0] ?? this.position);
  }

  scrub() {
    this.pause();
    this.scrubbing ??= setTimeout(() => {
      this.scrubbing = null;
      this.seek(this.slider.value - 1);
    }, SCRUB_MS);
  }

  togglePlaying() {
    if (this.timer) return this.pause();
    if (this.isAtEnd) this.seek(0);
    const wait = () => (this.timer = setTimeout(advance, FRAME_MS / this.speed.value));
    const advance = () => {
      // A slow server slows the replay down, and never makes it skip.
      if (this.frame?.position === this.position) this.seek(this.position + 1);
      if (this.isAtEnd) this.pause();
      else wait();
    };
    this.playButton.textContent = "Pause";
    wait();
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }

  onKey(event) {
    const pressesControl = event.key === " " && event.target.closest("button, summary");
    const action = {
      " ": () => this.togglePlaying(),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      Home: () => this.step(-Infinity),
      End: () => this.frame && this.step(Infinity),
      e: () => this.seekError(),
    }[event.key];
    if (!action || pressesControl || !isShortcut(event)) return;
    event.preventDefault();
    action();
  }

  async load() {
    const position = (this.asked = this.position);
    try {
      const frame = await api.get("/replay/step", { sessionId: this.sessionId, position });
      if (position === this.asked && !this.page.signal.aborted) this.show(frame);
    } catch (error) {
      if (position !== this.asked) return;
      this.pause();
      this.frame = null;
      const empty =
        error.status === 404 && emptyState({ title: "This session has no observations" });
      fill(this.stage, empty || failedState(error, () => this.load()));
    }
  }

  show(frame) {
    const { observation, position, total, errorPositions } = frame;
    if (observation.id !== this.frame?.observation.id) {
      const when = `${day(observation.timestamp)}, ${clock(observation.timestamp)}`;
      const isMessage = observation.type === "conversation" && !frame.call;
      const title = isMessage
        ? observation.userPrompt
          ? "The user asked"
          : "The agent said"
        : observation.title;
      fill(this.stage, heading(title, [stepBadge(observation), when]), stepContent(frame));
      this.stage.scrollTop = 0;
    }
    const hasMoved = position !== this.frame?.position;
    this.frame = frame;
    this.slider.max = total;
    if (!this.scrubbing) this.slider.value = position + 1;
    this.counter.textContent = `${number(position + 1)} / ${number(total)}`;
    this.errorButton.disabled = !errorPositions.length;
    const mark = (at) => h("span", { style: { left: `${(100 * at) / Math.max(total - 1, 1)}%` } });
    fill(this.marks, errorPositions.map(mark));
    if (hasMoved) this.markCurrent();
    if (position !== this.position) this.seek(position);
  }

  markCurrent() {
    for (const row of this.list.querySelectorAll(".row")) {
      const isCurrent = Number(row.dataset.position) === this.position;
      row.setAttribute("aria-current", isCurrent);
      if (isCurrent) row.scrollIntoView({ block: "nearest" });
    }
  }

  stepList() {
    const { page, sessionId } = this;
    return pagedList(page, {
      size: PAGE,
      watch: ["observation"],
      async load({ limit, offset }) {
        const fields = { sessionId, limit, offset, format: "compact", includeArchived: true };
        const { observations, total } = await api.get("/observations", fields);
        return {
          items: observations.map((step, at) => ({ ...step, position: offset + at })),
          total,
        };
      },
      draw: (step) =>
        listRow(
          { title: step.title, aside: clock(step.timestamp) },
          {
            href: page.link(sessionId, this.paramsFor(step.position)),
            "data-position": step.position,
            "data-type": step.type,
          },
        ),
      onDraw: () =>
        this.list.querySelector("[aria-current=true]") ||
        requestAnimationFrame(() => this.markCurrent()),
      empty: { title: "No steps" },
    });
  }
}
