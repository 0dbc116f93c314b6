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
const share = (samples) => `${((100 * samples) / (profile.samples || 1)).toFixed(2)}%`;

function buildTree() {
  const root = { name: "all", value: profile.samples, kinds: [], children: [] };
  const nodes = new Map([[0, root]]);
  for (const [id, parent, name, ...kinds] of profile.nodes) {
    nodes.set(id, { name: profile.names[name], value: d3.sum(kinds), kinds, children: [] });
    nodes.get(parent).children.push(nodes.get(id));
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

let pattern = null;

function search() {
  const text = element("search").value;
  try {
    pattern = text ? new RegExp(text, "i") : null;
  } catch {
    pattern = { test: (name) => name.includes(text) };
  }
  chart.search(text);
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
  .setColorMapper((node) => (node.highlight ? MATCH : KINDS.at(d3.maxIndex(node.data.kinds))[1]))
  .setSearchMatch((node) => pattern?.test(node.data.name))
  .setSearchHandler((_, samples) => {
    element("matched").textContent = pattern ? `Matched: ${share(samples)}` : "";
  });

document.title = `Flame graph of process ${profile.pid}`;
element("summary").textContent = [
  `${profile.wall ? "Wall clock" : "CPU"} of process ${profile.pid}`,
  `${(profile.nanoseconds / 1e9).toFixed(1)} s`,
  `${count(profile.samples)} samples`,
  ...(profile.lost ? [`${count(profile.lost)} lost`] : []),
  ...(profile.least > 1 ? [`frames of under ${profile.least} left out`] : []),
].join(", ");
d3.select("#legend")
  .selectAll("span")
  .data(KINDS.slice(0, -1))
  .join("span")
  .text(([name]) => name)
  .style("background", ([, colour]) => colour);
d3.select("#graph").datum(buildTree()).call(chart);
showRoots();

element("search").addEventListener("input", search);
element("reset").addEventListener("click", () => {
  chart.resetZoom();
  showRoots();
});
window.addEventListener("resize", () => chart.width(element("graph").clientWidth).update());
