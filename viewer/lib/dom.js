// Elements are only ever built here, from text nodes, so stored text cannot become markup.

const PROPERTIES = new Set(["value", "checked", "selected"]);

/**
 * h("a.row.active", { href, onclick }, "text", [more, children]). The attributes are optional;
 * null, undefined, false and "" children are skipped.
 */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, rest);
}

/** Replace an element's children, under the same rules as h(). */
export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown);
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  fill(element, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyles(element, value);
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return element;
}

// The page's policy refuses style attributes, but not this.
function setStyles(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
}

/** Whether redrawing this element would take away a selection or unsaved text. */
export function isInUse(element) {
  const selection = getSelection();
  return (
    (!selection.isCollapsed && element.contains(selection.anchorNode)) ||
    Boolean(element.querySelector("[data-unsaved], :is(input, textarea):focus"))
  );
}

/** Redraw an element, keeping its focus and its open and closed sections. */
export function redraw(element, ...children) {
  const focusable = () => [...element.querySelectorAll("a, button, select, summary")];
  const sections = () => [...element.querySelectorAll("details")];
  const nameOf = (section) => section.id || section.firstElementChild.textContent;
  const focused = focusable().indexOf(document.activeElement);
  const wasOpen = new Map(sections().map((section) => [nameOf(section), section.open]));
  fill(element, children);
  for (const section of sections()) section.open = wasOpen.get(nameOf(section)) ?? section.open;
  focusable()[focused]?.focus({ preventScroll: true });
}
