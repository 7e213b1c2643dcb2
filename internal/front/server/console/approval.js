// One approval, as its reviewer reads it. All of the subject is shown, since what is hidden would be approved too.

import { badge, element, facts, faint, fill, heading } from "./dom.js";
import { clock } from "./format.js";

/** @typedef {{role: string, tool?: string, text?: string}} Turn */
/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} status
 * @property {string} [stage]
 * @property {string} [guard]
 * @property {string} [tenant]
 * @property {string} [run_id]
 * @property {string} [reason]
 * @property {any} [subject]
 * @property {string} [created]
 * @property {string} expires
 * @property {Turn[]} [turns]
 * @property {number} [turns_omitted]
 * @property {string} [reviewer]
 * @property {string} [note]
 */

/** It is more than a line of the list can show, so that the line ends in an ellipsis. */
const gistLength = 200;

const { rawJSON } = /** @type {{rawJSON?: (text: string) => object}} */ (JSON);

/**
 * JSON.parse that keeps the digits of a long number, such as an account's, which a double would round to another.
 * @param {string} text
 */
export function exactly(text) {
  /** @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
  function revive(_, value, context) {
    if (typeof value !== "number" || String(value) === context?.source) return value;
    if (rawJSON && context?.source) return rawJSON(context.source);
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? "(a number too long for this browser to show)" : value;
  }
  return JSON.parse(text, revive);
}

/** @param {unknown} value */
const block = (value) => element("pre", {}, typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** @param {string} id @param {[string, unknown][]} entries */
function pairs(id, entries) {
  const list = element("dl", { id, className: "pairs" });
  fill(list, entries.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, block(value))]));
  return list;
}

/** A model's arguments come as a string of JSON, unless its tool takes free text. @param {unknown} given */
function decoded(given) {
  try {
    return typeof given === "string" ? exactly(given) : given;
  } catch {
    return given;
  }
}

/** Quotes a string that could be taken for another kind of value, or whose ends cannot be seen. @param {unknown} value */
function unmistakable(value) {
  if (typeof value !== "string") return value;
  const isPlain = value !== "" && value === value.trim() && decoded(value) === value;
  return isPlain ? value : JSON.stringify(value);
}

/** @param {unknown} given */
function toolArguments(given) {
  const value = decoded(given ?? {});
  const hasMembers = Boolean(value) && Object.getPrototypeOf(value) === Object.prototype && Object.keys(value).length > 0;
  if (!hasMembers) return block(given ?? {});
  return pairs("arguments", Object.entries(value).map(([name, member]) => [name, unmistakable(member)]));
}

/** An answer can have a "name" too, and is no tool for that. @param {Approval} a @returns {string | undefined} */
export const toolOf = (a) => (a.stage?.startsWith("tool_") ? a.subject?.name : undefined);

/** @param {Approval} a */
function subject(a) {
  if (a.subject === undefined) return [];
  if (!toolOf(a)) return [element("h3", {}, "What waits"), block(a.subject)];
  const others = Object.entries(a.subject).filter(([name]) => !["id", "type", "name", "arguments"].includes(name));
  const hasArguments = a.stage === "tool_call" || a.subject.arguments !== undefined;
  return [
    ...(hasArguments ? [element("h3", {}, "Arguments"), toolArguments(a.subject.arguments)] : []),
    ...others.flatMap(([name, value]) => [element("h3", {}, name), block(value)]),
  ];
}

/** The start of what waits, which tells it from the others in a list. @param {Approval} a */
export function gist(a) {
  const value = a.stage === "tool_call" ? decoded(a.subject?.arguments) : a.subject;
  return (JSON.stringify(value) ?? "").slice(0, gistLength);
}

/** @param {Approval} a */
function turns(a) {
  if (!a.turns) return [];
  return [
    element("h3", {}, "The turns before it, masked"),
    Boolean(a.turns_omitted) && faint(`Earlier turns that are not shown: ${a.turns_omitted}`),
    pairs("turns", a.turns.map((turn) => [turn.tool ? `${turn.role} · ${turn.tool}` : turn.role, turn.text ?? ""])),
  ];
}

/** @type {Record<string, string>} */
const nextSteps = {
  approved: "It goes through once, when the caller sends it again.",
  used: "It has gone through.",
  expired: "Its time ran out. The caller must ask again.",
};

/** @param {Approval} a */
export function approvalDetails(a) {
  const status = Object.assign(badge(a.status), { id: "status" });
  return [
    heading(status, element("h2", {}, toolOf(a) || a.stage)),
    a.reason && element("p", { id: "reason" }, element("strong", {}, `${a.guard}: `), a.reason),
    nextSteps[a.status] && element("p", {}, nextSteps[a.status]),
    facts({ tenant: a.tenant, stage: a.stage, run: a.run_id, expires: clock(a.expires), reviewer: a.reviewer, id: a.id }),
    a.note && element("p", { id: "given-note" }, element("strong", {}, "Note: "), a.note),
    ...subject(a),
    ...turns(a),
  ];
}
