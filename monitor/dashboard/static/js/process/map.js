import { address } from "../address.js";
import { h, s } from "../dom.js";
import { amount, count, fit, labelParts, plural } from "../format.js";
import { NODE, layOut } from "./layout.js";

const [START, END] = [Symbol("Start"), Symbol("End")];
const CAP = { width: 64, height: 24 };
const MARGIN = 26;
const KEEP_MS = 20_000;

let drawing = null;

const sizeOf = (id) => (typeof id === "symbol" ? CAP : NODE);
const nameOf = ({ from, to }) => JSON.stringify([from, to]);

export function map(activities, routes) {
  const { layout } = arranged(activities, routes);
  const [byLabel, byName] = [new Map(activities.map((each) => [each.label, each])), new Map(routes.map((each) => [nameOf(each), each]))];
  const busiest = Math.max(1, ...routes.map((route) => route.count));
  const likeliest = Math.max(1, ...routes.map((route) => route.expected));
  const size = [layout.width + 2 * MARGIN, layout.height + 8];
  const edge = (d, route) => route && s("g.route",
    s("title", `${route.from ?? "Start"} → ${route.to ?? "End"}\nTaken ${plural(route.count, "time")}; `,
      `next for about ${amount(route.expected)} of the open cases`),
    s("path", {
      d, class: route.expected >= Math.max(0.5, likeliest / 100) && "expected", "marker-end": "url(#arrow)",
      "stroke-width": (1 + 3.5 * Math.sqrt(route.count / busiest)).toFixed(1),
    }));
  return h("div.scroll", { tabindex: 0 },
    s("svg.map", { viewBox: `${-MARGIN} -4 ${size.join(" ")}`, width: size[0], class: size[0] > 1300 && "vast" },
      s("marker", { id: "arrow", viewBox: "0 0 10 10", refX: 2, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
        s("path", { d: "M0 0L10 5L0 10z" })),
      layout.routes.map((route) => edge(curve(route), byName.get(route.edge.name))),
      [...layout.nodes].map(([id, place]) => [
        typeof id === "string" && edge(loop(place), byName.get(nameOf({ from: id, to: id }))),
        s("g", { transform: `translate(${place.x} ${place.y})` },
          typeof id === "symbol" ? cap(id) : box(byLabel.get(id) ?? { label: id, open: 0, alerting: 0, to_come: 0 })),
      ])));
}

/** A map that shifts with every event cannot be read, so a drawing is kept for a while. */
function arranged(activities, routes) {
  const labels = activities.map((each) => each.label).sort();
  const shape = JSON.stringify([labels, routes.map(nameOf).sort()]);
  const isSettled = drawing?.size === labels.length && (Date.now() - drawing.at < KEEP_MS || document.querySelector(".map:hover"));
  if (drawing?.shape === shape || isSettled) return drawing;
  const edges = routes.map((route) =>
    ({ from: route.from ?? START, to: route.to ?? END, count: route.count + route.expected, name: nameOf(route) }));
  const ids = [START, ...activities.toSorted((a, b) => a.depth - b.depth).map((each) => each.label), END]
    .filter((id) => typeof id === "string" || edges.some((each) => each.from === id || each.to === id));
  const layout = layOut(ids, edges, (id) => sizeOf(id).width);
  for (const [id, place] of layout.nodes) place.height = sizeOf(id).height;
  drawing = { shape, size: labels.length, at: Date.now(), layout };
  return drawing;
}

function curve({ top, bottom, back, ports, places }) {
  const points = [
    [ports.top, top.y + top.height / 2 + (back ? 8 : 0)],
    ...places.slice(1, -1).flatMap(({ x, y }) => [[x, y - NODE.height / 3], [x, y + NODE.height / 3]]),
    [ports.bottom, bottom.y - bottom.height / 2 - (back ? 0 : 8)],
  ];
  if (back) points.reverse();
  return points.map(([x, y], index) => {
    if (!index) return `M${x} ${y}`;
    const [fromX, fromY] = points[index - 1];
    return `C${fromX} ${(fromY + y) / 2} ${x} ${(fromY + y) / 2} ${x} ${y}`;
  }).join("");
}

const loop = ({ x, y }) => `M${x + NODE.width / 2} ${y - 10}c26 -4 26 22 8 20`;

const cap = (id) => s("g.box.end",
  s("rect", { x: -CAP.width / 2, y: -CAP.height / 2, ...CAP, rx: 12 }),
  s("text", { y: 4, "text-anchor": "middle" }, id.description));

function box({ label, open, alerting, to_come: toCome }) {
  const [name, lifecycle] = labelParts(label);
  const left = -NODE.width / 2;
  const badge = 14 + 7 * count(open).length;
  const summary = `${label}: ${plural(open, "open case")} here, ${count(alerting)} with alerts, about ${amount(toCome)} to come`;
  return s("a.box", { class: open > 0 && "occupied", href: address("./", { activity: label }), "aria-label": summary },
    s("title", summary),
    s("rect", { x: left, y: -NODE.height / 2, ...NODE, rx: 8 }),
    s("text.label", { x: left + 10, y: -4 }, fit(name, NODE.width - 20)),
    s("text.lifecycle", { x: left + 10, y: 13 }, [lifecycle, toCome >= 0.5 && `${count(toCome)} to come`].filter(Boolean).join(" · ")),
    open > 0 && s("g.badge", { transform: `translate(${-left - badge - 6} 2)` },
      s("rect", { width: badge, height: 16, rx: 8 }),
      s("text", { x: badge / 2, y: 12, "text-anchor": "middle" }, count(open))),
    alerting > 0 && s("circle.alerting", { cx: -left - 2, cy: 2 - NODE.height / 2, r: 5 }));
}
