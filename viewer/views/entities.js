import { api } from "../lib/api.js";
import { fill, h, svg } from "../lib/dom.js";
import { searchBox } from "../lib/filters.js";
import { ago, count, day } from "../lib/format.js";
import { live } from "../lib/live.js";
import { kindName } from "../lib/names.js";
import { panZoom } from "../lib/pan-zoom.js";
import { badge, bullets, heading, section } from "../lib/parts.js";
import { link, registerView } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { recordLink } from "../lib/titles.js";

const MOST_DRAWN = 25;
const MOST_LISTED = 500;
const ROW_HEIGHT = 44;
const HALF_WIDTHS = { wide: 200, narrow: 70 };
const LONGEST_LABEL = 24;
const MENTIONED_WITH = "mentioned with";

registerView({
  name: "entities",
  title: "Entities",
  about: "The files, symbols, packages and topics that memories and facts name.",
  under: "memories",
  order: 50,
  whole: true,
  kinds: ["entity"],
  locate: (entity) => [entity.name],
  render(page) {
    const { id: entity, project } = page;
    async function load() {
      const [graph, brief] = await Promise.all([
        api.get("/graph/entities", { entity, project, limit: MOST_LISTED }),
        entity && api.get("/brief", { entity, project }),
      ]);
      return { graph, brief };
    }
    function render({ graph, brief }, drawn) {
      if (!graph.total && !brief) {
        return emptyState({
          title: "No entities yet",
          hint: "They come from facts, and from memories that name a file, a symbol, a package or a [[topic]].",
        });
      }
      const panel = brief ? briefPanel(brief, graph) : overviewPanel(drawn, graph);
      return h(".graph", entityMap(drawn, graph, brief?.entity), h("aside.folder.brief", panel));
    }
    const watch = [
      "memory",
      "fact",
      "entity",
      "entity_link",
      "event",
      "extraction",
      "semantic",
      "procedural",
      "insight",
    ];
    const element = live(page, { load, render, watch, waits: ({ graph }) => graph.total > 0 });
    element.classList.add("fills");
    return element;
  },
});

const entityLink = ({ name }) => h("a", { href: link("entities", name) }, name);

function entityMap(page, graph, centre) {
  const { total } = graph;
  const nodes = graph.nodes.slice(0, MOST_DRAWN);
  const isDrawn = (id) => nodes.some((node) => node.id === id);
  const edges = graph.edges.filter(({ source, target }) => isDrawn(source) && isDrawn(target));
  const places = centre ? aroundFirst(nodes) : onEllipse(linkedTogether(nodes, edges));
  const layer = svg(
    "g",
    edges.map((edge) => drawEdge(edge, places, Boolean(centre))),
    nodes.map((node) => drawNode(node, places.get(node.id))),
  );
  const label = "Entities. Arrow keys pan; + and - zoom.";
  const canvas = svg("svg", { tabindex: 0, "aria-label": label }, layer);
  return h(
    ".map",
    canvas,
    h(
      "nav.trail",
      h("a", { href: link("entities"), class: centre && "closes" }, "All"),
      centre && entityLink(centre),
    ),
    h(
      ".legend",
      h("span.legend-branch", "stated relation"),
      h("span.legend-shared", MENTIONED_WITH),
      total > nodes.length && h("span", `${count(total - nodes.length, "other")} only in the list`),
    ),
    panZoom(page, canvas, layer),
  );
}

/** The nodes in depth-first order, so that linked ones sit side by side. */
function linkedTogether(nodes, edges) {
  const ordered = new Set();
  const visit = (id) => {
    if (ordered.has(id)) return;
    ordered.add(id);
    for (const { source, target } of edges) {
      if (source === id) visit(target);
      if (target === id) visit(source);
    }
  };
  nodes.forEach((node) => visit(node.id));
  return [...ordered];
}

function aroundFirst([first, ...rest]) {
  const places = onEllipse(rest.map((node) => node.id));
  return first ? places.set(first.id, { x: 0, y: 0 }) : places;
}

