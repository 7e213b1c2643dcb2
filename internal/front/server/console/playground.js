// The playground's form. A result is shown only while the form holds what was checked.

import { ask, messageOf, needsKey } from "./api.js";
import { byId, faint, field, fill, reveal } from "./dom.js";
import { failure, mistyped, result } from "./result.js";
import { stages } from "./stages.js";
import { recall, remember } from "./storage.js";

const form = /** @type {HTMLFormElement} */ (byId("form"));
const stageButtons = /** @type {RadioNodeList} */ (form.elements.namedItem("stage"));
const text = field("text");
const tool = field("tool");

let pending = new AbortController();

const typed = () => ({ stage: stageButtons.value, tool: tool.value, text: text.value });

/** Gives up any check under way, and shows a line in place of the result. @param {string} line */
function withdraw(line) {
  pending.abort();
  pending = new AbortController();
  fill(byId("result"), [faint(line)]);
}

function changed() {
  const stage = stages[stageButtons.value];
  byId("tool-row").hidden = !stage.tool;
  byId("text-name").textContent = stage.takes;
  text.placeholder = stage.example;
  remember("playground", JSON.stringify(typed()));
  withdraw("Press Check to put this to the server's policy.");
}

function useExample() {
  const stage = stages[stageButtons.value];
  text.value = stage.example;
  tool.value = stage.tool ?? tool.value;
  changed();
}

export async function check() {
  withdraw("Checking…");
  const { signal } = pending;
  const body = typed();
  try {
    const answer = await ask("playground/check", { body, signal });
    fill(byId("result"), answer.mistyped ? mistyped(answer.mistyped, text) : result(answer));
  } catch (error) {
    if (signal.aborted) return;
    fill(byId("result"), failure(messageOf(error)));
    if (needsKey(error)) return;
  }
  reveal(byId("result"));
}

/**
 * The browser's own restoring of the form is off, since it sends no event when it changes the stage.
 * @param {AbortSignal} signal
 */
export function openPlayground(signal) {
  const draft = JSON.parse(recall("playground") ?? "null") ?? typed();
  stageButtons.value = draft.stage;
  tool.value = draft.tool;
  text.value = draft.text;
  changed();
  signal.addEventListener("abort", () => pending.abort());
}

form.addEventListener("input", changed);
byId("example").addEventListener("click", useExample);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
