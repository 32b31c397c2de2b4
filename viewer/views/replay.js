import { api, unlessGone } from "../lib/api.js";
import { listRow, toolbar } from "../lib/browse.js";
import { fill, h } from "../lib/dom.js";
import { clock, number } from "../lib/format.js";
import { isShortcut, keyOf } from "../lib/keyboard.js";
import { pagedList } from "../lib/list.js";
import { button, copyButton, heading, notice } from "../lib/parts.js";
import { registerView } from "../lib/router.js";
import { withSession } from "../lib/sessions.js";
import { emptyState, failedState, loadingState } from "../lib/states.js";
import { STEP_GONE, stepBadge, stepContent } from "../lib/steps.js";

const PAGE = 100;
const FRAME_MS = 1600;
const SPEEDS = [0.5, 1, 2, 4];
// Safari refuses a page that rewrites its URL more than ten times a second.
const SCRUB_MS = 120;

registerView({
  name: "replay",
  title: "Replay",
  about: "Space plays, the arrow keys step, and E jumps to the next error.",
  under: "sessions",
  order: 30,
  whole: true,
  keys: {
    Space: "Play or pause",
    "← →": "Previous and next step",
    "Home End": "First and last step",
    e: "Next error",
  },
  render: (page) => withSession(page, "replay", (...session) => new Player(...session).elements),
});

/** The URL names the step that is shown by its id, since positions shift when one is forgotten. */
class Player {
  frame = null;
  // The position last asked for, which the frame may not have reached yet.
  position = 0;
  latest = 0;
  missing = h(".missing");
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
      toolbar([picker], [copyButton(() => location.href, "Copy link")]),
      this.missing,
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
    page.onRoute(() => {
      if (page.params.at === this.frame?.observation.id) return;
      fill(this.missing);
      this.followUrl();
    });
    page.watch(["observation"], () => this.isSeeking || this.followUrl());
    addEventListener("keydown", (event) => this.onKey(event), { signal: page.signal });
    page.signal.addEventListener("abort", () => this.pause());
    this.followUrl();
  }

  get isSeeking() {
    return Boolean(this.frame) && this.frame.position !== this.position;
  }

  get isAtEnd() {
    return !this.frame || this.position >= this.frame.total - 1;
  }

  seek(position) {
    const last = this.frame ? this.frame.total - 1 : 0;
    this.position = Math.min(Math.max(position, 0), last);
    fill(this.missing);
    this.load(() => this.stepAt(this.position));
  }

  stepAt(position) {
    return api.get("/replay/step", { sessionId: this.sessionId, position });
  }

  /** Links of the first release hold a position, counted from 1, as `step`. */
  followUrl() {
    const { at: id, step } = this.page.params;
    return this.load(async () => {
      if (!id) return this.stepAt(Math.max(parseInt(step) - 1, 0) || 0);
      const found = await unlessGone(api.get("/replay/step", { id }));
      if (!found) fill(this.missing, notice("warn", STEP_GONE));
      return found ?? this.stepAt(this.position);
    });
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
      if (!this.isSeeking) this.seek(this.position + 1);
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
    }[keyOf(event)];
    if (!action || pressesControl || !isShortcut(event)) return;
    event.preventDefault();
    action();
  }

  async load(fetchFrame) {
    const request = ++this.latest;
    try {
      const frame = await fetchFrame();
      if (request === this.latest && !this.page.signal.aborted) this.show(frame);
    } catch (error) {
      if (request !== this.latest) return;
      this.pause();
      this.frame = null;
      const empty = error.status === 404 && emptyState({ title: "This session has no steps" });
      fill(this.stage, empty || failedState(error, () => this.followUrl()));
    }
  }

  show(frame) {
    const { observation, position, total, errorPositions } = frame;
    if (observation.id !== this.frame?.observation.id) {
      const isMessage = observation.type === "conversation" && !frame.call;
      const title = isMessage
        ? observation.userPrompt
          ? "The user asked"
          : "The agent said"
        : observation.title;
      fill(
        this.stage,
        heading(title, [stepBadge(observation), clock(observation.timestamp)]),
        stepContent(frame),
      );
      this.stage.scrollTop = 0;
    }
    const hasMoved = position !== this.frame?.position;
    this.frame = frame;
    this.position = position;
    this.slider.max = total;
    if (!this.scrubbing) this.slider.value = position + 1;
    this.counter.textContent = `${number(position + 1)} / ${number(total)}`;
    this.errorButton.disabled = !errorPositions.length;
    const mark = (at) => h("span", { style: { left: `${(100 * at) / Math.max(total - 1, 1)}%` } });
    fill(this.marks, errorPositions.map(mark));
    if (hasMoved) this.markCurrent();
    const offset = hasMoved ? position - (position % PAGE) || null : this.page.params.offset;
    this.page.setParams({ at: observation.id, step: null, offset });
  }

  markCurrent() {
    for (const row of this.list.querySelectorAll(".row")) {
      const isCurrent = row.dataset.id === this.frame?.observation.id;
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
            href: page.link(sessionId, {
              at: step.id,
              offset: step.position - (step.position % PAGE) || null,
            }),
            "data-id": step.id,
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
