// Draws the profile that flame.c embeds in the page, with d3-flame-graph.
"use strict";

// In the order of js_line_kind.
const KINDS = [
  ["compiled", "#7ed67e"],
  ["inlined", "#7fd8d8"],
  ["interpreted", "#cfe8a9"],
  ["stub", "#e6d972"],
  ["native", "#f0908a"],
  ["kernel", "#f2ad5c"],
  ["label", "#d4d4d4"],
];
const MATCH = "#ee7bee";

const element = (id) => document.getElementById(id);
const profile = JSON.parse(element("profile").textContent);
const count = (number) => number.toLocaleString("en");
const share = (samples, whole = profile.samples) => `${((100 * samples) / (whole || 1)).toFixed(2)}%`;

profile.names[0] = "[more frames]"; // the empty string stands for the middle of a deep stack

function buildTree() {
  const root = { name: "all", value: profile.samples, kinds: [], children: [], parent: null };
  const nodes = new Map([[0, root]]);
  for (const [id, parent, name, ...kinds] of profile.nodes) {
    const node = { name: profile.names[name], value: d3.sum(kinds), kinds, children: [] };
    node.parent = nodes.get(parent);
    node.parent.children.push(node);
    nodes.set(id, node);
  }
  return root;
}

function describe({ data }) {
  const kinds = data.kinds.flatMap((samples, kind) => {
    const part = samples < data.value ? `${Math.round((100 * samples) / data.value)}% ` : "";
    return samples ? [part + KINDS[kind][0]] : [];
  });
  return `${data.name} (${[`${count(data.value)} samples`, share(data.value), ...kinds].join(", ")})`;
}

const tree = buildTree();
let zoomed = tree;
let matches = null; // the set of names that match the search, or null if there is no search

// A matching frame counts with all its callees, which are not searched: recursion would count twice.
function matchedIn(node) {
  if (node !== tree && matches.has(node.name)) return node.value;
  return d3.sum(node.children, matchedIn);
}

function isUnderMatch({ parent }) {
  return parent !== null && (isUnderMatch(parent) || (parent !== tree && matches.has(parent.name)));
}

function showMatched() {
  if (!matches) return;
  const bound = profile.least > 1 || profile.cut ? "at least " : "";
  let text = `Matched: ${bound}${share(matchedIn(tree))}`;
  if (zoomed !== tree) {
    const inView = isUnderMatch(zoomed) ? zoomed.value : matchedIn(zoomed);
    text += ` of all, ${bound}${share(inView, zoomed.value)} of the zoomed frame`;
  }
  element("matched").textContent = text;
}

function colourOf({ data }) {
  if (data !== tree && matches?.has(data.name)) return MATCH;
  return KINDS.at(d3.maxIndex(data.kinds))[1];
}

function matcherFor(text) {
  if (!element("regex").checked) return (name) => name.toLowerCase().includes(text.toLowerCase());
  const pattern = new RegExp(text, "i");
  return (name) => pattern.test(name);
}

// Recolours the frames in place. The chart's own search lays the whole graph out again, which takes
// seconds for a large profile.
function search() {
  const text = element("search").value;
  matches = null;
  element("matched").textContent = "";
  try {
    if (text) matches = new Set(profile.names.filter(Boolean).filter(matcherFor(text)));
  } catch (error) {
    element("matched").textContent = error.message;
  }
  showMatched();
  for (const frame of document.querySelectorAll("#graph g.frame")) {
    const [box, colour] = [frame.querySelector("rect"), colourOf(frame.__data__)];
    if (box.getAttribute("fill") !== colour) box.setAttribute("fill", colour);
  }
}

// The roots are at the foot of the page.
function showRoots() {
  window.scrollTo(0, document.documentElement.scrollHeight);
}

const chart = flamegraph
  .default()
  .width(element("graph").clientWidth)
  .minFrameSize(1)
  .transitionDuration(0)
  .resetHeightOnZoom(true)
  .sort(true)
  .label(describe)
  .setDetailsElement(element("details"))
  .setColorMapper(colourOf)
  .onClick(({ data }) => {
    zoomed = data;
    showMatched();
  });

document.title = `Flame graph of process ${profile.pid}`;
element("summary").textContent = [
  `${profile.title} of process ${profile.pid}`,
  `${(profile.nanoseconds / 1e9).toFixed(1)} s`,
  `${count(profile.samples - profile.lost)} samples`,
  ...(profile.lost ? [`${count(profile.lost)} lost or unsampled`] : []),
  ...(profile.least > 1 ? [`frames of under ${profile.least} left out`] : []),
  ...(profile.cut ? ["the middle of the deepest stacks left out"] : []),
].join(", ");
d3.select("#legend")
  .selectAll("span")
  .data(KINDS.slice(0, -1))
  .join("span")
  .text(([name]) => name)
  .style("background", ([, colour]) => colour);
d3.select("#graph").datum(tree).call(chart);
showRoots();

element("search").addEventListener("input", search);
element("regex").addEventListener("change", search);
element("reset").addEventListener("click", () => {
  chart.resetZoom();
  zoomed = tree;
  showMatched();
  showRoots();
});
window.addEventListener("resize", () => chart.width(element("graph").clientWidth).update());
