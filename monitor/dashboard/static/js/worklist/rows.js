// The worklist's columns. Each cell has two lines, so a row's height never changes.

import { h } from "../dom.js";
import { duration, plural, range, relative, secondsBetween, when } from "../format.js";
import { caseAddress, chance, finishWord, finishing, flag, moment, outcome, path, step } from "../parts.js";
import { keyOf } from "./holding.js";

const lines = (first, ...second) => [h("div.first", first), h("div.second", second)];

function identity(row, { now }) {
  return lines(
    h("a", { href: caseAddress(row), title: row.case_id }, h("bdi", row.case_id)),
    !row.outcome && `${duration(Math.max(0, secondsBetween(row.started, now)))} old · `, plural(row.events, "event"));
}

function alerts(row, { now }) {
  const first = row.alerts.find((alert) => alert.kind === "deadline") ?? row.alerts.at(-1);
  const others = row.alerts.length - 1;
  if (row.outcome) return lines(outcome(row.outcome));
  if (!first) return lines(row.flags.filter((name) => name === "partial" || name === "reopened").map(flag));
  const title = row.alerts.map((alert) => `${alert.rule}: ${alert.summary ?? ""}`).join("\n");
  const deadline = first.evidence?.deadline;
  return lines(
    [h("span.tag.alert", { title }, first.rule), others > 0 && h("span.tag.alert.more", { title }, `+${others}`)],
    deadline ? `due ${relative(deadline, now)}` : first.raised_at && `raised ${relative(first.raised_at, now)}`);
}

function soFar(row, { now }) {
  return lines(recent(row), moment(row.last_event, now), row.resource && [" by ", h("bdi", row.resource)]);
}

/** Laid out from the last step backwards, so it is the earliest that find no room. */
const recent = (row) =>
  h("div.path.backwards", { title: row.recent.join(" → ") }, row.recent.toReversed().map((label) => step(label)));

function expected(row) {
  if (row.outcome) return null;
  if (!row.expected) return h("span.hint", "Predicted again at its next event");
  return lines(path(row.expected), row.expected.steps > 0 && `${plural(row.expected.steps, "step")} to go`);
}

function finish(row, { now }) {
  const times = row.expected?.finish;
  return times && lines(finishing(times, now), range(times.p10, times.p90, now));
}

const CASE = { name: "Case", kind: "case", sort: "case", cell: identity };

const open = (status) => [
  CASE,
  { name: "Alerts", kind: "alerts", sort: "attention", cell: alerts, hint: "Alerts first, then the earliest expected finish" },
  { name: "So far", kind: "past", sort: "last_event", cell: soFar, hint: "Sorts by the time of the last event" },
  { name: "Expected path", kind: "future", cell: expected },
  {
    name: "Confidence", kind: "confidence", sort: "confidence", hint: "The chance that the next step is the one shown",
    cell: (row) => row.expected && lines(chance(row.expected.confidence), "in the next step"),
  },
  { name: finishWord(status), kind: "finish", sort: "finish", cell: finish, hint: "Eight in ten cases fall within the range" },
];

const FINISHED = [
  CASE,
  { name: "Outcome", kind: "alerts", cell: alerts },
  { name: "How it ended", kind: "future", sort: "activity", cell: (row) => lines(recent(row), row.resource && ["by ", h("bdi", row.resource)]) },
  {
    name: "Took", kind: "confidence",
    cell: (row) => lines(duration(secondsBetween(row.started, row.last_event)), `from ${when(row.started, "day")}`),
  },
  {
    name: "Last event", kind: "finish", sort: "attention",
    cell: (row, { now }) => lines(moment(row.last_event, now), when(row.last_event)),
  },
];

export const columnsOf = (state, status) => (state === "finished" ? FINISHED : open(status));

export const rowOf = (row, columns, status) =>
  h("tr", { "data-key": keyOf(row), class: row.alerts.length > 0 && "alerting" },
    columns.map(({ kind, cell }) => h("td", { class: kind }, cell(row, status))));
