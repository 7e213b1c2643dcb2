// Numbers and times, as people read them.

import { element } from "./dom.js";

/** @param {number} n */
const rounded = (n) => String(Number(n.toPrecision(n < 100 ? 2 : 3)));

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1) return `${rounded(ms * 1000)} µs`;
  if (ms < 1000) return `${rounded(ms)} ms`;
  return `${rounded(ms / 1000)} s`;
}

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/**
 * The time of day, with the date unless that is today.
 * @param {string | number} when
 */
export function clock(when) {
  const date = new Date(when);
  const time = date.toLocaleTimeString("en-GB");
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? time : `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })} ${time}`;
}

/** @param {string} when */
export const timeElement = (when) => element("time", { dateTime: when, title: when }, clock(when));
