// A finished case: what was predicted at one point, beside what then happened.

import { change } from "../address.js";
import { h } from "../dom.js";
import { count, ms, percent, plural, range, when } from "../format.js";
import { activity, card, step, table } from "../parts.js";

export function comparison({ comparison: made, outcome, last_event: end }) {
  const ended = outcome === "ended";
  const sides = ([predicted, actual]) => [
    predicted && step(predicted, "future"),
    predicted === actual ? h("span.good", { title: "The same" }, "✓") : h("span.warning", { title: "Different" }, "≠"),
    actual && step(actual),
  ];
  const longest = Math.max(made.predicted_steps, made.actual_steps);
  const isCut = made.pairs.length < longest;
  return card("Predicted beside actual",
    ended
      ? `${percent(made.similarity)} alike: ${plural(made.predicted_steps, "step")} predicted, ${count(made.actual_steps)} taken.`
      : "No end was seen, so the actual path may be incomplete.",
    h("label.slider",
      h("span", `As predicted after event ${count(made.position)}, `, h("b", activity(made.after))),
      made.last > made.first && h("input", {
        type: "range", min: made.first, max: made.last, value: made.position,
        oninput: (event) => change({ at: event.target.value }),
      })),
    table("pairs", ["Predicted", h("span.hidden", "Match"), "Actual"], [
      ...made.pairs.map(sides),
      ...(made.finish && ended ? [finishes(made.finish, end)] : []),
    ]),
    isCut && h("p.hint", "Only the first steps of each are compared."));
}

function finishes({ p10, p50, p90 }, end) {
  const within = ms(p10) <= ms(end) && ms(end) <= ms(p90);
  return [
    [`Finish about ${when(p50)}`, h("div.hint", range(p10, p90, end))],
    h("span", { class: within ? "good" : "warning" }, within ? "✓" : "≠"),
    [`Finished ${when(end)}`, h("div.hint", within ? "within the range" : "outside the range")],
  ];
}
