import { address, go } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { duration, ms, percent, plural, range, relative, secondsBetween, when, words } from "../format.js";
import { activity, card, chance, figure, finishWord, finishing, flag, moment, outcome, table } from "../parts.js";
import { lastList } from "../worklist/view.js";
import { branches } from "./branches.js";
import { comparison } from "./comparison.js";
import { history } from "./history.js";
import { timeline } from "./timeline.js";

const CHANCES_SHOWN = 60;
const LEAST_CHANCE = 0.005;

export const restMs = 200;
export const title = ({ id }) => id ?? "Case";
export const load = ({ id, run, until, at }) => get("case", { id, run, until, at });

export function onKey(event) {
  if (event.key === "Escape") go(lastList.address);
}

export function render(data, asked, status) {
  const { prediction } = data;
  return [
    h("div.heading",
      h("div.back", h("a", { href: lastList.address }, "← Worklist")),
      h("h1", h("bdi", data.case_id)), outcome(data.outcome), data.flags.map(flag), otherRuns(data)),
    h("div.tiles", figures(data, status)),
    alerts(data, status),
    h("div.split",
      timeline(data, status),
      h("div.stack",
        data.comparison && comparison(data),
        prediction && branches(data),
        prediction?.forecast && chances(prediction.forecast),
        history(data, status))),
  ];
}

function otherRuns(data) {
  const others = data.runs.filter(({ run }) => run !== data.run);
  return others.length > 0 && h("span.hint", "Same id: ", others.map(({ run, started }, index) => [
    index > 0 && ", ", h("a", { href: address("case", { id: data.case_id, run }) }, when(started, "dateHour")),
  ]));
}

function figures(data, status) {
  const { now } = status;
  const { path, confidence, finish } = data.expected ?? {};
  return [
    figure("Started", moment(data.started, now), when(data.started, "dateHour")),
    figure("Last event", activity(data.recent.at(-1)), moment(data.last_event, now)),
    data.outcome && figure("Took", duration(secondsBetween(data.started, data.last_event)), plural(data.events, "event")),
    path && figure("Expected next", path.length ? activity(path[0]) : "Ends here", `${percent(confidence)} likely`),
    finish && figure(finishWord(status), finishing(finish, now), range(finish.p10, finish.p90, now)),
  ];
}

function alerts(data, { now }) {
  const isRaised = (alert) => !alert.cleared_at && !data.outcome;
  const newest = data.alerts.toReversed();
  const cleared = newest.filter((alert) => !isRaised(alert));
  const item = (alert) => h("div.alarm", { class: isRaised(alert) && "raised", "data-key": alert.id },
    h("b", h("bdi", alert.rule)),
    h("span", summary(alert, isRaised(alert), now)),
    h("span.hint",
      isRaised(alert) && alert.evidence?.deadline && `due ${relative(alert.evidence.deadline, now)} · `,
      alert.raised_at && `raised ${relative(alert.raised_at, now)}`,
      alert.cleared_at && ` · cleared ${relative(alert.cleared_at, now)}`));
  return newest.length > 0 && h("section.alarms", { "aria-label": "Alerts" },
    newest.filter(isRaised).map(item), cleared.slice(0, 3).map(item));
}

/** An alert tells how things stood when it was raised, which its deadline may have overtaken. */
function summary({ kind, summary: text, evidence }, isRaised, now) {
  const deadline = isRaised && evidence?.deadline;
  if (deadline && ms(deadline) < ms(now)) return `Past the deadline of ${when(deadline)}.`;
  return text ?? `A ${words(kind)} alert, from before what the topic still holds.`;
}

function chances(forecast) {
  const [next, ever] = [forecast.next, forecast.chances].map((each) => new Map(Object.entries(each)));
  const share = (name) => Math.max(ever.get(name) ?? 0, next.get(name) ?? 0);
  const names = [...new Set([...ever.keys(), ...next.keys()])].filter((name) => share(name) >= LEAST_CHANCE);
  const shown = names.sort((a, b) => share(b) - share(a)).slice(0, CHANCES_SHOWN);
  // A few dozen sampled futures cannot show that something is certain.
  const cell = (value) => (value >= LEAST_CHANCE ? chance(Math.min(value, 0.999)) : h("span.hint", "–"));
  return card("Chances", names.length > shown.length && `The likeliest ${shown.length} of ${names.length} activities.`,
    h("div.scroll.tall", { tabindex: 0 }, table("chances", ["Activity", "Comes next", "Comes at all"], [
      ...shown.map((name) => [activity(name), cell(next.get(name)), cell(ever.get(name))]),
      ...(forecast.ends >= LEAST_CHANCE ? [[h("i", "The case ends"), cell(forecast.ends), null]] : []),
    ])));
}
