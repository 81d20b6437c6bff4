// Builds the HTML page from the report that Html.cpp has embedded in it. The page has the findings,
// a table of which secret reached which buffer, the diagram of flows, and a picture of each
// buffer's taint. A report may come from anywhere, so its names and paths only ever become text,
// and never markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const report = data.report;
const excerpts = new Map(data.excerpts);
const MAX_NODES = 400;
const MAX_PIXELS = 512;
const OPEN_BUFFERS = 12;
// The table of secrets shows at most MAX_ROWS buffers and MAX_COLUMNS secrets. With more than
// MAX_WIDE_COLUMNS secrets, its cells show a symbol in place of a number of bytes.
const [MAX_ROWS, MAX_COLUMNS, MAX_WIDE_COLUMNS] = [200, 72, 10];

// Sets an element's attributes and appends its children. Nested lists are flattened, and false or
// empty children are skipped, so a caller can write `condition && child`.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const paragraph = (...children) => html("p", {}, children);

const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
const where = (frame) => (frame.line ? `${frame.file}:${frame.line}` : frame.file);
const briefly = (frame) => where(frame).split("/").pop();
const fails = (finding) => finding.kind !== "untracked" || report.strict;
const placeOf = (finding) => [finding.place, ...finding.stack].find((frame) => frame?.line);
const isMerged = report.processes.length > 1;
const ownerOf = (process) => (isMerged ? ` of ${report.processes[process].report}` : "");

// The colours of secrets

const [CLEAN, TAINTED, MIXED] = ["#d0d7de", "#d1242f", "#24292f"];
// Okabe and Ito's colours, which stay apart for the colour-blind, and a purple in place of their black.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#7b4fc9"];

const byName = new Intl.Collator("en", { numeric: true }).compare;
const secrets = [...new Set([
  ...[...report.allocations, ...report.parts].flatMap((buffer) => buffer.labels.map((label) => label.name)),
  ...report.findings.flatMap((found) => (report.labels > 0 ? [...found.sources, ...found.allowed ?? []] : [])),
])].sort(byName);
// Secrets beyond the palette get hues that are 137.5 degrees (the golden angle) apart, so that
// neighbours differ.
const colours = new Map(secrets.map((name, index) =>
  [name, PALETTE[index] ?? `hsl(${(index * 137.5) % 360} 60% ${index % 2 ? 45 : 62}%)`]));

// Sets a colour of an element. The page's content security policy forbids a style attribute, but
// allows a script to set the same property.
function coloured(element, property, colour) {
  if (colour) element.style[property] = colour;
  return element;
}
const legend = (colour, text) =>
  html("span", { class: "secret" }, colour && coloured(html("span", { class: "swatch" }), "background", colour), text);
const secret = (name) => legend(colours.get(name), `"${name}"`);

// Findings

const describeRange = ({ begin, end, buffer, part }) =>
  `bytes ${part === undefined ? `[${begin}, ${end})` : `${begin} to ${end}`} of ${buffer}`;

function excerpt(frame) {
  const lines = frame && excerpts.get(frame.file);
  if (!lines || !(frame.line in lines)) return null;
  const shown = [-2, -1, 0, 1, 2].map((step) => frame.line + step).filter((number) => number in lines);
  return html("pre", {}, shown.map((number) =>
    html(number === frame.line ? "mark" : "span", {}, `${String(number).padStart(5)}  ${lines[number]}\n`)));
}

const stack = (frames) =>
  html("ol", { class: "stack", start: 0 },
    frames.map((frame) => html("li", {}, `${frame.function} ${where(frame)}`)));

const route = ({ source, steps }, index) =>
  html("details", index === 0 ? { open: "" } : {},
    html("summary", {}, `Route from "${source}"`),
    html("ol", {}, steps.map((step, at) =>
      html("li", {}, step.text, at < steps.length - 1 && excerpt(step)))));

