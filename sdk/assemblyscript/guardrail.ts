// The SDK for writing a guardrail guard in AssemblyScript.
//
// A guard exports check(): Verdict. It may export configure(): Verdict, which runs once, when the
// policy loads, and where a block fails the load.

import * as host from "./host";
import { address, utf8 } from "./host";
import { Value } from "./value";

export { Pattern, fold } from "./pattern";
export { Entry, Match, Message, Request, RunContext, Tool, Usage, request } from "./request";
export { Kind, Value, quote } from "./value";

/** A guard's answer. */
export type Verdict = i32;

/** Lets the request go on to the next guard. */
export const pass: Verdict = 0;

/** Refuses the request. The reason reaches callers and logs, so name the kind and the place of a finding rather than quoting it. */
export function block(reason: string = ""): Verdict {
  const bytes = utf8(reason);
  host.block(address(bytes), bytes.byteLength);
  return 1;
}

/** Holds the request until a person approves it. */
export function ask(reason: string = ""): Verdict {
  const bytes = utf8(reason);
  host.ask(address(bytes), bytes.byteLength);
  return pass;
}

/** Ends the call with an error, for a guard that cannot decide. It does not return. */
export function fail(reason: string): Verdict {
  const bytes = utf8(reason);
  host.fail(address(bytes), bytes.byteLength);
  return unreachable();
}

/** The guard's config table. */
export const config: Value = new Value("/config");

/** Adds a line to the record of this call. There is no console. */
export function log(message: string): void {
  const bytes = utf8(message);
  host.log(address(bytes), bytes.byteLength);
}

/** Attaches a fact to the verdict, such as a score. The value must be JSON; see quote. */
export function detail(key: string, json: string): void {
  const name = utf8(key);
  const value = utf8(json);
  host.detail(address(name), name.byteLength, address(value), value.byteLength);
}

/**
 * Declares that the guard judges each message or tool result alone. Call it from configure.
 * The host then asks about one at a time and remembers the answer.
 */
export function perEntry(): void {
  detail("per_entry", "true");
}

/**
 * Counts one event under key and returns true, unless limit events already lie within the window.
 * The host takes the event back if the request does not pass. The policy must say grant = ["counter"].
 */
export function take(key: string, limit: i32, windowMs: i64): bool {
  if (windowMs < 1 || windowMs > i64(u32.MAX_VALUE)) fail("a counter's window must be from 1 ms to 49 days");
  const bytes = utf8(key);
  return host.take(address(bytes), bytes.byteLength, limit, u32(windowMs)) != 0;
}

/**
 * Puts a JSON request to one of the policy's models. The reply is valid until the next call, and a
 * failure ends the check with an error. The policy must say grant = ["model:NAME"].
 */
export function model(name: string, json: string): Value {
  const which = utf8(name);
  const body = utf8(json);
  host.call(address(which), which.byteLength, address(body), body.byteLength);
  return new Value("/reply");
}

/** Takes the place of the env.abort import; see asconfig.json. The message may quote checked text, so it is left out. */
export function onAbort(_message: string | null, file: string | null, line: u32, column: u32): void {
  fail(`aborted at ${file ? file : "?"}:${line}:${column}`);
}
