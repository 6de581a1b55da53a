import { address, change, changed, go } from "../address.js";
import { h } from "../dom.js";
import { clip, count } from "../format.js";
import { empty, select } from "../parts.js";
import { loadRows } from "./holding.js";
import { columnsOf, rowOf } from "./rows.js";

const PAGE = 50;
const NO_FILTER = { q: null, activity: null, rule: null, offset: null };

export const restMs = 150;
export const title = () => "Worklist";

const queryOf = ({ state, only, q, activity, rule, sort, order, offset }) =>
  ({ state, only, q, activity, rule, sort, order, offset, limit: PAGE });

export const load = (asked) => loadRows(queryOf(asked));

/** Where the reader was, for when they come back from a case. */
export const lastList = { address: "./", leftFrom: null, scroll: 0, link: null };

export function arrive() {
  if (lastList.link && lastList.address === lastList.leftFrom) {
    scrollTo(0, lastList.scroll);
    links().find((link) => link.href === lastList.link)?.focus({ preventScroll: true });
  }
  lastList.link = null;
}

const links = () => [...document.querySelectorAll(".cases tbody a")];

export function render(data, asked, status) {
  lastList.address = changed({});
  return [
    h("h1.hidden", "Worklist"),
    h("nav.tiles", { "aria-label": "Lists" },
      tile(asked, "Open cases", status.open, {}),
      tile(asked, "With alerts", status.alerting, { only: "alerting" }, "alert"),
      tile(asked, "Later than expected", data.late, { only: "late" }, "warning"),
      tile(asked, "Finished lately", status.finished, { state: "finished" })),
    h("section.card.worklist",
      toolbar(data, asked),
      data.cases.length ? list(data, asked, status) : nothing(data, asked, status),
      data.cases.length > 0 && pager(data, asked)),
  ];
}

function tile(asked, name, number, { state, only }, tone) {
  const current = (asked.state === "finished") === Boolean(state) && asked.only === only;
  return h("a.tile", { href: address("./", { state, only }), "aria-current": current && "true" },
    h("span.name", name),
    h("span.value", { class: number > 0 && tone }, count(number)));
}

function toolbar(data, asked) {
  const filter = (name, noun, counts) => {
    const names = new Set([...Object.keys(counts), ...(asked[name] ? [asked[name]] : [])]);
    const options = [...names].sort().map((each) => [each, clip(each, 48)]);
    return asked.state !== "finished" && options.length > 0 && select(`Filter by ${noun}`, asked[name] ?? "",
      [["", `Any ${noun}`], ...options], (value) => change({ [name]: value, offset: null }));
  };
  const download = address("api/cases.csv", { ...queryOf(asked), offset: null, limit: null });
  return h("div.toolbar",
    h("input", {
      type: "search", value: asked.q ?? "", maxlength: 1000, "aria-label": "Search", "aria-keyshortcuts": "/",
      placeholder: "Search case, activity or resource",
      oninput: (event) => change({ q: event.target.value, offset: null }),
    }),
    filter("activity", "activity", data.activities),
    filter("rule", "alert", data.rules),
    h("span.spacer"),
    data.moved && h("span.held", "Order held while you are in the list"),
    h("a.button", { href: download, download: true }, "Export CSV"));
}

function list(data, asked, status) {
  const columns = columnsOf(asked.state, status);
  return h("table.cases", { class: asked.state === "finished" && "finished" },
    h("thead", h("tr", columns.map((column) => heading(column, asked)))),
    h("tbody", { onclick: openRow, onmouseleave: () => change({}) },
      data.cases.map((row) => rowOf(row, columns, status))));
}

function heading({ name, kind, sort, hint }, asked) {
  const current = sort === (asked.sort ?? "attention");
  const descending = current && asked.order === "desc";
  const onclick = () => change({ sort, order: current && !descending ? "desc" : null, offset: null });
  const direction = current && (descending ? "descending" : "ascending");
  return h("th", { scope: "col", class: kind, title: hint, "aria-sort": direction },
    sort ? h("button", { onclick }, name) : name);
}

function openRow(event) {
  const link = event.target.closest("tr")?.querySelector("a");
  Object.assign(lastList, { leftFrom: lastList.address, scroll: scrollY, link: link?.href });
  if (link && !event.target.closest("a") && getSelection().isCollapsed) go(link.getAttribute("href"));
}

function pager({ total }, asked) {
  const offset = Number(asked.offset ?? 0);
  const turn = (text, to, possible) =>
    h("button", { disabled: !possible, onclick: () => { go(changed({ offset: to || null })); scrollTo(0, 0); } }, text);
  return h("footer",
    h("span", total > PAGE && `${count(offset + 1)}–${count(Math.min(offset + PAGE, total))} of `,
      count(total), total === 1 ? " case" : " cases"),
    h("span.keys", h("kbd", "/"), " search ", h("kbd", "j"), " ", h("kbd", "k"), " move ", h("kbd", "Enter"), " open"),
    total > PAGE && [
      turn("Previous", Math.max(offset - PAGE, 0), offset > 0),
      turn("Next", offset + PAGE, offset + PAGE < total),
    ]);
}

function nothing({ total }, asked, status) {
  const link = (text, values) => h("a", { href: changed(values) }, text);
  if (total) return empty("The list has grown shorter", link("Go to its first page", { offset: null }));
  if (asked.q || asked.activity || asked.rule) {
    return empty("No case matches", link("Clear the search and the filters", NO_FILTER),
      asked.q && asked.state !== "finished" && link("Search the finished cases", { state: "finished", only: null }));
  }
  if (asked.state === "finished") return empty("No case has finished yet", "Cases come here when they end or expire.");
  if (asked.only === "alerting") {
    return empty("No alerts", ["The workers raise them by the rules under ", h("code", "[alerts]"), " in config.toml."]);
  }
  if (asked.only === "late") {
    return empty("No case is running late", "A case comes here when it outlasts the range of its expected finish.");
  }
  if (status.finished) return empty("No open cases", link("See those that have finished", { state: "finished" }));
  return empty("Waiting for the first prediction", "A case appears here as soon as a worker has answered one of its events.",
    ["Start one with ", h("code", "aston worker"), ", then send events, for example with ", h("code", "aston replay LOG"), "."]);
}

export function onKey(event) {
  const rows = links();
  const at = rows.indexOf(document.activeElement);
  if (event.key === "Escape" && at >= 0) document.activeElement.blur();
  const move = { j: 1, k: -1, ...(at >= 0 && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  if (!move) return;
  event.preventDefault();
  rows[Math.max(0, Math.min(at + move, rows.length - 1))]?.focus();
}