/** Down the right side and up the left, a row each, so that no two labels can meet. */
function onEllipse(ids) {
  const rows = Math.ceil(ids.length / 2);
  const rowHeight = Math.max(ROW_HEIGHT, 300 / rows);
  const halfWidth = HALF_WIDTHS[matchMedia("(max-width: 719px)").matches ? "narrow" : "wide"];
  const place = (at) => {
    const side = at < rows ? 1 : -1;
    const height = side * ((at % rows) - (rows - 1) / 2);
    const x = side * halfWidth * Math.sqrt(1 - (height / (rows / 2 + 0.5)) ** 2);
    return { x, y: height * rowHeight };
  };
  return new Map(ids.map((id, at) => [id, place(at)]));
}

function drawEdge({ source, target, type }, places, hasCentre) {
  const [from, to] = [places.get(source), places.get(target)];
  const isSpoke = !from.x || !to.x;
  const pull = isSpoke ? 0.5 : 0.25;
  const bend = { x: (from.x + to.x) * pull, y: (from.y + to.y) * pull };
  const isStated = type !== MENTIONED_WITH;
  return [
    svg(
      isStated ? "path.branch" : "path.shared",
      { d: `M${from.x} ${from.y}Q${bend.x} ${bend.y} ${to.x} ${to.y}` },
      svg("title", `${source} ${type} ${target}`),
    ),
    isStated && hasCentre && isSpoke && svg("text.relation", bend, clipped(type)),
  ];
}

function drawNode({ name, type, records }, { x, y }) {
  const radius = Math.min(4 + 2 * Math.sqrt(records), 13);
  const label = x
    ? { x: Math.sign(x) * (radius + 6), y: 4, "text-anchor": x > 0 ? "start" : "end" }
    : { y: radius + 18, "text-anchor": "middle" };
  return svg(
    "a.node",
    { href: link("entities", name), class: !x && "centre", transform: `translate(${x} ${y})` },
    svg("title", `${name}: ${type}, ${count(records, "record")}`),
    svg("circle", { r: radius }),
    svg("text", label, clipped(type === "file" ? name.split(/[\\/]/).pop() : name)),
  );
}

function clipped(text) {
  return text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;
}

function overviewPanel(page, { nodes, total }) {
  const list = h("div");
  const line = (node) => [entityLink(node), h("span.muted", ` ${node.type}, ${node.records}`)];
  function show() {
    const wanted = page.params.q?.trim() ?? "";
    const fits = ({ name }) => name.toLowerCase().includes(wanted.toLowerCase());
    fill(
      list,
      bullets(nodes.filter(fits).map(line)) || h("p.muted", "None in this list matches."),
      total > nodes.length &&
        h(
          "p.muted",
          `The list ends at ${nodes.length}. `,
          wanted && ["Look up ", entityLink({ name: wanted })],
        ),
    );
  }
  page.onRoute(show);
  show();
  return [
    heading("Most mentioned", [count(total, "entity")]),
    searchBox(page, "Find an entity"),
    list,
  ];
}

function briefPanel({ entity, facts, history, backlinks, totalBacklinks, edits }, graph) {
  const fact = ({ id, subject, predicate, object, validFrom, validTo }) => [
    recordLink(id, `${subject} ${predicate} ${object}`),
    h("span.muted", validTo ? ` ${day(validFrom)} to ${day(validTo)}` : ` since ${day(validFrom)}`),
  ];
  const backlink = ({ id, kind, text }) => [text, " ", recordLink(id, kindName(kind))];
  const edit = ({ id, title, timestamp }) => [recordLink(id, title), " ", ago(timestamp)];
  return [
    heading(entity.name, [badge(entity.type), count(totalBacklinks, "mention")]),
    section("Facts", bullets(facts.map(fact))),
    section("At other times", bullets(history.map(fact))),
    section(
      "Mentioned in",
      bullets(backlinks.map(backlink)),
      totalBacklinks > backlinks.length &&
        h(
          "a",
          { href: link("memories", null, { q: entity.name }) },
          `${totalBacklinks - backlinks.length} more: search for them`,
        ),
    ),
    section("Linked to", bullets(graph.nodes.slice(1).map(entityLink))),
    section("Latest edits", bullets(edits.map(edit))),
  ];
}
