// Each page has its own key, since a reviewer's opens no check and a caller's no approval.

import { byId, field, fill } from "./dom.js";
import { route } from "./route.js";
import { forgetAll, recall, remember } from "./storage.js";

/** @type {Record<string, string>} */
const needs = {
  playground: "The playground needs a caller's key: a tenant's or a gateway's.",
  approvals: "Approvals need a reviewer's key.",
};

/** The keys to try in turn: the page's own, or else the last that was given and then none. */
export function keysToTry() {
  const own = recall(`key ${route().page}`);
  const latest = recall("key");
  if (own) return [own];
  return latest ? [latest, ""] : [""];
}

/** @param {string} key */
export function keyWorked(key) {
  remember(`key ${route().page}`, key);
  byId("key-form").hidden = true;
}

/** @param {boolean} wasRefused whether the page's own key was tried */
export function askForKey(wasRefused) {
  const need = needs[route().page] ?? "This page needs one of the server's keys.";
  remember(`key ${route().page}`, "");
  fill(byId("key-need"), [wasRefused && "That key does not open this page. ", need]);
  byId("key-form").hidden = false;
  field("key").focus();
}

/** @param {() => void} retry is called when a key has been given */
export function listenForKeys(retry) {
  byId("forget").hidden = !recall("key");
  byId("forget").addEventListener("click", () => {
    forgetAll();
    location.reload();
  });
  byId("key-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const key = field("key").value.trim();
    field("key").value = "";
    remember("key", key);
    remember(`key ${route().page}`, key);
    byId("forget").hidden = false;
    retry();
  });
}
