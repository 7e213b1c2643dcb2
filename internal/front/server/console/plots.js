// Each guard's rate and latency over time, as SVG. A step is one unit wide, and a plot one unit high.

import { element, fill, heading } from "./dom.js";
import { clock, count, duration } from "./format.js";

/** @typedef {{runs?: Record<string, number>, total_ms?: number, slowest_ms?: number}} Point */
/** @typedef {{stage: string, guard: string, points: Point[]}} Plot */
/** @typedef {{start: string, since: string, step_seconds: number, plots: Plot[]}} Plots */

/** The bars stack in this order, so that the rare effects stand on the axis. */
export const effects = ["block", "error", "ask", "withhold", "redact", "log", "pass"];

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {Point} point */
const runsOf = (point) => sum(Object.values(point.runs ?? {}));

/** @param {Point} point */
const meanOf = (point) => (point.total_ms ?? 0) / (runsOf(point) || 1);

/** @param {Point} point */
const slowestOf = (point) => point.slowest_ms ?? 0;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, String(value));
  }
  fill(made, children);
  return made;
}

/**
 * @param {{caption: string, scale: string[], shapes: Node[], notes: string[]}} plot with a note for each step, shown on hover
 * @param {Plots} times
 */
function figure({ caption, scale, shapes, notes }, times) {
  /** @param {number} step */
  const startOf = (step) => Date.parse(times.start) + step * times.step_seconds * 1000;
  const steps = notes.map((note, x) => {
    const isKnown = startOf(x + 1) > Date.parse(times.since);
    const title = shape("title", {}, `${clock(startOf(x))}: ${isKnown ? note || "no runs" : "not recorded"}`);
    return shape("rect", { class: "step", x, y: 0, width: 1, height: 1 }, title);
  });
  const frame = { viewBox: `0 0 ${notes.length} 1`, preserveAspectRatio: "none", role: "img", "aria-label": caption };
  return element("figure", {},
    element("figcaption", {}, caption),
    element("p", { className: "scale" }, ...scale.map((label) => element("span", {}, label))),
    shape("svg", frame, ...shapes, ...steps),
    element("p", { className: "times" }, element("span", {}, clock(startOf(0))), element("span", {}, "now")));
}

/** @param {Point} point @param {number} x @param {number} top */
function bar(point, x, top) {
  const parts = [];
  let y = 1;
  for (const effect of effects.filter((effect) => point.runs?.[effect])) {
    // One block among thousands of passes must still show.
    const height = Math.max(Number(point.runs?.[effect]) / top, 0.04);
    y -= height;
    parts.push(shape("rect", { class: effect, x: x + 0.12, y, width: 0.76, height }));
  }
  return parts;
}

/** @param {Point[]} points @param {Plots} times */
function rate(points, times) {
  const top = Math.max(...points.map(runsOf));
  return figure({
    caption: `Runs in each ${times.step_seconds} s`,
    scale: [count(top), "0"],
    shapes: points.flatMap((point, x) => bar(point, x, top)),
    notes: points.map((point) => Object.entries(point.runs ?? {}).map(([effect, runs]) => `${count(runs)} ${effect}`).join(", ")),
  }, times);
}

/**
 * A line that breaks where there were no runs. A lone step is a short dash.
 * @param {string} className @param {number[]} values @param {(value: number) => number} yOf
 */
function line(className, values, yOf) {
  const moves = values.map((value, x) => {
    if (!value) return "";
    return values[x - 1] ? `L${x + 0.5} ${yOf(value)}` : `M${x + 0.2} ${yOf(value)}h0.5`;
  });
  return shape("path", { class: className, d: moves.join("") });
}

/** The scale is logarithmic, since the slowest run can take a thousand times the mean. @param {Point[]} points @param {Plots} times */
function latency(points, times) {
  const means = points.map(meanOf);
  const slowest = points.map(slowestOf);
  const high = Math.ceil(Math.log10(Math.max(...slowest, 0.001)));
  const low = Math.min(high - 1, Math.floor(Math.log10(Math.min(...means.filter(Boolean)))));
  /** @param {number} ms */
  const yOf = (ms) => (high - Math.log10(ms)) / (high - low);
  const mean = sum(points.map((point) => point.total_ms ?? 0)) / sum(points.map(runsOf));
  return figure({
    caption: `Mean ${duration(mean)}, slowest ${duration(Math.max(...slowest))}`,
    scale: [duration(10 ** high), duration(10 ** low)],
    shapes: [line("slowest", slowest, yOf), line("mean", means, yOf)],
    notes: means.map((ms, x) => (ms ? `mean ${duration(ms)}, slowest ${duration(slowest[x])}` : "")),
  }, times);
}

/** @param {Plot} plot @param {Plots} times */
export function guardPlots({ stage, guard, points }, times) {
  const totals = effects.flatMap((effect) => {
    const runs = sum(points.map((point) => point.runs?.[effect] ?? 0));
    return runs > 0 ? [`${count(runs)} ${effect}`] : [];
  });
  return element("li", {},
    heading(element("strong", {}, guard), element("span", { className: "faint" }, `${stage} · ${totals.join(", ")}`)),
    element("div", { className: "plots" }, rate(points, times), latency(points, times)));
}
