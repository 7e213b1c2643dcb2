// What the playground shows of a check.

import { badge, element, facts, fill } from "./dom.js";
import { count, duration } from "./format.js";

/** @typedef {{start: number, end: number, label: string}} Span */
/** @typedef {{guard: string, effect: string, reason?: string, microseconds: number, text?: string, spans?: Span[]}} Run */
/**
 * @typedef {object} Decision
 * @property {string} verdict
 * @property {string} [message]
 * @property {string} [reply]
 * @property {string} [approval_id]
 * @property {boolean} [redacted]
 * @property {{content: unknown}[]} [messages]
 * @property {unknown} [output]
 * @property {{arguments?: unknown, result?: unknown}} [tool]
 */

/** How many characters and lines are shown on each side of a finding. */
const context = { characters: 70, lines: 2 };

/** @param {string} verdict @param {...import("./dom.js").Child} message */
function summary(verdict, ...message) {
  const word = element("strong", { id: "verdict", className: verdict }, verdict);
  return element("p", {}, word, " ", element("span", { id: "message" }, ...message));
}

/** @param {string} message */
export const failure = (message) => [summary("error", message)];

/**
 * The text between two findings, without its middle if that is long.
 * @param {string} text
 * @param {{isFirst?: boolean, isLast?: boolean}} place whether it has no finding before it, or none after it
 */
function between(text, { isFirst, isLast }) {
  const characters = [...text];
  const head = isFirst ? "" : characters.slice(0, context.characters).join("").split("\n", context.lines).join("\n");
  const tail = isLast ? "" : characters.slice(-context.characters).join("").split("\n").slice(-context.lines).join("\n");
  const left = text.slice(head.length, text.length - tail.length);
  const isShort = left.length < context.characters && left.split("\n").length <= context.lines;
  if (isShort) return [text];
  return [head, element("span", { className: "elided" }, `… ${count([...left].length)} characters …`), tail];
}

/** Spans count bytes of UTF-8. @param {Run} run */
function highlighted(run) {
  const bytes = new TextEncoder().encode(run.text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const parts = [];
  let shown = 0;
  for (const span of (run.spans ?? []).toSorted((a, b) => a.start - b.start)) {
    if (span.end <= shown) continue;
    const start = Math.max(shown, span.start);
    const mark = element("mark", {}, decoder.decode(bytes.subarray(start, span.end)));
    mark.dataset.label = span.label;
    parts.push(...between(decoder.decode(bytes.subarray(shown, start)), { isFirst: shown === 0 }), mark);
    shown = span.end;
  }
  parts.push(...between(decoder.decode(bytes.subarray(shown)), { isLast: true }));
  const pre = element("pre", { className: run.effect });
  fill(pre, parts);
  return [element("h3", {}, `Found by ${run.guard}`), pre];
}

/** @param {Decision} d */
function onward(d) {
  if (!d.redacted && !d.reply) return [];
  const messages = d.messages?.length === 1 ? d.messages[0].content : d.messages;
  const value = d.reply ?? d.output ?? d.tool?.result ?? d.tool?.arguments ?? messages;
  return [
    element("h3", {}, d.reply ? "Reply to the user" : "What goes on"),
    element("pre", { id: "onward" }, typeof value === "string" ? value : JSON.stringify(value, null, 2)),
  ];
}

/** @param {Run[]} runs */
function table(runs) {
  const head = element("tr", {}, ...["Guard", "Result", "Reason", "Time"].map((name) => element("th", {}, name)));
  const rows = runs.map((run) => {
    const cells = [run.guard, badge(run.effect), run.reason, duration(run.microseconds / 1000)];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  return element("table", { id: "runs" }, element("thead", {}, head), element("tbody", {}, ...rows));
}

/** @param {Decision} d @param {Run[]} runs */
function message(d, runs) {
  if (d.message) return d.message;
  if (d.redacted) return "with some text taken out";
  return runs.length > 0 ? "unchanged" : "no guard applies at this stage";
}

/** @param {{decision: Decision, runs: Run[], policy: string, request_id: string}} answer */
export function result({ decision, runs, policy, request_id }) {
  const review = decision.approval_id && element("a", { href: `#approvals/${decision.approval_id}` }, "Review it");
  return [
    summary(decision.verdict, message(decision, runs), review && " · ", review),
    ...runs.filter((run) => run.spans).flatMap(highlighted),
    ...onward(decision),
    runs.length > 0 && table(runs),
    facts({ policy: policy.slice(0, 12), request: request_id }),
  ];
}

/**
 * Shows a fault in JSON, with a button that selects it in the field.
 * @param {{line: number, column: number, cause: string}} fault whose column counts characters
 * @param {HTMLInputElement} field
 */
export function mistyped({ line, column, cause }, field) {
  const lines = field.value.split("\n");
  const characters = [...lines[line - 1]];
  const before = characters.slice(0, column - 1).join("");
  const [faulty = " ", ...after] = characters.slice(column - 1);
  const offset = [...lines.slice(0, line - 1), before].join("\n").length;
  const select = () => {
    field.setSelectionRange(offset, offset);
    field.focus();
    field.setSelectionRange(offset, offset + faulty.length);
  };
  return [
    summary("error", `Nothing was checked. Line ${line}, column ${column}: ${cause}`),
    element("pre", { className: "error" },
      ...between(before, { isFirst: true }), element("mark", {}, faulty), ...between(after.join(""), { isLast: true })),
    element("p", {}, element("button", { id: "find-fault", className: "quiet", onclick: select }, "Go to it")),
  ];
}
