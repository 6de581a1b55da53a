// What has happened, the present, and what is expected, down one line.

import { change } from "../address.js";
import { h } from "../dom.js";
import { count, duration, percent, plural, range, secondsBetween, when } from "../format.js";
import { activity, card, finishWord, flag } from "../parts.js";

const FUTURE_SHOWN = 15;
const SURPRISING = 0.02;

const item = (kind, name, ...detail) => h("li", { class: kind }, h("div.what", name), h("div.hint", detail));

export function timeline(data, status) {
  const entries = data.timeline;
  const [first, last] = [entries[0].number, entries.at(-1).number];
  const gone = data.events - data.held;
  const turn = (text, until) => h("li.skip", h("button", { onclick: () => change({ until }) }, text));
  return card("Timeline", null, h("ol.timeline",
    first > 1 && turn(plural(first - 1, "earlier event"), first - 1),
    first === 1 && gone > 0 && h("li.skip.hint", `The topics no longer hold ${count(gone)} of its events.`),
    entries.map((entry, index) => past(entry, entries[index - 1])),
    last < data.held
      ? turn(plural(data.held - last, "later event"), last + entries.length < data.held ? last + 50 : null)
      : future(data, status)));
}

function past(entry, before) {
  const gap = before && secondsBetween(before.time, entry.time);
  const isSurprise = entry.probability !== null && entry.probability < SURPRISING;
  const notes = entry.notes.filter((name) => ["late", "reopened", "unknown_activity"].includes(name));
  return item("past",
    [
      activity(entry.label), notes.map(flag),
      isSurprise && !notes.includes("unknown_activity") &&
        h("span.tag.warning", { title: `The model gave it ${percent(entry.probability)}.` }, "Unusual"),
    ],
    h("time", { datetime: entry.time, title: when(entry.time, "full") }, when(entry.time)),
    gap > 0 && ` · ${duration(gap)} later`,
    entry.resource && [" · ", h("bdi", entry.resource)]);
}

function future(data, status) {
  if (data.outcome) return item("end past", data.outcome === "ended" ? "Finished" : `No end was seen: ${data.outcome}`);
  const waited = duration(Math.max(0, secondsBetween(data.last_event, status.now)));
  const present = item("now", "Now", `${waited} since the last event`);
  if (!data.prediction) return [present, h("li.skip.hint", "It is predicted again at its next event.")];
  const labels = data.prediction.forecast?.path ?? data.prediction.suffix;
  const { finish } = data.expected;
  return [
    present,
    labels.slice(0, FUTURE_SHOWN).map((label) => item("future", activity(label))),
    labels.length > FUTURE_SHOWN && h("li.skip.future.hint", plural(labels.length - FUTURE_SHOWN, "more step")),
    item("end future", finish ? finishWord(status) : "End",
      finish && `about ${when(finish.p50)} (${range(finish.p10, finish.p90, status.now)})`),
  ];
}