function finding(found, isSuppressed) {
  const { range, kernel } = found;
  const style = fails(found) && !isSuppressed ? "finding fails" : "finding";
  return html("article", { class: style, id: `finding-${found.node}` },
    html("h3", {}, `${found.kind}: ${found.message}`),
    excerpt(placeOf(found)),
    stack(found.stack),
    paragraph(counted(found.count, "time"),
      isMerged && `, in ${found.processes.map((index) => report.processes[index].report).join(", ")}`),
    found.sources.length > 0 && paragraph("May hold: ",
      report.labels > 0 ? found.sources.map(secret) : `"${found.sources.join('", "')}"`),
    found.allowed?.length > 0 && paragraph("Allowed there: ", found.allowed.map(secret)),
    range && paragraph(`First in ${describeRange(range)}`),
    kernel && paragraph(`First by thread (${kernel.thread}) of block (${kernel.block}) of kernel `,
      kernel.name, kernel.launch.length > 0 && ", launched at"),
    kernel && stack(kernel.launch),
    found.notes.map((note) => paragraph(note)),
    found.routes.map(route));
}

// Which secret reached which buffer

// Returns the rows of the table, one for each buffer. A row has a title, and a map from each
// secret's name to its cell: the `label` that counts its bytes there, and the finding (`found`), if
// any.
function reachedBuffers() {
  const rows = new Map();
  const cell = (title, name) => {
    if (!rows.has(title)) rows.set(title, { title, cells: new Map() });
    const { cells } = rows.get(title);
    if (!cells.has(name)) cells.set(name, {});
    return cells.get(name);
  };
  const titleOf = (index, process) => `allocation ${index}${ownerOf(process)}`;
  for (const { index, process, labels } of report.allocations)
    for (const label of labels) cell(titleOf(index, process), label.name).label = label;
  for (const { name, process, labels } of report.parts)
    for (const label of labels) cell(name + ownerOf(process), label.name).label = label;
  for (const found of report.labels > 0 ? report.findings.filter((each) => each.range) : []) {
    const { part, allocation, buffer } = found.range;
    const [process] = found.processes;
    const title = part === undefined && allocation !== undefined
      ? titleOf(allocation, process) : (part ?? buffer) + ownerOf(process);
    for (const name of found.sources) cell(title, name).found ??= found;
  }
  return [...rows.values()];
}

function reachTable() {
  const all = reachedBuffers();
  if (all.length === 0) return null;
  // If the table cannot show all buffers or secrets, it keeps those that have a finding.
  const choose = (list, most, isFound) =>
    [...list.filter(isFound), ...list.filter((each) => !isFound(each))].slice(0, most);
  const foundIn = (row) => [...row.cells].filter(([, { found }]) => found).map(([name]) => name);
  const rows = choose(all.sort((a, b) => byName(a.title, b.title)), MAX_ROWS, (row) => foundIn(row).length > 0);
  const inFindings = new Set(rows.flatMap(foundIn));
  const columns = choose(secrets, MAX_COLUMNS, (name) => inFindings.has(name)).sort(byName);
  const isNarrow = columns.length > MAX_WIDE_COLUMNS;

  const cell = (row, name) => {
    if (!row.cells.has(name)) return html("td", {});
    const { label, found } = row.cells.get(name);
    const bytes = label && `${label.summarised ? "≤ " : ""}${label.bytes.toLocaleString("en")}`;
    const facts = [bytes && `${bytes} bytes`, found?.kind].filter(Boolean).join(", ");
    const text = isNarrow || !bytes ? (found ? "!" : "•") : bytes;
    return coloured(
      html("td", { title: `"${name}" in ${row.title}: ${facts}`, ...found && { class: "found" } },
        found ? html("a", { href: `#finding-${found.node}` }, text) : text),
      "background", `color-mix(in srgb, ${colours.get(name)} 45%, transparent)`);
  };
  return [
    html("h2", {}, "Which secret reached which buffer"),
    paragraph("A cell counts the bytes that held the secret when the buffer was freed or returned, or at exit. ",
      "A red frame leads to a finding."),
    (rows.length < all.length || columns.length < secrets.length) &&
      paragraph(`Of ${counted(all.length, "buffer")} and ${counted(secrets.length, "secret")}, `,
        `${rows.length} and ${columns.length} are shown.`),
    html("div", { class: "reach" }, html("table", isNarrow ? { class: "narrow" } : {},
      html("thead", {}, html("tr", {}, html("td", {}), columns.map((name) => html("th", { scope: "col" }, secret(name))))),
      html("tbody", {}, rows.map((row) =>
        html("tr", {}, html("th", { scope: "row" }, row.title), columns.map((name) => cell(row, name))))))),
  ];
}

