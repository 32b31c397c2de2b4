import { api } from "../lib/api.js";
import { listRow } from "../lib/browse.js";
import { fill, h, svg } from "../lib/dom.js";
import { drawFolders, nameWithin } from "../lib/folder-map.js";
import { ago, capitalized, count } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { live } from "../lib/live.js";
import { kindName } from "../lib/names.js";
import { panZoom } from "../lib/pan-zoom.js";
import { badge, chips, disclosure, heading } from "../lib/parts.js";
import { oneProject } from "../lib/projects.js";
import { link, registerView } from "../lib/router.js";
import { emptyState, nothingCaptured } from "../lib/states.js";
import { stepBadge } from "../lib/steps.js";

registerView({
  name: "graph",
  title: "Files",
  about: "Where the work happened. Choose a folder to go into it.",
  group: "happened",
  order: 20,
  icon: "M2 4h4l1.5 1.5H14V13H2z",
  whole: true,
  render: (page) => folderView(page, page.id ?? ""),
});

function folderView(page, path) {
  async function load() {
    const project = await oneProject(page);
    return { project, ...(await api.get("/folders", { project, path })) };
  }
  function render(graph, drawn) {
    if (!graph.total) return emptyState(nothingCaptured("No files touched yet"));
    // `of` keeps to the project that is drawn, without making it the filter of every view.
    const of = !page.project && graph.project;
    const urlOf = (folder, file) => link("graph", folder, { of, file });
    return h(".graph", folderMap(drawn, graph, urlOf), sidePanel(drawn, graph, path, urlOf));
  }
  // Folders trade places as their counts change, so a new drawing waits to be asked for.
  const waits = (graph) => graph.total > 0;
  const element = live(page, { load, render, watch: ["observation", "memory"], waits });
  element.classList.add("fills");
  return element;
}

function folderMap(page, graph, urlOf) {
  const layer = svg("g", drawFolders(graph, urlOf));
  const canvas = svg(
    "svg",
    { tabindex: 0, "aria-label": "Folders. Arrow keys pan; + and - zoom." },
    layer,
  );
  const crumb = (path, at) =>
    h("a", { href: urlOf(path) }, nameWithin(path, graph.trail[at - 1]) || graph.project);
  const hidden =
    graph.nodes[0].folders -
    graph.nodes.filter((node) => node.parent === graph.nodes[0].path).length;
  return h(
    ".map",
    canvas,
    h("nav.trail", { "aria-label": "Folder" }, graph.trail.map(crumb)),
    h(
      ".legend",
      h("span.legend-branch", "contains"),
      h("span.legend-shared", "shares concepts"),
      hidden > 0 && h("span", `${count(hidden, "quieter folder")} only in the list`),
    ),
    panZoom(page, canvas, layer),
  );
}

function sidePanel(page, graph, path, urlOf) {
  const panel = h("aside.folder");
  let open = null;
  function show() {
    const { file } = page.params;
    if (open && open.file === file) return;
    open?.part.close();
    open = { file, part: page.part() };
    fill(panel, (file ? fileRecords : folderContents)(open.part, graph, path, urlOf));
  }
  page.onRoute(show);
  show();
  return panel;
}

function folderContents(page, graph, path, urlOf) {
  const [{ files, mentions }] = graph.nodes;
  const named = (folder) =>
    h("a", { href: urlOf(folder) }, nameWithin(folder, "") || graph.project);
  const pair = ({ source, target, concepts }) =>
    h(".pair", h("p", named(source), " and ", named(target)), chips(concepts));
  const draw = (item) =>
    listRow(
      {
        title: [nameWithin(item.path, path), item.isFolder && item.path !== "/" && "/"],
        aside: item.isFolder ? count(item.files, "file") : count(item.mentions, "record"),
      },
      {
        href: item.isFolder ? urlOf(item.path) : urlOf(path, item.path),
        class: !item.isFolder && "file",
      },
    );
  async function load(query) {
    const { project } = graph;
    const { contents, total } = query.offset
      ? await api.get("/folders", { ...query, project, path })
      : graph;
    return {
      items: contents.map((item) => ({ ...item, id: `${item.isFolder}${item.path}` })),
      total,
    };
  }
  return [
    heading(nameWithin(path, "") || graph.project, [
      count(files, "file"),
      count(mentions, "mention"),
    ]),
    graph.links.length > 0 && disclosure("Shared concepts", graph.links.map(pair)),
    pagedList(page, { load, draw }),
  ];
}

function fileRecords(page, { project }, path, urlOf) {
  const { file } = page.params;
  return [
    heading(nameWithin(file, path), [h("a.closes", { href: urlOf(path) }, "← Back to the folder")]),
    pagedList(page, {
      watch: ["observation", "memory"],
      async load(query) {
        const { records, total } = await api.get("/folders/records", { ...query, project, file });
        return { items: records, total };
      },
      draw: (record) =>
        listRow(
          {
            title: record.title || capitalized(kindName(record.kind)),
            text: record.sessionTitle && `In: ${record.sessionTitle}`,
            meta: [
              record.kind === "observation"
                ? stepBadge(record)
                : badge(kindName(record.kind), "accent"),
              ago(record.timestamp),
            ],
          },
          { href: link("record", record.id) },
        ),
      empty: { title: "No record names this file" },
    }),
  ];
}
