// Draws a reply of GET /folders: the folder in the middle, and its subfolders to both sides.
// Every folder has a row to itself, so labels cannot overlap whatever the project's shape.

import { svg } from "./dom.js";
import { count } from "./format.js";

const ROW = 28;
const COLUMNS = { wide: [170, 260], narrow: [120, 180] };
const LONGEST_LABEL = 22;

/** A folder's name as seen from the folder above it. */
export function nameWithin(path, parent) {
  if (path === "/") return "outside the project";
  return parent && path.startsWith(parent) ? path.slice(parent.length).replace(/^[/\\]/, "") : path;
}

export function drawFolders({ project, nodes, elsewhere, links, trail }, urlOf) {
  const places = arrange(nodes, elsewhere);
  const centre = places.get(nodes[0].path);
  centre.label = nameWithin(centre.path, trail.at(-2)) || project;
  const busiest = Math.max(...[...places.values()].map(({ mentions }) => mentions), 1);
  const branches = nodes
    .slice(1)
    .map(({ path, parent }) => branch(places.get(parent), places.get(path)));
  const shared = links.map((each) =>
    conceptLink(places.get(each.source), places.get(each.target), each),
  );

  function emphasize(path) {
    links.forEach(({ source, target }, at) =>
      shared[at].classList.toggle("lit", path === source || path === target),
    );
  }

  const marks = [...places.values()].map((place) => {
    const radius = 3.5 + 8 * Math.sqrt(place.mentions / busiest);
    return svg(
      "a.node",
      {
        href: urlOf(place.path),
        class: place.role,
        onpointerenter: () => emphasize(place.path),
        onfocus: () => emphasize(place.path),
        onpointerleave: () => emphasize(null),
        onblur: () => emphasize(null),
      },
      svg(
        "title",
        `${place.path || project}: ${count(place.files, "file")}, ${count(place.mentions, "mention")}`,
      ),
      svg("circle", { cx: place.x, cy: place.y, r: radius }),
      label(place, radius),
    );
  });
  return [branches, shared, marks];
}

function arrange(nodes, elsewhere) {
  const [centre] = nodes;
  const under = (parent) => nodes.filter((node) => node.parent === parent.path);
  const places = new Map([[centre.path, { ...centre, x: 0, y: 0, side: 0, role: "centre" }]]);
  const isNarrow = matchMedia("(max-width: 719px)").matches;
  const [innerX, outerX] = COLUMNS[isNarrow ? "narrow" : "wide"];
  const sides = (isNarrow ? [1] : [1, -1]).map((side) => ({ side, rows: 0, members: [] }));
  for (const child of under(centre)) {
    const half = sides.reduce((emptier, each) => (each.rows < emptier.rows ? each : emptier));
    const outer = under(child);
    const rows = Math.max(outer.length, 1);
    const add = (node, x, row, role) =>
      half.members.push({
        ...node,
        x: half.side * x,
        y: row * ROW,
        side: half.side,
        role,
        label: nameWithin(node.path, node.parent),
      });
    add(child, innerX, half.rows + (rows - 1) / 2, outer.length ? "fork" : "leaf");
    outer.forEach((node, at) => add(node, outerX, half.rows + at, "leaf"));
    half.rows += rows + 0.5;
  }
  for (const { rows, members } of sides) {
    for (const member of members)
      places.set(member.path, { ...member, y: member.y - ((rows - 1.5) * ROW) / 2 });
  }
  const bottom = Math.max(...[...places.values()].map(({ y }) => y)) + 2.5 * ROW;
  elsewhere.forEach((node, at) => {
    const x = (at - (elsewhere.length - 1) / 2) * 170;
    places.set(node.path, {
      ...node,
      x,
      y: bottom,
      side: 0,
      role: "elsewhere",
      label: node.path || "top folder",
    });
  });
  return places;
}

function label({ x, y, side, role, label: name }, radius) {
  const text = shortened(name);
  if (role === "leaf") {
    return svg(
      "text",
      { x: x + side * (radius + 6), y: y + 4, "text-anchor": side > 0 ? "start" : "end" },
      text,
    );
  }
  // A fork's branches leave to the side, so its name goes above it, on the inner side.
  if (role === "fork") {
    return svg(
      "text",
      { x: x + side * 10, y: y - radius - 5, "text-anchor": side > 0 ? "end" : "start" },
      text,
    );
  }
  return svg("text", { x, y: y + radius + 16, "text-anchor": "middle" }, text);
}

function shortened(name) {
  const brief = name.length > LONGEST_LABEL ? name.replace(/\/.+\//, "/…/") : name;
  return brief.length > LONGEST_LABEL ? `${brief.slice(0, LONGEST_LABEL - 1)}…` : brief;
}

function branch(from, to) {
  const middle = (from.x + to.x) / 2;
  return svg("path.branch", {
    d: `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`,
  });
}

function conceptLink(from, to, { concepts }) {
  const bend = {
    x: (from.x + to.x) * 0.3,
    y: (from.y + to.y) / 2 + (from.side === to.side ? 0 : 2 * ROW),
  };
  return svg(
    "path.shared",
    { d: `M${from.x} ${from.y}Q${bend.x} ${bend.y} ${to.x} ${to.y}` },
    svg("title", `Both concern ${concepts.join(", ")}`),
  );
}