// The diagram of flows

// Returns the nodes and edges to draw. If the report has no diagram, this makes a simple one that
// leads from each finding's sources straight to the finding.
function flows() {
  if (report.flows.nodes.length > 0) return report.flows;
  const place = { file: "", line: 0 };
  const nodes = new Map();
  const edges = [];
  for (const found of report.findings)
    for (const name of found.sources) {
      const id = `source ${name}`;
      nodes.set(id, { id, kind: "source", name, place });
      nodes.set(found.node, { id: found.node, kind: "sink", name: found.kind, place });
      edges.push({ from: id, to: found.node, kind: "reached", place });
    }
  return { nodes: [...nodes.values()], edges };
}

// Returns, for each node that `starts` reach, its distance in edges from the nearest of them.
function distances(starts, edges, from, to) {
  const next = new Map();
  for (const edge of edges) next.get(edge[from])?.push(edge[to]) ?? next.set(edge[from], [edge[to]]);
  const found = new Map(starts.map((node) => [node.id, 0]));
  for (const [id, distance] of found)
    for (const other of next.get(id) ?? []) if (!found.has(other)) found.set(other, distance + 1);
  return found;
}

// Draws the diagram. A node's row is its distance from a source. If there are too many nodes, those
// nearest to a finding are kept.
function graph() {
  const { nodes, edges } = flows();
  if (nodes.length === 0) return paragraph("No flow of a secret was recorded.");
  const ofKind = (kind) => nodes.filter((node) => node.kind === kind);
  const depth = distances(ofKind("source"), edges, "from", "to");
  const toSink = distances(ofKind("sink"), edges, "to", "from");
  const rank = (node) => toSink.get(node.id) ?? nodes.length;
  const shown = [...nodes].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_NODES);

  const [width, height, stepX, stepY] = [250, 42, 275, 72];
  const rows = [...new Set(shown.map((node) => depth.get(node.id) ?? 0))].sort((a, b) => a - b);
  const corners = new Map();
  const above = new Map();
  let columns = 0;
  for (const [row, distance] of rows.entries()) {
    // Each node goes below the one that leads to it, if there is room.
    const wanted = (node) => above.get(node.id) ?? 0;
    const own = shown.filter((node) => (depth.get(node.id) ?? 0) === distance);
    let column = -1;
    for (const node of own.sort((a, b) => wanted(a) - wanted(b))) {
      column = Math.max(column + 1, wanted(node));
      corners.set(node.id, { column, x: 2 + stepX * column, y: 2 + stepY * row });
    }
    columns = Math.max(columns, column + 1);
    for (const { from, to } of edges)
      if (corners.has(from) && !above.has(to)) above.set(to, corners.get(from).column);
  }

  const arrow = (edge) => {
    const [a, b] = [corners.get(edge.from), corners.get(edge.to)];
    if (!a || !b) return null;
    const [middle, side] = [width / 2, 22];
    const d = b.y > a.y
      ? `M${a.x + middle},${a.y + height} C${a.x + middle},${b.y} ` +
        `${b.x + middle},${a.y + height} ${b.x + middle},${b.y}`
      : `M${a.x + width},${a.y + 14} C${a.x + width + side},${a.y + 14} ` +
        `${b.x + width + side},${b.y + 28} ${b.x + width},${b.y + 28}`;
    return svg("path", { d, "marker-end": "url(#head)" },
      svg("title", {}, `${edge.kind} ${where(edge.place)}`));
  };
  const findings = new Map([...report.findings, ...report.suppressed].map((f) => [f.node, f]));
  const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
  const box = (node) => {
    const { x, y } = corners.get(node.id);
    const found = findings.get(node.id);
    const place = (found && placeOf(found)) ?? node.place;
    const owner = node.rank === undefined || found ? "" : `rank ${node.rank}: `;
    const style = ["source", "kernel", "sink"].includes(node.kind) ? node.kind : "buffer";
    return svg("a", found ? { class: style, href: `#finding-${found.node}` } : { class: style },
      svg("title", {}, `${node.name} ${where(place)}`),
      coloured(svg("rect", { x, y, width, height, rx: node.kind === "kernel" ? 14 : 3 }),
        "stroke", node.kind === "source" && report.labels > 0 && (colours.get(node.name) ?? "gray")),
      svg("text", { x: x + 10, y: y + 18 }, cut(node.name.replace("(anonymous namespace)::", ""), 29)),
      svg("text", { x: x + 10, y: y + 34 }, cut(`${owner}${node.kind} ${briefly(place)}`, 34)));
  };
  const head = svg("marker", { id: "head", markerWidth: 8, markerHeight: 8, refX: 8, refY: 4, orient: "auto" },
    svg("path", { d: "M0,0 L8,4 L0,8 z" }));
  return [
    paragraph("The graph is of whole buffers, so it can show a way that no secret byte took."),
    !report.flows.complete && paragraph("The program had more flows than are kept: some are missing."),
    shown.length < nodes.length &&
      paragraph(`Of ${counted(nodes.length, "node")}, the ${MAX_NODES} nearest to a finding are shown.`),
    html("div", { class: "graph" },
      svg("svg", { width: stepX * columns, height: stepY * rows.length - 24 },
        head, edges.map(arrow), shown.map(box))),
  ];
}

