// What surrounds every view: the header, notices about the data, and signing in.

import { post } from "./api.js";
import { h, s } from "./dom.js";
import { count, when } from "./format.js";
import { connect, live } from "./live.js";

const FAR_BEHIND = 20_000;
const TABS = { "": "Worklist", process: "Process", health: "Health" };
const STATES = { connecting: "Connecting", loading: "Loading", live: "Live", offline: "Stale" };

export function header(view, redraw) {
  const { status } = live;
  const state = live.lost ? "offline" : (status?.state ?? "connecting");
  const tabs = Object.entries(TABS).map(([name, text]) =>
    h("a", { href: `./${name}`, "aria-current": name === view && "page" }, text));
  return h("div.bar",
    h("a.brand", { href: "./" }, h("img", { src: "static/icon.svg", alt: "" }), h("span", "Aston")),
    h("nav", { "aria-label": "Views" }, tabs),
    status?.replaying && h("span.clock",
      { title: "A log is being replayed. Times on this page are counted from the log's own clock." },
      "Replay at ", h("b", when(status.now, "dateHour"))),
    !live.locked && h("span.state", { class: state }, STATES[state]),
    themeButton(redraw));
}

function themeButton(redraw) {
  const root = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.theme === "system" ? system : root.theme) === "dark" ? "light" : "dark";
  const onclick = () => {
    root.theme = other === system ? "system" : other;
    localStorage.setItem("theme", root.theme);
    redraw();
  };
  const label = `Use the ${other} theme`;
  return h("button.icon", { onclick, "data-key": "theme", title: label, "aria-label": label },
    s("svg", { viewBox: "0 0 16 16", width: 16, height: 16 },
      s("circle", { cx: 8, cy: 8, r: 6.5, fill: "none", stroke: "currentColor", "stroke-width": 1.5 }),
      s("path", { d: "M8 1.5a6.5 6.5 0 0 1 0 13z", fill: "currentColor" })));
}

export function notices() {
  const { status } = live;
  if (live.lost) {
    const age = status ? ` This is how things stood at ${when(live.heard, "second")}.` : "";
    return h("p.notice.warning", h("b", "The dashboard does not answer."), `${age} Reconnecting…`);
  }
  if (!status || live.locked) return null;
  return [
    status.state === "offline" &&
      h("p.notice.warning", h("b", "Kafka cannot be read, so this page is stale. "), status.problem),
    status.state === "live" && status.workers_stalled && h("p.notice.warning",
      h("b", "No worker is answering. "), `${count(status.worker_lag)} events are waiting, so this page is behind.`),
    status.state === "live" && status.behind > FAR_BEHIND &&
      h("p.notice", `Catching up: ${count(status.behind)} messages have yet to be read.`),
    status.dropped > 0 && h("p.notice.warning",
      `${count(status.dropped)} long-silent open cases are not shown, to keep within the limits `,
      "dashboard.max_open and dashboard.max_events."),
  ];
}

export function signIn() {
  const onsubmit = async (event) => {
    event.preventDefault();
    const { token, problem } = event.target.elements;
    try {
      await post("session", { token: token.value });
      connect();
    } catch (error) {
      problem.value = error.message;
    }
  };
  return h("form.card.sign-in", { onsubmit },
    h("h1", "Sign in"),
    h("label", { for: "token" }, "Enter this dashboard's access token."),
    h("input", { hidden: true, autocomplete: "username", value: "aston" }), // for password managers
    h("input", {
      id: "token", name: "token", type: "password", autocomplete: "current-password", required: true, autofocus: true,
    }),
    h("output", { name: "problem", role: "alert" }),
    h("button.primary", "Sign in"));
}
