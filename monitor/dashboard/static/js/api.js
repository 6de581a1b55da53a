import { address } from "./address.js";

/** The server's own refusal, unlike a failure to reach it. */
export class Refusal extends Error {}

async function ask(url, options) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(15_000) });
  if (response.ok) return response.json();
  throw new Refusal((await response.json()).error);
}

export const get = (name, values) => ask(address(`api/${name}`, values));

export const post = (name, body) =>
  ask(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
