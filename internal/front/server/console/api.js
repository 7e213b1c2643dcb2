// Requests to the server, and what a page does when they fail.

import { byId, fill } from "./dom.js";
import { askForKey, keysToTry, keyWorked } from "./keys.js";

const unreachable = "The server did not answer. Check that guardrail serve is still running at this address.";
const pollMilliseconds = 3000;
const pollTimeout = 30_000;

/** Failure is a request that got no good answer. */
class Failure extends Error {
  /** @param {string} message @param {string} [code] the server's own */
  constructor(message, code = "") {
    super(message);
    this.code = code;
  }
}

/** @typedef {{signal: AbortSignal, body?: object, parse?: (text: string) => any}} Options */

/** @param {string} path @param {string} key @param {Options} options */
async function send(path, key, { signal, body, parse = JSON.parse }) {
  let response, text;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(key && { "Guardrail-Key": key }) },
      body: JSON.stringify(body),
      signal,
    });
    text = await response.text();
  } catch {
    throw new Failure(unreachable);
  }
  if (!response.headers.get("Content-Type")?.startsWith("application/json")) {
    throw new Failure(`Something other than guardrail answered, with status ${response.status}. Check the server and any proxy before it.`);
  }
  const answer = parse(text);
  if (!response.ok) throw new Failure(answer.error?.message ?? `The server answered with status ${response.status}.`, answer.error?.code);
  return answer;
}

/**
 * Sends a request with the page's key, and asks for a key if it needs one. It gives no answer once the signal has fired.
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<any>}
 */
export async function ask(path, options) {
  const keys = keysToTry();
  for (const key of keys) {
    try {
      const answer = await send(path, key, options);
      options.signal.throwIfAborted();
      keyWorked(key);
      return answer;
    } catch (error) {
      if (options.signal.aborted || !needsKey(error)) throw error;
    }
  }
  askForKey(keys.at(-1) !== "");
  throw new Failure("This needs a key.", "invalid_api_key");
}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof Failure && error.code === code;

/** @param {unknown} error */
export const needsKey = (error) => hasCode(error, "invalid_api_key") || hasCode(error, "wrong_key");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Says why a page is not up to date, and dims what it shows. Without an error it ends that.
 * @param {unknown} [error]
 */
export function showTrouble(error) {
  document.body.classList.toggle("locked", hasCode(error, "no_approver_key") || needsKey(error));
  document.body.classList.toggle("stale", Boolean(error));
  byId("notice").hidden = !error || needsKey(error);
  fill(byId("notice"), [Boolean(error) && messageOf(error)]);
}

/**
 * Shows a route's answer now and every few seconds, until the signal fires or a key is needed.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(answer: any) => void | Promise<void>} show
 * @param {Options["parse"]} [parse]
 */
export async function poll(path, signal, show, parse) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    // Drawing again would take away what the user is copying.
    const isSelecting = getSelection()?.type === "Range";
    try {
      if (isFirst || (!document.hidden && !isSelecting)) {
        await show(await ask(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(pollTimeout)]), parse }));
        showTrouble();
      }
    } catch (error) {
      if (signal.aborted) return;
      showTrouble(error);
      if (needsKey(error)) return;
    }
    await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
  }
}
