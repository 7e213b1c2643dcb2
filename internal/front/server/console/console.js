// Shows the page that the address names. A page works until its signal fires.

import { showTrouble } from "./api.js";
import { openApprovals } from "./approvals.js";
import { openDecisions } from "./decisions.js";
import { byId } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { check, openPlayground } from "./playground.js";
import { route } from "./route.js";
import { openShadow } from "./shadow.js";

/** @type {Map<string, (signal: AbortSignal) => void>} */
const pages = new Map([
  ["playground", openPlayground],
  ["decisions", openDecisions],
  ["approvals", openApprovals],
  ["shadow", openShadow],
]);

let visit = new AbortController();

function show() {
  const { page } = route();
  const open = pages.get(page);
  if (!open) {
    location.replace("#playground");
    return;
  }
  visit.abort();
  visit = new AbortController();
  showTrouble();
  byId("key-form").hidden = true;
  document.title = `guardrail ${page}`;
  for (const name of pages.keys()) {
    byId(`${name}-page`).hidden = name !== page;
  }
  for (const link of byId("pages").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
  }
  open(visit.signal);
}

listenForKeys(() => {
  show();
  if (route().page === "playground") check();
});
addEventListener("hashchange", show);
// This also fires after Back, when the browser shows the page as it had kept it.
addEventListener("pageshow", show);
