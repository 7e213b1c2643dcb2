// The approvals that wait, and the one that the address names.
// Nothing but the reviewer opens one, so a click can never land on a call that has just taken another's place.

import { approvalDetails, exactly, gist, toolOf } from "./approval.js";
import { ask, hasCode, messageOf, poll } from "./api.js";
import { badge, byId, element, facts, faint, fill, heading, noRows, reveal } from "./dom.js";
import { timeElement } from "./format.js";
import { reopen, route } from "./route.js";

/** @typedef {import("./approval.js").Approval} Approval */

/** @param {Approval} a */
function row(a) {
  const link = element("a", { href: `#approvals/${a.id}`, ariaCurrent: a.id === route().id ? "true" : null },
    heading(element("strong", {}, toolOf(a) || a.stage), a.created && timeElement(a.created)),
    element("code", { className: "gist" }, gist(a)),
    element("p", {}, a.reason),
    facts({ tenant: a.tenant, guard: a.guard }));
  return element("li", {}, link);
}

/** @param {unknown} error */
const trouble = (error) => [badge("error"), " ", messageOf(error)];

/** @param {string} path of the approval @param {AbortSignal} signal */
function answerForm(path, signal) {
  const note = element("input", { id: "note", maxLength: 1000, autocomplete: "off" });
  const outcome = element("p", { id: "refused", role: "alert" });
  const buttons = [
    element("button", { id: "approve", className: "approved", onclick: () => settle("approve") }, "Approve once"),
    element("button", { id: "reject", className: "rejected", onclick: () => settle("reject") }, "Reject"),
  ];
  /** @param {string} answer */
  async function settle(answer) {
    for (const button of buttons) button.disabled = true;
    try {
      await ask(`${path}/${answer}`, { body: { note: note.value.trim() }, signal });
      reopen();
    } catch (error) {
      fill(outcome, trouble(error));
      for (const button of buttons) button.disabled = false;
    }
  }
  return [element("label", {}, "Note, which the caller can read", note), element("p", { className: "actions" }, ...buttons), outcome];
}

/**
 * Draws an approval unless its status is the one that is shown, so that a note survives. Returns its status.
 * @param {string} id @param {string} shown @param {AbortSignal} signal
 */
async function showOne(id, shown, signal) {
  const path = `v1/approvals/${encodeURIComponent(id)}`;
  try {
    /** @type {Approval} */
    const a = await ask(path, { signal, parse: exactly });
    if (a.status !== shown) fill(byId("approval"), [...approvalDetails(a), ...(a.status === "pending" ? answerForm(path, signal) : [])]);
    return a.status;
  } catch (error) {
    if (!hasCode(error, "no_approval")) throw error;
    fill(byId("approval"), [element("p", {}, ...trouble(error))]);
    return "unknown";
  }
}

/** @param {AbortSignal} signal */
async function showReviewer(signal) {
  /** @type {{name: string, tenants?: string[]}} */
  const { name, tenants } = await ask("v1/reviewer", { signal });
  fill(byId("reviewer"), [`You review as ${name}, for ${tenants?.join(", ") ?? "all tenants"}.`]);
}

/** @param {AbortSignal} signal */
export function openApprovals(signal) {
  const { id } = route();
  /** @type {string[] | undefined} */
  let listed;
  let status = "";
  fill(byId("approval"), []);

  /** @param {{approvals: Approval[]}} answer */
  async function show({ approvals }) {
    const ids = approvals.map((a) => a.id);
    if (listed?.join() !== ids.join()) {
      fill(byId("waiting"), ids.length > 0 ? approvals.map(row) : noRows("Nothing waits for approval."));
    }
    if (!listed) await showReviewer(signal);
    const mayHaveMovedOn = status === "approved" || (status === "pending" && !ids.includes(id));
    if (!id) {
      fill(byId("approval"), [ids.length > 0 && faint("Choose one to see the call and the turns before it.")]);
    } else if (!listed || mayHaveMovedOn) {
      status = await showOne(id, status, signal);
      if (!listed) reveal(byId("approval"));
    }
    listed = ids;
  }
  poll("v1/approvals", signal, show, exactly);
}
