// Where the candidate policy, which runs beside the live one, decides otherwise.

import { poll } from "./api.js";
import { badge, byId, element, facts, faint, fill, heading, noRows } from "./dom.js";
import { clock, count, timeElement } from "./format.js";

/** @typedef {{verdict: string}} Outcome */
/** @typedef {{id: string, time: string, tenant?: string, stage: string, tool?: string, summary: string, old: Outcome, new: Outcome}} Difference */
/**
 * @typedef {object} Report
 * @property {string} state
 * @property {string} [file]
 * @property {string} [error]
 * @property {string} [live]
 * @property {string} [candidate]
 * @property {string} since
 * @property {Record<string, number>} counts
 * @property {Difference[]} differences
 */

const countNames = {
  different: "Different",
  same: "The same",
  skipped: "Not comparable",
  dropped: "Not run",
};

/** @param {Report} report */
function candidate(report) {
  const title = heading(element("h2", {}, "Candidate"), badge(report.state));
  if (report.state === "off") {
    return [
      title,
      element("p", {}, "Try a policy beside the live one. It blocks nothing, spends no limit and asks no one."),
      element("pre", {}, '[server]\nshadow = "candidate.toml"'),
    ];
  }
  const counts = Object.entries(countNames).flatMap(([key, name]) => [element("dt", {}, name), element("dd", {}, count(report.counts[key]))]);
  return [
    title,
    report.error && element("p", {}, badge("error"), " ", report.error),
    report.error && report.state === "running" && faint("The last edit did not load, so the one before it runs on."),
    element("h3", {}, `Checks since ${clock(report.since)}`),
    element("dl", { id: "counts", className: "pairs" }, ...counts),
    facts({ file: report.file, live: report.live?.slice(0, 12), candidate: report.candidate?.slice(0, 12) }),
  ];
}

/** @param {Difference} d */
function row(d) {
  return element("li", {},
    heading(faint("live"), badge(d.old.verdict), faint("candidate"), badge(d.new.verdict), timeElement(d.time)),
    element("p", {}, d.summary),
    facts({ tenant: d.tenant, stage: d.stage, tool: d.tool, request: d.id }));
}

/** @param {Report} report */
function show(report) {
  const rows = report.differences.map(row);
  fill(byId("candidate"), candidate(report));
  fill(byId("differences"), rows.length > 0 ? rows : noRows(report.state === "running" ? "Nowhere so far." : "No candidate is running."));
}

/** @param {AbortSignal} signal */
export function openShadow(signal) {
  fill(byId("candidate"), [faint("Loading…")]);
  fill(byId("differences"), []);
  poll("v1/shadow", signal, show);
}
