// While the pointer or the focus is among the rows, each keeps its place and only its content changes.

import { get, post } from "../api.js";

let shown = { query: null, cases: [] };

export const keyOf = (row) => JSON.stringify([row.case_id, row.run]);
// A finger leaves a hover behind where it last touched.
const isHeld = () =>
  document.querySelector(".cases tbody :focus-visible") ||
  (matchMedia("(any-pointer: fine), (pointer: none)").matches && document.querySelector(".cases tbody:hover"));

export async function loadRows(query) {
  const data = await get("cases", query);
  const name = JSON.stringify(query);
  if (isHeld() && name === shown.query) {
    const held = await refreshed(shown.cases, data.cases, query.limit);
    data.moved = held.map(keyOf).join() !== data.cases.map(keyOf).join();
    data.cases = held;
  }
  shown = { query: name, cases: data.cases };
  return data;
}

/** The held rows as they are now, and after them the newcomers that the page has room for. */
async function refreshed(held, fresh, limit) {
  const rows = new Map(fresh.map((row) => [keyOf(row), row]));
  const places = new Set(held.map(keyOf));
  const left = held.filter((row) => !rows.has(keyOf(row)));
  if (left.length) {
    const { cases } = await post("cases", { cases: left.map(({ case_id, run }) => ({ case_id, run })) });
    for (const row of cases) if (row) rows.set(keyOf(row), row);
  }
  const newcomers = fresh.filter((row) => !places.has(keyOf(row)));
  return [...held.map((row) => rows.get(keyOf(row)) ?? row), ...newcomers].slice(0, limit);
}

