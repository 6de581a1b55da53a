// How the prediction changed with each event.

import { band, chart, evenTicks, level, line } from "../chart.js";
import { h } from "../dom.js";
import { count, ms, percent, range, styleFor, when } from "../format.js";
import { activity, card, finishWord, path, table } from "../parts.js";

export function history(data, status) {
  const entries = data.timeline.filter((entry) => entry.expected).sort((a, b) => b.position - a.position);
  if (!entries.length) return null;
  const ended = data.outcome === "ended";
  const rows = entries.map(({ position, label, expected, similarity, model }) => [
    h("span.hint", { title: `Model ${model}` }, count(position)),
    activity(label),
    path(expected),
    ended ? percent(similarity) : expected.finish && when(expected.finish.p50),
  ]);
  return card("How the prediction changed",
    data.trend[0]?.finish && `${finishWord(status)} after each event. Eight in ten cases fall within the band.`,
    trend(data, status),
    h("div.scroll.tall", { tabindex: 0 },
      table("history", ["#", "After", "Expected path", ended ? "Alike" : "Finish"], rows)));
}

function trend(data, { now }) {
  const points = data.trend.filter((point) => point.finish);
  if (points.length < 2) return null;
  const series = (name) => points.map(({ position, finish }) => [
    position, ms(finish[name]), `After event ${position}: ${when(finish.p50)} (${range(finish.p10, finish.p90, now)})`,
  ]);
  const [low, middle, high] = ["p10", "p50", "p90"].map(series);
  const mark = data.outcome ? data.outcome === "ended" && [ms(data.last_event), "actual"] : [ms(now), "now"];
  const times = [...low, ...high].map(([, time]) => time).concat(mark ? mark[0] : []);
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const [first, last] = [points[0].position, points.at(-1).position];
  const stride = Math.ceil((last - first) / 10);
  const ticks = Array.from({ length: Math.floor((last - first) / stride) + 1 }, (_, index) => first + index * stride);
  return chart("The expected finish after each event",
    { ticks, label: count, to: last },
    { ticks: evenTicks(from, to, 3), label: (time) => when(time, styleFor(from, to, now)) },
    band(low, high), mark && level(...mark), line(middle));
}
