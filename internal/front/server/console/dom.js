// Whatever a user, a model or a guard wrote enters the page through element(), as a text node.

/** @typedef {Node | string | false | undefined} Child */

/** Characters that show nothing, or reorder their neighbours. U+FE0F only gives an emoji its colour. */
const invisible = /(?![\t\n\r]|\uFE0F)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** @param {string} character */
function codePoint(character) {
  const digits = Number(character.codePointAt(0)).toString(16).toUpperCase();
  return `⟨U+${digits.padStart(4, "0")}⟩`;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Replaces what an element holds. Children that are false, undefined or empty are left out.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) {
    if (child) parent.append(typeof child === "string" ? child.replace(invisible, codePoint) : child);
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {...Child} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  fill(made, children);
  return made;
}

/** @param {string} effect */
export const badge = (effect) => element("span", { className: `badge ${effect}` }, effect);

/** @param {...Child} children */
export const faint = (...children) => element("p", { className: "faint" }, ...children);

/** @param {...Child} children */
export const heading = (...children) => element("div", { className: "heading" }, ...children);

/** @param {string} text */
export const noRows = (text) => [element("li", {}, faint(text))];

/**
 * A line of named values, without those that are empty.
 * @param {Record<string, string | undefined>} named
 */
export function facts(named) {
  const given = Object.entries(named).filter(([, value]) => value);
  const items = given.map(([name, value]) => element("span", {}, `${name} `, element("code", {}, value)));
  return element("p", { className: "facts" }, ...items);
}

/**
 * Scrolls to an element whose start is not well in view, as on a phone, where the columns are stacked.
 * @param {HTMLElement} shown
 */
export function reveal(shown) {
  const { top, bottom } = shown.getBoundingClientRect();
  const isLow = top > innerHeight / 3 && bottom > innerHeight;
  if (top < 0 || isLow) shown.scrollIntoView();
}
