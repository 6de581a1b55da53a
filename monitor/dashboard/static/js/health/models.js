// The trainer's reports: accuracy, drift, and what became of each new model.

import { chart, evenTicks, line, moments } from "../chart.js";
import { h } from "../dom.js";
import { ms, percent, plural, styleFor, when } from "../format.js";
import { card, empty, moment } from "../parts.js";

const VERDICTS = {
  first: "is the first model", promoted: "was promoted", refused: "was refused",
  held: "won, but a rollback holds it back", superseded: "won, but another model was published first",
};
const TRIGGERS = { no_model: "an empty store", cases: "new cases", time: "the schedule", drift: "drift" };

export function accuracy(data) {
  const reports = data.accuracy.toSorted((a, b) => ms(a.time) - ms(b.time));
  if (!reports.length) {
    return card("Live accuracy", null, empty("No figures yet",
      [h("code", "aston trainer"), " scores the predictions of each case when it finishes."]));
  }
  const changes = data.decision.filter(({ verdict }) => verdict === "promoted" || verdict === "first");
  const models = Map.groupBy(reports, (report) => report.model);
  // A model that was put in place by hand shows only in its first report.
  const marks = new Map([...[...models].map(([name, [first]]) => [name, first.time]), ...changes.map((each) => [each.model, each.time])]);
  const from = ms(reports[0].time);
  const to = Math.max(ms(reports.at(-1).time), ...[...marks.values()].map(ms));
  const within = (pairs) => pairs.filter(([time]) => time >= from).sort(([a], [b]) => a - b);
  const series = (field, kind) => [...models.values()].map((own) => line(own.map((report) => [
    ms(report.time), report[field],
    `${report.model}: ${percent(report[field])} over ${plural(report.cases, "case")}, ${when(report.time)}`,
  ]), kind));
  return card("Live accuracy", "Published predictions against what then happened, for each model.",
    h("div.legend", h("span.key.expected", "Similarity of the path"), h("span.key.seen", "Next step right"),
      data.drift.length > 0 && h("span.key.drift", "Drift")),
    chart("Live accuracy over time",
      { ticks: evenTicks(from, to, to > from ? 3 : 1), label: (time) => when(time, styleFor(from, to, Date.now())) },
      { ticks: evenTicks(0, 1, 4), label: percent },
      moments(within([...marks].map(([name, time]) => [ms(time), name]))),
      moments(within(data.drift.map((each) => [ms(each.time), "drift"])), "alert", 1),
      ...series("next_activity", "quiet"), ...series("similarity")));
}

export function decisions(data) {
  const events = [...data.decision, ...data.drift].sort((a, b) => ms(b.time) - ms(a.time));
  return card("Drift and new models", null, events.length
    ? h("ol.events.scroll.tall", { tabindex: 0 }, events.map((event) =>
      h("li", h("div", event.type === "drift" ? drift(event) : decision(event)), h("span.hint", moment(event.time, Date.now())))))
    : empty("Nothing yet", "No drift has been found, and no new model has been tried."));
}

const drift = ({ model, before, after }) => [
  h("b.alert", `Drift in ${model}`),
  h("div.hint", `Similarity fell from ${percent(before)} to ${percent(after)}.`),
];

const decision = ({ model, current, verdict, trigger, scores }) => [
  h("b", { class: verdict === "promoted" && "good" }, `${model ?? "A challenger"} ${VERDICTS[verdict]}`),
  h("div.hint",
    scores && `${percent(scores.challenger)} against ${current}'s ${percent(scores.current)} on ${plural(scores.cases, "case")}. `,
    `Trained because of ${TRIGGERS[trigger]}.`),
];
