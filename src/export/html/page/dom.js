// Elements are created only here, and strings only ever become text nodes, never HTML.

/** @typedef {Node | string | null | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 * @returns {Type}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @param {string} text
 * @param {() => void} onclick
 */
export function linkButton(text, onclick) {
  return make("button", { type: "button", className: "link", onclick }, text);
}

/**
 * @template {HTMLElement} Type
 * @param {Type} element
 * @param {string} tint The name of a colour of style.css.
 */
export function tinted(element, tint) {
  element.style.background = `var(--${tint})`;
  return element;
}

/**
 * Formats what is between backticks as code. Use it only for gpuprof's own messages.
 * @param {string} text
 */
export const withCode = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? make("code", {}, piece) : piece));

/** @param {string} tint */
export const swatch = (tint) => tinted(make("span", { className: "swatch" }), tint);

/** @param {...Child} children */
export const remark = (...children) => make("p", { className: "muted" }, ...children);

/** @param {...Child} children */
export const legendKey = (...children) => make("span", { className: "key" }, ...children);

/**
 * A share as a number, on a bar of that length.
 * @param {number} share From 0 to 1.
 * @param {string} text
 */
export function shareBar(share, text) {
  const bar = make("span", { className: "share" }, text);
  bar.style.setProperty("--share", `${100 * share}%`);
  return bar;
}

/**
 * A bar whose parts are as long as their times.
 * @param {{tint: string, time: number, title: string}[]} parts
 * @param {number} whole
 */
export function stackedBar(parts, whole) {
  const pieces = parts.map(({ tint, time, title }) => {
    const piece = tinted(make("span", { title }), tint);
    piece.style.width = `${(100 * time) / whole}%`;
    return piece;
  });
  return make("div", { className: "bar" }, ...pieces);
}
