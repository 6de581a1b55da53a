// The link to the server: its latest status, and whether that is still fresh.

import { get } from "./api.js";

const SILENCE_MS = 8000; // The server speaks every two seconds.
const RETRY_MS = 1000;
const HIDDEN_MS = 30_000;

export const live = { status: null, heard: 0, lost: false, locked: false };

let listener, stream, timer;
let attempt = 0;

export function watch(onChange) {
  listener = onChange;
  document.addEventListener("visibilitychange", connect);
  connect();
}

export async function connect() {
  const mine = ++attempt;
  stream?.close();
  clearTimeout(timer);
  try {
    const { signed_in: signedIn } = await get("session");
    const status = signedIn && (await get("status"));
    if (mine !== attempt) return;
    live.locked = !signedIn;
    if (signedIn) listen(status);
    else listener();
  } catch {
    if (mine === attempt) lose();
  }
}

function listen(status) {
  hear(status);
  // Browsers allow six connections to a host, which tabs in the background would use up.
  if (document.hidden) return after(HIDDEN_MS, connect);
  stream = new EventSource("api/stream?events=status");
  stream.addEventListener("status", (event) => hear(JSON.parse(event.data)));
  stream.onerror = lose;
}

function hear(status) {
  Object.assign(live, { status, heard: Date.now(), lost: false });
  after(SILENCE_MS, lose);
  listener();
}

function lose() {
  stream?.close();
  live.lost = true;
  after(RETRY_MS, connect);
  listener();
}

function after(delay, action) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}
