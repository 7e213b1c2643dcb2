// The address says what is shown: #PAGE, #PAGE/ID or #PAGE?FILTERS.

export function route() {
  const [path, query] = location.hash.slice(1).split("?");
  const [page, id = ""] = path.split("/");
  return { page: page || "playground", id, filters: new URLSearchParams(query) };
}

/** Shows the page afresh. */
export function reopen() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
