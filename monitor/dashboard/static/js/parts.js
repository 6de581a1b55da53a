// Small pieces that several views show.

import { address } from "./address.js";
import { h, s } from "./dom.js";
import { duration, labelParts, percent, relative, secondsBetween, when } from "./format.js";

export const caseAddress = (row) => address("case", { id: row.case_id, run: row.outcome && row.run });

export const empty = (title, ...text) => h("div.empty", h("h2", title), text.map((part) => part && h("p", part)));

export const card = (title, hint, ...content) =>
  h("section.card", { "data-key": title }, h("header", h("h2", title), hint && h("p.hint", hint)), content);

export const figure = (name, value, ...detail) =>
  h("div.figure", h("span.name", name), h("span.value", value), h("span.detail", detail));

export const moment = (time, now) => h("time", { datetime: time, title: when(time, "full") }, relative(time, now));

/** When a case should finish. It counts as late only once the whole range has gone by. */
export function finishing({ p50, p90 }, now) {
  const late = secondsBetween(p90, now);
  const text = late > 0 ? `${duration(late)} late` : secondsBetween(p50, now) > 0 ? "any time now" : relative(p50, now);
  return h("time", { datetime: p50, title: when(p50, "full"), class: late > 0 && "warning" }, text);
}

/** An activity's name. `bdi` keeps a name in another script from reordering its neighbours. */
export function activity(label) {
  const [name, lifecycle] = labelParts(label);
  return h("span.activity", { title: label }, h("bdi", name), lifecycle && h("small", ` ${lifecycle}`));
}

export const step = (label, kind) => h("span.step", { class: kind }, activity(label));

/** An expected path on one line. The tooltip has the steps that do not fit. */
export function path({ path: labels, steps }) {
  if (!steps) return h("span.step.end", "Ends here");
  const more = steps > labels.length ? ` → ${steps - labels.length} more` : "";
  return h("div.path", { title: labels.join(" → ") + more }, labels.map((label) => step(label, "future")));
}

export const gauge = (share, kind) =>
  s("svg.gauge", { class: kind, "aria-hidden": "true" },
    s("rect.track", { width: "100%", height: "100%", rx: 3 }),
    s("rect", { width: `${(100 * Math.min(share, 1)).toFixed(1)}%`, height: "100%", rx: 3 }));

export const chance = (share, kind) => h("span.chance", gauge(share, kind), h("span", percent(share)));

export const table = (kind, headings, rows) =>
  h("table.plain", { class: kind },
    h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell))))));

/** `options` are [value, text]. */
export const select = (label, value, options, choose) =>
  h("select", { "aria-label": label, "data-key": label, onchange: (event) => choose(event.target.value) },
    options.map(([each, text]) => h("option", { value: each, selected: each === value }, text)));

export const FLAGS = {
  partial: ["Partial", "Its beginning seems to be missing, so its predictions are less sure."],
  reopened: ["Reopened", "It had ended or expired, and then went on."],
  reused_id: ["Reused id", "An earlier case had the same id."],
  backfilled: ["Backfilled", "Its history was loaded from an export."],
  late: ["Out of order", "An event arrived after a later one, and was put in its place."],
  unknown_activity: ["New activity", "The model has not seen this activity before."],
};

export const flag = (name) => h("span.tag", { title: FLAGS[name][1] }, FLAGS[name][0]);

const OUTCOMES = {
  ended: ["Finished", "It has ended."],
  expired: ["Expired", "It was silent for so long that the monitor let it go."],
  replaced: ["Replaced", "A new case has begun under the same id."],
};

export const outcome = (name) =>
  name ? h("span.tag", { class: name, title: OUTCOMES[name][1] }, OUTCOMES[name][0]) : h("span.tag.open", "Open");

export const finishWord = (status) => (status.milestone ? `Expected ${status.milestone}` : "Expected finish");
