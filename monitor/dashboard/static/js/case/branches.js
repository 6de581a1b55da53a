// The beam's continuations as a tree that grows downwards: shared beginnings are drawn once.

import { h, s } from "../dom.js";
import { fit, labelParts, percent, plural, widthOf } from "../format.js";
import { card } from "../parts.js";

const WAYS = 5;
const RUN_SHOWN = 4; // steps drawn of a stretch with no fork
const BOX = { narrowest: 120, widest: 232, height: 26 };
const GAP = 12;
const ROW = 42;

export function branches({ prediction, recent }) {
  const ways = [prediction, ...prediction.alternatives].slice(0, WAYS);
  const root = { label: recent.at(-1), kind: "past", best: true, children: grow(ways, 0, prediction) };
  const nodes = [];
  const columns = arrange(root, 0, 0, nodes);
  const width = Math.min(BOX.widest, Math.max(BOX.narrowest, ...nodes.map((node) => Math.ceil(widthOf(node.label)) + 20)));
  for (const node of nodes) Object.assign(node, { width, x: (node.column + 0.5) * (width + GAP), y: node.row * ROW + 2 });
  const size = [columns * (width + GAP), (Math.max(...nodes.map((node) => node.row)) + 1) * ROW - 12];
  const covered = ways.reduce((sum, way) => sum + way.probability, 0);
  const expected = JSON.stringify(prediction.forecast?.path ?? prediction.suffix);
  return card("Ways it could go",
    [
      `Likely paths to the end. There is a ${percent(Math.min(covered, 1))} chance that the case takes one of these.`,
      expected !== JSON.stringify(prediction.suffix) && " The expected path differs: it is the one nearest to all that may happen.",
    ],
    h("div.scroll", { tabindex: 0 }, s("svg.branches", {
      viewBox: `0 0 ${size.join(" ")}`, width: size[0], role: "img",
      "aria-label": ways.map((way) => `${percent(way.probability)}: ${way.suffix.slice(0, 20).join(", ") || "ends"}`).join(". "),
    }, nodes.map((node) => node.children.toReversed().map((child) => link(node, child, covered))), nodes.map(box))));
}

/** The nodes for step `depth` of these ways. A long stretch with no fork is cut short. */
function grow(ways, depth, best, run = 0) {
  const groups = [...Map.groupBy(ways, (way) => way.suffix[depth])];
  return groups.map(([label, group]) => {
    const probability = group.reduce((sum, way) => sum + way.probability, 0);
    const node = { label, probability, best: group.includes(best), kind: "future" };
    if (label === undefined) return { ...node, label: `End · ${percent(probability)}`, kind: "end", children: [] };
    const drawn = groups.length > 1 ? 0 : run;
    const same = sameFor(group, depth);
    if (drawn < RUN_SHOWN - 1 || same < 2) return { ...node, children: grow(group, depth + 1, best, drawn + 1) };
    return {
      ...node, label: plural(same, "more step"), kind: "skip",
      title: group[0].suffix.slice(depth, depth + Math.min(same, 30)).join(" → "),
      children: grow(group, depth + same, best),
    };
  });
}

function sameFor([{ suffix }, ...others], depth) {
  let end = depth;
  while (end < suffix.length && others.every((other) => other.suffix[end] === suffix[end])) end++;
  return end - depth;
}

/** Returns the next free column. */
function arrange(node, row, column, nodes) {
  nodes.push(Object.assign(node, { row, column }));
  return node.children.reduce((free, child) => arrange(child, row + 1, free, nodes), column) + !node.children.length;
}

function link(from, to, covered) {
  const [top, middle] = [from.y + BOX.height, (from.y + BOX.height + to.y) / 2];
  const turn = to.x > from.x ? `V${middle - 6}q0 6 6 6H${to.x - 6}q6 0 6 6` : "";
  return s("path.link", {
    class: to.best && "best", d: `M${from.x} ${top}${turn}V${to.y}`,
    "stroke-width": (1 + (3 * to.probability) / (covered || 1)).toFixed(1),
  });
}

function box(node) {
  const [name, lifecycle] = labelParts(node.label);
  return s("g.box", { class: `${node.kind} ${node.best ? "best" : ""}`, transform: `translate(${node.x} ${node.y})` },
    s("title", node.title ?? node.label),
    s("rect", { x: -node.width / 2, width: node.width, height: BOX.height, rx: node.kind === "end" ? 13 : 6 }),
    s("text", { y: 17, "text-anchor": "middle" },
      fit(name, node.width - 12 - widthOf(lifecycle ?? "")), lifecycle && s("tspan.lifecycle", ` ${lifecycle}`)));
}
