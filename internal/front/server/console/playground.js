// @ts-check
// Whatever a user or a guard wrote enters the page as a text node, never as markup.

/** @typedef {{start: number, end: number, label: string}} Span */
/** @typedef {{guard: string, effect: string, reason?: string, microseconds: number, text?: string, spans?: Span[]}} Run */
/** @typedef {{verdict: string, message?: string, reply?: string, approval_id?: string, redacted?: boolean,
 *   messages?: {content: unknown}[], output?: unknown, tool?: {arguments?: unknown, result?: unknown}}} Decision */

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (document.getElementById("form"));
const stage = () => String(new FormData(form).get("stage"));

/** @type {Record<string, string>} */
const textNames = {
  input: "User's message",
  tool_call: "Arguments, as JSON",
  tool_result: "What the tool returned",
  trajectory: "Messages, as a JSON list, or one user's message",
  output: "Model's answer",
};

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} text */
function asMessages(text) {
  try {
    const parsed = JSON.parse(text);
    if (stage() === "trajectory" && Array.isArray(parsed)) return parsed;
  } catch {
    // Then it is plain text.
  }
  return [{ role: "user", content: text }];
}

function request() {
  const text = byId("text").value, name = byId("tool").value;
  switch (stage()) {
    case "output": return { output: text };
    case "tool_call": return { tool: { name, arguments: text } };
    case "tool_result": return { tool: { name, result: text } };
    default: return { messages: asMessages(text) };
  }
}

/** Spans count bytes of UTF-8. @param {Run} run */
function highlighted(run) {
  const bytes = new TextEncoder().encode(run.text), decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const pre = element("pre", run.effect);
  let shown = 0;
  for (const span of (run.spans ?? []).toSorted((a, b) => a.start - b.start)) {
    if (span.end <= shown) continue;
    const start = Math.max(shown, span.start);
    const mark = element("mark", "", decoder.decode(bytes.subarray(start, span.end)));
    mark.dataset.label = span.label;
    pre.append(decoder.decode(bytes.subarray(shown, start)), mark);
    shown = span.end;
  }
  pre.append(decoder.decode(bytes.subarray(shown)));
  return pre;
}

/** @param {Decision} d */
function onward(d) {
  const messages = d.messages?.length === 1 ? d.messages[0].content : d.messages;
  const value = d.reply ?? d.output ?? d.tool?.result ?? d.tool?.arguments ?? messages;
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** @param {Decision} d @param {Run[]} runs */
function show(d, runs) {
  byId("hint").hidden = true;
  byId("answer").hidden = false;
  byId("verdict").textContent = byId("verdict").className = d.verdict;
  const passed = d.redacted ? "with some text masked" : runs.length ? "unchanged" : "no guard applies at this stage";
  byId("message").textContent = (d.message ?? passed) + (d.approval_id ? ` (approval ${d.approval_id})` : "");
  byId("findings").replaceChildren(
    ...runs.filter((run) => run.spans).flatMap((run) => [element("h2", "", `Found by ${run.guard}`), highlighted(run)]));
  byId("onward-row").hidden = !d.redacted && !d.reply;
  byId("onward-name").textContent = d.reply ? "Reply to the user" : "What goes on";
  byId("onward").textContent = onward(d) ?? "";
  byId("runs").hidden = !runs.length;
  byId("runs").querySelector("tbody")?.replaceChildren(...runs.map((run) => {
    const time = run.microseconds < 1000 ? `${run.microseconds} µs` : `${(run.microseconds / 1000).toFixed(1)} ms`;
    return element("tr", run.effect, ...[run.guard, run.effect, run.reason ?? "", time].map((text) => element("td", "", text)));
  }));
}

let latest = 0;

async function check() {
  const turn = ++latest, key = byId("key").value.trim();
  try {
    const response = await fetch("playground/check", {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(key && { "Guardrail-Key": key }) },
      body: JSON.stringify({ stage: stage(), ...request() }),
    });
    const answer = await response.json();
    if (turn !== latest) return;
    if (response.status === 401) {
      byId("key-row").hidden = false;
      byId("key").focus();
      throw new Error("this server needs one of its keys");
    }
    if (!response.ok) throw new Error(answer.error.message);
    byId("policy").textContent = `policy ${answer.policy.slice(0, 12)}`;
    show(answer.decision, answer.runs);
  } catch (error) {
    if (turn === latest) show({ verdict: "error", message: /** @type {Error} */ (error).message }, []);
  }
}

function showStage() {
  byId("tool-row").hidden = !stage().startsWith("tool_");
  byId("text-name").textContent = textNames[stage()];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
byId("stages").addEventListener("change", showStage);
showStage();
