import { change } from "../address.js";
import { get } from "../api.js";
import { bars, chart, evenTicks, line, roundTicks } from "../chart.js";
import { h } from "../dom.js";
import { amount, count, ms, percent, plural, when, words } from "../format.js";
import { card, empty, figure, moment, select, table } from "../parts.js";
import { accuracy, decisions } from "./models.js";

const WINDOWS = [["300", "Last 5 minutes"], ["900", "Last 15 minutes"], ["3600", "Last hour"], ["21600", "Last 6 hours"], ["86400", "Last 24 hours"]];

export const restMs = 900;
export const title = () => "Health";
export const load = ({ seconds }) => get("health", { seconds });

export function render(data, asked, status) {
  return [
    h("div.heading", h("h1", "Health"), h("span.spacer"),
      select("Period", String(data.bar_seconds * data.bars.length), WINDOWS, (seconds) => change({ seconds }))),
    h("div.tiles", figures(data, status)),
    Object.entries(data.unreadable).map(([topic, number]) =>
      h("p.notice.warning", `${plural(number, "message")} on the ${topic} topic could not be read. Is this dashboard older than the workers?`)),
    h("div.halves", throughput(data), lag(data), accuracy(data), decisions(data)),
    rejections(data.rejections),
  ];
}

function figures(data, status) {
  const whole = data.bars.slice(-13, -1); // the last bar is still filling
  const rate = whole.reduce((sum, bar) => sum + bar.predictions, 0) / (whole.length * data.bar_seconds);
  const [factor, unit] = rate >= 1 ? [1, "second"] : [60, "minute"];
  const rejected = Object.values(data.rejections.reasons).reduce((sum, number) => sum + number, 0);
  const latest = data.accuracy.findLast((report) => report.model === status.model);
  return [
    figure("Throughput", amount(rate * factor), `predictions a ${unit}`),
    figure("Lag", h("span", { class: status.workers_stalled && "alert" }, status.worker_lag === null ? "–" : count(status.worker_lag)),
      status.worker_lag === null ? "not known" : "events wait for a worker"),
    figure("Rejected", h("span", { class: rejected > 0 && "warning" }, count(rejected)), "messages"),
    figure("Live accuracy", latest ? percent(latest.similarity) : "–", status.model ? `model ${status.model}` : "no model seen yet"),
  ];
}

function overTime(description, data, value, tip, layer) {
  const width = data.bar_seconds * 1000;
  const [from, to] = [ms(data.bars[0].time), ms(data.bars.at(-1).time) + width];
  const points = data.bars.filter((bar) => value(bar) !== null)
    .map((bar) => [ms(bar.time), value(bar), `${when(bar.time, "second")}: ${tip(bar)}`]);
  return chart(description,
    { ticks: evenTicks(from, to, 5), label: (time) => when(time, "hour") },
    { ticks: roundTicks(Math.max(4, ...points.map(([, height]) => height))), label: count },
    layer(points, width));
}

function throughput(data) {
  const busiest = Math.max(...data.bars.map((bar) => bar.predictions)) / data.bar_seconds;
  const [factor, unit] = busiest >= 2 ? [1, "second"] : busiest >= 1 / 30 ? [60, "minute"] : [3600, "hour"];
  return card("Throughput", `Predictions a ${unit}.`,
    overTime("Throughput over time", data, (bar) => (bar.predictions * factor) / data.bar_seconds,
      (bar) => `${plural(bar.predictions, "prediction")}, ${count(bar.rejections)} rejected`, bars));
}

function lag(data) {
  const known = data.bars.some((bar) => bar.lag !== null);
  return card("Lag", "Events waiting for a worker.",
    known
      ? overTime("Lag over time", data, (bar) => bar.lag, (bar) => plural(bar.lag, "event"), (points) => line(points))
      : empty("Not known", "It takes the right to describe the input topic and the workers' group."));
}

function rejections({ reasons, latest }) {
  if (!latest.length) return card("Rejections", null, empty("None", "Every message so far could be used."));
  const source = ({ partition, offset }) => `Partition ${partition}, offset ${offset}`;
  return card("Rejections", "Messages that the workers could not use, and the latest of them.",
    h("div.reasons", Object.entries(reasons).map(([reason, number]) =>
      h("span.tag.warning", `${words(reason)} `, h("b", count(number))))),
    h("div.scroll.tall", { tabindex: 0 }, table("rejections", ["When", "Why", "Message"], latest.map((each) => [
      moment(each.time, Date.now()),
      each.detail,
      h("code", { title: each.source && source(each.source) }, each.excerpt),
    ]))));
}
