import { h } from "./dom.js";
import { button } from "./parts.js";

const [SMALLEST, LARGEST] = [0.25, 3];
// Fitting stops here: text any smaller cannot be read, and the rest is a drag away.
const SMALLEST_FIT = 0.7;
const DRAG_THRESHOLD = 4;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Let `layer`, inside the `canvas` SVG, be dragged, pinched and zoomed. Returns its buttons. */
export function panZoom(page, canvas, layer) {
  const view = { x: 0, y: 0, scale: 1 };
  const pointers = new Map();
  let travelled = 0;
  let isAdjusted = false;

  const draw = () =>
    layer.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);

  function move(x, y) {
    Object.assign(view, { x: view.x + x, y: view.y + y });
    isAdjusted = true;
    draw();
  }

  function zoom(factor, clientX, clientY) {
    const box = canvas.getBoundingClientRect();
    const x = clientX === undefined ? box.width / 2 : clientX - box.left;
    const y = clientY === undefined ? box.height / 2 : clientY - box.top;
    const change = Math.min(Math.max(view.scale * factor, SMALLEST), LARGEST) / view.scale;
    view.scale *= change;
    move((x - view.x) * (1 - change), (y - view.y) * (1 - change));
  }

  function fit() {
    const { width, height } = canvas.getBoundingClientRect();
    const box = layer.getBBox();
    const fitting = Math.min((width - 40) / box.width, (height - 70) / box.height, 1.15);
    view.scale = Math.max(fitting, SMALLEST_FIT);
    view.x = width / 2 - (box.x + box.width / 2) * view.scale;
    view.y = height / 2 - (box.y + box.height / 2) * view.scale;
    isAdjusted = false;
    draw();
  }

  function drag(event) {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    pointers.set(event.pointerId, event);
    travelled += apart(event, last);
    if (other) zoom(apart(event, other) / apart(last, other), other.clientX, other.clientY);
    else if (travelled > DRAG_THRESHOLD)
      move(event.clientX - last.clientX, event.clientY - last.clientY);
  }

  const listen = (target, name, listener) =>
    target.addEventListener(name, listener, { signal: page.signal, passive: false });
  listen(canvas, "pointerdown", (event) => {
    travelled = 0;
    if (event.button === 0) pointers.set(event.pointerId, event);
  });
  listen(window, "pointermove", drag);
  listen(window, "pointerup", (event) => pointers.delete(event.pointerId));
  listen(window, "pointercancel", (event) => pointers.delete(event.pointerId));
  listen(canvas, "dragstart", (event) => event.preventDefault());
  listen(
    canvas,
    "click",
    (event) => event.detail && travelled > DRAG_THRESHOLD && event.preventDefault(),
  );
  listen(canvas, "wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 500), event.clientX, event.clientY);
  });
  listen(canvas, "keydown", (event) => {
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(factor || ARROWS[event.key])) return;
    event.preventDefault();
    if (factor) zoom(factor);
    else move(...ARROWS[event.key].map((direction) => direction * 40));
  });
  const resizes = new ResizeObserver(() => isAdjusted || fit());
  resizes.observe(canvas);
  page.signal.addEventListener("abort", () => resizes.disconnect());

  return h(
    ".buttons.zoom",
    button("−", () => zoom(0.8), { "aria-label": "Zoom out" }),
    button("+", () => zoom(1.25), { "aria-label": "Zoom in" }),
    button("Fit", fit),
  );
}
