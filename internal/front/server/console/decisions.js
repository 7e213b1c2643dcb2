// Recent decisions. The filters are in the address, so that a link or Back brings the same view.

import { poll } from "./api.js";
import { badge, byId, element, facts, fill, heading, noRows } from "./dom.js";
import { duration, timeElement } from "./format.js";
import { effects, guardPlots } from "./plots.js";
import { route } from "./route.js";

/**
 * @typedef {object} Entry
 * @property {string} time
 * @property {string} request_id
 * @property {string} effect
 * @property {number} duration_ms
 * @property {string} [tenant]
 * @property {string} [stage]
 * @property {string} [guard]
 * @property {string} [tool]
 * @property {string} [model]
 * @property {string} [reason]
 * @property {string} [approval_id]
 */
/** @typedef {import("./plots.js").Plots & {decisions: Entry[], tenants: string[], guards: string[]}} Report */

const form = /** @type {HTMLFormElement} */ (byId("filters"));

/** @param {string} name */
const filter = (name) => /** @type {HTMLSelectElement} */ (form.elements.namedItem(name));

/** @param {string} name @param {string[]} values */
function offer(name, values) {
  const chosen = route().filters.get(name) ?? "";
  const all = [...new Set(["", ...values, chosen])];
  const select = filter(name);
  const offered = [...select.options].map((option) => option.value);
  // Replacing the options would close a list that is open.
  if (JSON.stringify(offered) !== JSON.stringify(all)) {
    fill(select, all.map((value) => element("option", { value }, value || "all")));
  }
  select.value = chosen;
}

/** @param {Entry} d */
function row(d) {
  const passed = d.effect === "pass";
  return element("li", {},
    heading(
      badge(d.effect),
      d.guard && element("strong", {}, d.guard),
      element("span", { className: "faint" }, passed && !d.guard ? "no guard objected" : d.stage),
      d.duration_ms > 0 && element("span", { className: "faint" }, duration(d.duration_ms)),
      d.approval_id && element("a", { href: `#approvals/${d.approval_id}` }, "Review"),
      timeElement(d.time)),
    d.reason && element("p", {}, d.reason),
    facts({ tenant: d.tenant, tool: d.tool, model: d.model, request: d.request_id }));
}

/** @param {Report} report */
function show(report) {
  offer("tenant", report.tenants);
  offer("guard", report.guards);
  const rows = report.decisions.map(row);
  const plots = report.plots.map((plot) => guardPlots(plot, report));
  fill(byId("decision-list"), rows.length > 0 ? rows : noRows("None. This server keeps its latest decisions until it stops."));
  fill(byId("plots"), plots.length > 0 ? plots : noRows("No guard has run in this time."));
}

/** @param {AbortSignal} signal */
export function openDecisions(signal) {
  const { filters } = route();
  offer("effect", effects);
  filter("minutes").value = filters.get("minutes") ?? "5";
  filter("request_id").value = filters.get("request_id") ?? "";
  fill(byId("legend"), effects.map((effect) => element("span", { className: effect }, effect)));
  fill(byId("decision-list"), noRows("Loading…"));
  fill(byId("plots"), []);
  poll(`v1/decisions?${filters}`, signal, show);
}

/** @param {Event} event */
function applyFilters(event) {
  event.preventDefault();
  filter("request_id").value = filter("request_id").value.trim();
  const given = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
  location.hash = `decisions?${new URLSearchParams(given.filter(([, value]) => value))}`;
}

form.addEventListener("change", applyFilters);
form.addEventListener("submit", applyFilters);
