import { address, change } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { amount, count, plural } from "../format.js";
import { activity, card, empty, gauge, select, table } from "../parts.js";
import { map } from "./map.js";

const SIZES = [8, 16, 24, 40, 60];
const LISTED = 40;

export const restMs = 700;
export const title = () => "Process";
export const load = ({ activities }) => get("process", { activities });

export function render(data, asked, status) {
  if (!data.total) return h("div.card", empty("Nothing to map yet", "The map is drawn from cases as they arrive."));
  const drawn = data.activities.slice(0, data.mapped);
  const elsewhere = status.open - drawn.reduce((sum, each) => sum + each.open, 0);
  const sizes = SIZES.filter((_, index) => index === 0 || SIZES[index - 1] < data.total);
  return [
    h("h1.hidden", "Process"),
    h("div.split.wide-first",
      card("Process map",
        data.mapped < data.total && [
          `The busiest ${data.mapped} of ${count(data.total)} activities.`,
          elsewhere > 0 && ` ${plural(elsewhere, "open case is", "open cases are")} at the others.`,
        ],
        h("div.legend",
          h("span.key.seen", "Main routes"), h("span.key.expected", "Where open cases go next"),
          h("span.key.waiting", "Open cases here"), h("span.key.alerting", "Alerts"), h("span.spacer"),
          sizes.length > 1 && select("Activities on the map", String(sizes.find((size) => size >= data.mapped)),
            sizes.map((size) => [String(size), size < data.total ? `${size} activities` : "All activities"]),
            (activities) => change({ activities }))),
        map(drawn, data.routes)),
      work(data.activities)),
  ];
}

function work(activities) {
  const busy = activities.filter((each) => each.open || each.to_come >= 0.05)
    .sort((a, b) => b.to_come - a.to_come || b.open - a.open);
  const most = Math.max(1, ...busy.map((each) => each.to_come));
  const rows = busy.slice(0, LISTED).map((each) => [
    activity(each.label),
    each.open ? h("a", { href: address("./", { activity: each.label }) }, count(each.open)) : h("span.hint", "–"),
    h("span.chance", gauge(each.to_come / most), h("span", amount(each.to_come))),
  ]);
  return card("Work to come", "Open cases that are expected still to need each activity.",
    rows.length ? table("work", ["Activity", "Here now", "To come"], rows) : empty("No open cases"),
    busy.length > LISTED && h("p.hint", `And ${plural(busy.length - LISTED, "activity", "activities")} with less.`));
}
