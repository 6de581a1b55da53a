// Numbers and times as people say them. Times come as ISO text or as milliseconds.

const UNITS = [
  ["y", 31_557_600, 2], ["d", 86_400, 2], ["h", 3600, 1.5], ["min", 60, 1.5], ["s", 1, 1],
];
const formatter = (options) => new Intl.DateTimeFormat(undefined, options);
const DAY = { day: "numeric", month: "short" };
const HOUR = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const FORMATS = {
  second: formatter({ ...HOUR, second: "2-digit" }),
  hour: formatter(HOUR),
  day: formatter(DAY),
  dayHour: formatter({ ...DAY, ...HOUR }),
  date: formatter({ ...DAY, year: "numeric" }),
  dateHour: formatter({ ...DAY, year: "numeric", ...HOUR }),
  full: formatter({ dateStyle: "medium", timeStyle: "long", hourCycle: "h23" }),
};
const WHOLE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });

export const ms = (time) => new Date(time).getTime();
export const secondsBetween = (from, to) => (ms(to) - ms(from)) / 1000;
export const when = (time, style = "dayHour") => FORMATS[style].format(ms(time));
export const count = (number) => WHOLE.format(number);
export const amount = (number) => (number < 10 ? SHORT : WHOLE).format(number);
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const words = (name) => name.replaceAll("_", " ");

export function percent(share) {
  if (share > 0 && share < 0.0001) return "<0.01%";
  if (share < 0.0095) return `${+(share * 100).toPrecision(1)}%`;
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(share * 100)}%`;
}

export function duration(seconds) {
  const size = Math.abs(seconds);
  const [unit, length] = UNITS.find(([, each, least]) => size >= each * least) ?? [];
  if (unit) return `${count(size / length)} ${unit}`;
  return size < 0.0005 ? "0 s" : `${count(size * 1000)} ms`;
}

export function relative(time, now) {
  const ahead = secondsBetween(now, time);
  if (Math.abs(ahead) < 10) return "now";
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(ahead)} ago`;
}

/** The least that tells apart times within this stretch, for a reader whose clock says `now`. */
export function styleFor(from, to, now) {
  const seconds = secondsBetween(from, to);
  const near = Math.max(Math.abs(secondsBetween(now, from)), Math.abs(secondsBetween(now, to)));
  if (near > 300 * 86_400) return "date";
  if (seconds > 3 * 86_400) return "day";
  const today = [from, to].every((time) => when(time, "date") === when(now, "date"));
  if (!today) return "dayHour";
  return seconds < 180 ? "second" : "hour";
}

export function range(from, to, now) {
  const style = styleFor(from, to, now);
  const spansDays = style === "dayHour" && when(from, "date") !== when(to, "date");
  return FORMATS[spansDays ? "day" : style].formatRange(ms(from), ms(to));
}

/** Long names often differ only at the end, so the middle goes. */
export function clip(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const tail = Math.floor(most * 0.4);
  return `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `550 12px ${getComputedStyle(document.body).fontFamily}`;

export const widthOf = (text) => ruler.measureText(text).width;

/** SVG has no ellipsis of its own. */
export function fit(text, pixels) {
  let most = Math.min(text.length, Math.ceil(pixels / 4));
  while (most > 5 && widthOf(clip(text, most)) > pixels) most--;
  return clip(text, most);
}

/** A label's activity and, if it ends in one of XES's standard transitions, its lifecycle. */
export function labelParts(label) {
  const match = /^(.+)\+(schedule|assign|reassign|start|suspend|resume|complete|withdraw)$/s.exec(label);
  return match ? match.slice(1) : [label];
}