// Pictures of taint

// Returns the ranges of bytes that hold two or more secrets.
function mixedRanges(labels) {
  const edges = labels.flatMap(({ ranges }) => ranges.flatMap(([begin, end]) => [[begin, 1], [end, -1]]));
  const mixed = [];
  let [depth, last] = [0, 0];
  for (const [offset, change] of edges.sort((a, b) => a[0] - b[0])) {
    if (depth > 1 && offset > last) mixed.push([last, offset]);
    [depth, last] = [depth + change, offset];
  }
  return mixed;
}

// Draws an allocation as rows of `rowWidth` bytes, with a cell for each element. In a large
// allocation one pixel stands for many elements, and is coloured if any of their bytes is tainted.
function paint(canvas, allocation, rowWidth, elementSize) {
  const columns = Math.ceil(rowWidth / elementSize);
  const rows = Math.max(1, Math.ceil(allocation.size / rowWidth));
  const [cellsX, cellsY] = [columns, rows].map((count) => Math.ceil(count / MAX_PIXELS));
  [canvas.width, canvas.height] = [Math.ceil(columns / cellsX), Math.ceil(rows / cellsY)];
  const zoom = Math.min(16, Math.floor(MAX_PIXELS / Math.max(canvas.width, canvas.height)));
  canvas.style.width = `${canvas.width * zoom}px`;

  const context = canvas.getContext("2d");
  const x = (offset) => Math.floor(offset / elementSize / cellsX);
  const y = (row) => Math.floor(row / cellsY);
  const block = (left, top, right, bottom) =>
    context.fillRect(x(left), y(top), x(right) - x(left) + 1, y(bottom) - y(top) + 1);
  const range = ([begin, end]) => {
    if (begin === end) return;
    const [top, bottom] = [begin, end - 1].map((offset) => Math.floor(offset / rowWidth));
    const [left, right] = [begin % rowWidth, (end - 1) % rowWidth];
    block(left, top, top === bottom ? right : rowWidth - 1, top);
    if (bottom > top) block(0, bottom, right, bottom);
    if (bottom > top + 1) block(0, top + 1, rowWidth - 1, bottom - 1);
  };
  const layer = (colour, ranges) => {
    context.fillStyle = colour;
    ranges.forEach(range);
  };
  layer(CLEAN, [[0, allocation.size]]);
  layer(TAINTED, allocation.tainted);
  for (const { name, ranges } of allocation.labels) layer(colours.get(name), ranges);
  layer(MIXED, mixedRanges(allocation.labels));
}

