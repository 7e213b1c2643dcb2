// What the tab remembers through a reload, or a visit to another site. A browser may refuse to store anything.

/** @type {Map<string, string>} */
const unstored = new Map();

/** @param {string} name */
export function recall(name) {
  try {
    return unstored.get(name) ?? sessionStorage.getItem(name);
  } catch {
    return null;
  }
}

/** @param {string} name @param {string} value */
export function remember(name, value) {
  try {
    sessionStorage.setItem(name, value);
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}

export function forgetAll() {
  unstored.clear();
  try {
    sessionStorage.clear();
  } catch {
    // Then it holds nothing.
  }
}
