// Chooses the view, and keeps it up to date with one request at a time.

import { followLinks, parameters } from "./address.js";
import { Refusal } from "./api.js";
import * as caseView from "./case/view.js";
import { h, show } from "./dom.js";
import { header, notices, signIn } from "./frame.js";
import * as health from "./health/view.js";
import { live, watch } from "./live.js";
import { chance, empty } from "./parts.js";
import * as process from "./process/view.js";
import * as worklist from "./worklist/view.js";

const VIEWS = { "": worklist, case: caseView, process, health };
const IDLE_MS = 5000; // "5 min ago" changes even when nothing else does.
const main = document.getElementById("view");
const viewName = () => location.pathname.split("/").pop();

let shown = {};
let busy = false;
let wanted = false;
let wake = () => {};

function drawFrame() {
  show(document.getElementById("top"), header(viewName(), drawFrame));
  show(document.getElementById("notices"), notices());
  const alerts = live.status?.alerting ? `(${live.status.alerting}) ` : "";
  document.title = `${alerts}${VIEWS[viewName()].title(parameters())} · Aston`;
  document.body.classList.toggle("stale", live.lost || live.status?.state === "offline");
}

async function drawView() {
  const [url, name, asked, { status }] = [location.href, viewName(), parameters(), live];
  let content;
  try {
    const data = status.loaded && (await VIEWS[name].load(asked));
    if (url !== location.href) return;
    content = data ? VIEWS[name].render(data, asked, live.status) : empty("Reading the topics", chance(status.progress));
  } catch (error) {
    if (!(error instanceof Refusal)) return live.lost || console.error(error);
    content = empty("This cannot be shown", error.message, h("a", { href: "./" }, "Go to the worklist"));
  }
  if (live.locked) return;
  show(main, h("div.page", { "data-key": name }, content));
  if (shown.name !== undefined && shown.name !== name) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
    VIEWS[name].arrive?.();
  }
  shown = { name, revision: status.revision, at: Date.now() };
}

async function refresh() {
  wanted = true;
  if (busy) return;
  busy = true;
  while (wanted && live.status && !live.locked) {
    wanted = false;
    const started = performance.now();
    await drawView();
    // Resting in proportion to the work keeps a slow server or a slow browser from piling up.
    const rest = Math.min(2000, Math.max(VIEWS[viewName()].restMs, 2 * (performance.now() - started)));
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, rest);
    });
  }
  busy = false;
}

function onStatus() {
  drawFrame();
  if (live.locked) {
    shown = {};
    show(main, signIn());
  } else if (!live.lost && !(document.hidden && shown.at)) {
    if (live.status.revision !== shown.revision || Date.now() - shown.at > IDLE_MS) refresh();
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const search = event.key === "/" && document.querySelector("input[type=search]");
  if (search) {
    event.preventDefault();
    search.focus();
    search.select();
  }
  VIEWS[viewName()].onKey?.(event);
}

addEventListener("popstate", () => {
  drawFrame();
  refresh();
  wake();
});
addEventListener("keydown", onKey);
history.scrollRestoration = "manual";
followLinks();
drawFrame();
watch(onStatus);