function buffer(allocation, position) {
  const { index, size, tainted, allocated, summarised, labels } = allocation;
  const bytes = tainted.reduce((sum, [begin, end]) => sum + end - begin, 0);
  const inWords = [...tainted, ...labels.flatMap((label) => label.ranges)]
    .every(([begin, end]) => begin % 4 === 0 && end % 4 === 0);
  const element = data.elementSize || (inWords ? 4 : 1);
  const square = element * 2 ** Math.max(0, Math.ceil(Math.log2(size / element) / 2));
  const inputs = [data.rowWidths[index] ?? data.rowWidths[""] ?? square, element]
    .map((value) => html("input", { type: "number", min: 1, value }));
  const canvas = html("canvas", { role: "img", "aria-label": `The taint of allocation ${index}` });
  const details = html("details", position < OPEN_BUFFERS ? { open: "" } : {},
    html("summary", {}, `Allocation ${index}${ownerOf(allocation.process)}`,
      allocated.line > 0 && `, from ${briefly(allocated)}`),
    paragraph(summarised && "At most ", `${bytes.toLocaleString("en")} of ${counted(size, "byte")} tainted, `,
      `${allocation.erased.toLocaleString("en")} erased`),
    (summarised || labels.some((label) => label.summarised)) &&
      paragraph("Its ranges were joined, so the colours cover more bytes than the secrets did."),
    labels.length > 0 && paragraph(labels.map((label) => [secret(label.name), " "]),
      mixedRanges(labels).length > 0 && legend(MIXED, "several")),
    html("label", {}, "Bytes per row", inputs[0]),
    html("label", {}, "per element", inputs[1]),
    canvas);
  const update = () => {
    if (details.open && inputs.every((input) => input.value !== "" && input.validity.valid))
      paint(canvas, allocation, ...inputs.map((input) => input.valueAsNumber));
  };
  details.addEventListener("toggle", update);
  details.addEventListener("input", update);
  update();
  return details;
}

// The page

const untracked = report.findings.filter((found) => found.kind === "untracked");
const tainted = report.allocations.filter((allocation) => allocation.tainted.length > 0);
document.body.append(html("main", {},
  paragraph([
    report.errors.length > 0 && counted(report.errors.length, "error"),
    counted(report.findings.filter(fails).length, "finding"),
    counted(untracked.length, "untracked place"),
    counted(report.launches, "launch", "launches"),
    `${counted(report.erased, "byte")} of global memory erased`,
    isMerged ? counted(report.processes.length, "process", "processes") : report.processes[0].program,
  ].filter(Boolean).join(" · ")),
  report.errors.map((error) => html("p", { class: "finding fails" }, `Error: ${error}`)),
  report.unmatched_sources.map((entry) =>
    html("p", { class: "finding" }, `GPUTAINT_SOURCES entry '${entry}' marked nothing.`)),
  html("h2", {}, "Findings"),
  report.findings.length === 0 && paragraph("None."),
  report.findings.map((found) => finding(found, false)),
  report.suppressed.length > 0 && html("details", {},
    html("summary", {}, `${report.suppressed.length} suppressed`),
    report.suppressed.map((found) => finding(found, true))),
  reachTable(),
  html("h2", {}, "Flows"),
  graph(),
  html("h2", {}, "Buffers"),
  paragraph(secrets.length > 0 ? "Each secret has its colour" : "Red is tainted",
    ", at the free or at exit and before erasure. Clean then: ",
    `${counted(report.allocations.length - tainted.length, "allocation")}.`),
  report.omitted_allocations > 0 &&
    paragraph(`${counted(report.omitted_allocations, "allocation")} left out of the report, to bound its size.`),
  html("div", { class: "buffers" }, tainted.map(buffer)),
  report.parts.length > 0 && html("details", {},
    html("summary", {}, "Parts that went back to their pools with secrets"),
    report.parts.map(({ name, process, returns, bytes, erased }) =>
      paragraph(`${name}${ownerOf(process)}: returned ${counted(returns, "time")} with `,
        `${counted(bytes, "tainted byte")} in all, ${erased.toLocaleString("en")} erased`)))));
