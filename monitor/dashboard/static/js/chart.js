// One chart for lines, bands and bars. Positions are percentages, so it fits any width unmeasured.

import { h, s } from "./dom.js";

/** Round values from zero to just past `most`. */
export function roundTicks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => most / size <= 4);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

export const evenTicks = (from, to, parts) =>
  Array.from({ length: parts + 1 }, (_, index) => from + ((to - from) * index) / parts);

function scale({ ticks, from = ticks[0], to = ticks.at(-1) }, flipped) {
  return (value) => {
    const share = to === from ? 0.5 : Math.max(0, Math.min(1, (value - from) / (to - from)));
    return +(100 * (flipped ? 1 - share : share)).toFixed(2);
  };
}

/**
 * Axes are {ticks, label, from?, to?}. Each of `layers` is a function of the two scales, as those
 * below return.
 */
export function chart(description, across, up, ...layers) {
  const [x, y] = [scale(across), scale(up, true)];
  const anchor = (at) => (at < 4 ? "start" : at > 96 ? "end" : "middle");
  return h("div.chart", s("svg", { role: "img", "aria-label": description },
    up.ticks.map((tick) => s("g",
      s("line.grid", { x1: 0, x2: "100%", y1: `${y(tick)}%`, y2: `${y(tick)}%` }),
      s("text", { x: -8, y: `${y(tick)}%`, dy: 4, "text-anchor": "end" }, up.label(tick)))),
    across.ticks.map((tick) => s("text",
      { x: `${x(tick)}%`, y: "100%", dy: 18, "text-anchor": anchor(x(tick)) }, across.label(tick))),
    layers.filter(Boolean).map((layer) => s("g", layer(x, y)))));
}

const stretched = (shape) => s("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shape);
const through = (points, x, y) => points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");

/** Points are [x, y, tooltip]. */
export const line = (points, kind) => (x, y) => [
  stretched(s("polyline.line", { class: kind, points: through(points, x, y) })),
  points.map(([a, b, tip]) => s("circle.dot",
    { class: `${kind ?? ""} ${points.length > 40 ? "faint" : ""}`, cx: `${x(a)}%`, cy: `${y(b)}%`, r: 3 },
    s("title", tip))),
];

export const band = (low, high) => (x, y) =>
  stretched(s("polygon.band", { points: through([...low, ...high.toReversed()], x, y) }));

export const bars = (points, width) => (x, y) =>
  points.filter(([, value]) => value > 0).map(([a, b, tip]) => s("rect.column", {
    x: `${x(a)}%`, width: `${0.8 * (x(a + width) - x(a))}%`,
    y: `${y(b)}%`, height: `${Math.max(0.6, 100 - y(b))}%`,
  }, s("title", tip)));

export const level = (value, text, kind) => (x, y) => [
  s("line.mark", { class: kind, x1: 0, x2: "100%", y1: `${y(value)}%`, y2: `${y(value)}%` }),
  s("text.mark", { class: kind, x: "100%", dx: 8, y: `${y(value)}%`, dy: 4 }, text),
];

/** Marks are [x, text]. Where they crowd, only the last is named. */
export const moments = (marks, kind, row = 0) => (x) =>
  marks.map(([at, text], index) => {
    const crowded = index + 1 < marks.length && x(marks[index + 1][0]) - x(at) < 5;
    return [
      s("line.mark", { class: kind, x1: `${x(at)}%`, x2: `${x(at)}%`, y1: 0, y2: "100%" }, s("title", text)),
      !crowded && s("text.mark",
        { class: kind, x: `${x(at)}%`, y: `${row * 100}%`, dy: -5, "text-anchor": "middle" }, text),
    ];
  });
