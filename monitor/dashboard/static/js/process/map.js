import { address } from "../address.js";
import { h, s } from "../dom.js";
import { amount, clip, count, labelParts, plural } from "../format.js";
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
  const size = [layout.width + 2 * MARGIN, layout.height];
  const edge = (d, route) => route && s("g.route",
    s("title", `${route.from ?? "Start"} → ${route.to ?? "End"}\nTaken ${plural(route.count, "time")}; `,
      `next for about ${amount(route.expected)} of the open cases`),
    s("path", {
      d, class: route.expected >= Math.max(0.5, likeliest / 25) && "expected", "marker-end": "url(#arrow)",
      "stroke-width": (1 + 3.5 * Math.sqrt(route.count / busiest)).toFixed(1),
    }));
  return h("div.scroll", { tabindex: 0 },
    s("svg.map", { viewBox: `${-MARGIN} 0 ${size.join(" ")}`, width: size[0], class: size[0] > 1300 && "vast" },
      s("marker", { id: "arrow", viewBox: "0 0 10 10", refX: 2, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
        s("path", { d: "M0 0L10 5L0 10z" })),
      layout.routes.map((route) => edge(curve(route, layout.routes), byName.get(route.edge.name))),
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
  const ends = [START, END].filter((id) => edges.some((each) => each.from === id || each.to === id));
  const layout = layOut([...ends, ...labels], edges, (id) => sizeOf(id).width);
  for (const [id, place] of layout.nodes) place.height = sizeOf(id).height;
  drawing = { shape, size: labels.length, at: Date.now(), layout };
  return drawing;
}

/** Routes meet a box side by side, in the order of where they lead. */
function port(place, route, routes, side) {
  const beyond = (each) => (side === "top" ? each.places[1] : each.places.at(-2)).x;
  const sharing = routes.filter((each) => each[side] === place).sort((a, b) => beyond(a) - beyond(b));
  const gap = Math.min(20, (place.width - 24) / sharing.length);
  return place.x + (sharing.indexOf(route) - (sharing.length - 1) / 2) * gap;
}

function curve(route, routes) {
  const { top, bottom, back } = route;
  const points = [
    [port(top, route, routes, "top"), top.y + top.height / 2 + (back ? 8 : 0)],
    ...route.places.slice(1, -1).flatMap(({ x, y }) => [[x, y - NODE.height / 3], [x, y + NODE.height / 3]]),
    [port(bottom, route, routes, "bottom"), bottom.y - bottom.height / 2 - (back ? 0 : 8)],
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
    s("text.label", { x: left + 10, y: -4 }, clip(name, 25)),
    s("text.lifecycle", { x: left + 10, y: 13 }, [lifecycle, toCome >= 0.5 && `${count(toCome)} to come`].filter(Boolean).join(" · ")),
    open > 0 && s("g.badge", { transform: `translate(${-left - badge - 6} 2)` },
      s("rect", { width: badge, height: 16, rx: 8 }),
      s("text", { x: badge / 2, y: 12, "text-anchor": "middle" }, count(open))),
    alerting > 0 && s("circle.alerting", { cx: -left - 2, cy: 2 - NODE.height / 2, r: 5 }));
}
