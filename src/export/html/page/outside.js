// What leaves the page: places in the source, and saved files. An editor that shows the page takes
// over by cancelling the event that comes first.

import { byId, linkButton, make } from "./dom.js";

/** @import { Place } from "./model.js" */

let statusTimer = 0;

/**
 * Shows a message for a few seconds.
 * @param {string} text
 */
export function announce(text) {
  const status = byId("status", HTMLElement);
  status.hidden = false;
  status.textContent = text;
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => (status.hidden = true), 6000);
}

/**
 * Whether an editor took the request.
 * @param {string} name
 * @param {object} detail
 */
const isTakenOver = (name, detail) =>
  !document.dispatchEvent(new CustomEvent(`gpuprof:${name}`, { cancelable: true, detail }));

/**
 * @param {string} path
 * @param {number} line
 */
async function openSource(path, line) {
  if (isTakenOver("open-source", { path, line })) return;
  const place = `${path}:${line}`;
  try {
    await navigator.clipboard.writeText(place);
    announce(`Copied ${place}`);
  } catch {
    // A notebook's frame, and a page that came over plain HTTP, have no clipboard.
    announce(`The browser does not let this page copy. The place is ${place}`);
  }
}

/**
 * A place that has no file, such as an address, is plain text.
 * @param {Place} place
 */
export function sourceLink({ place, path, line }) {
  if (!path) return make("span", {}, place);
  const link = linkButton(place, () => openSource(path, line));
  link.title = `${path}:${line}`;
  Object.assign(link.dataset, { path, line });
  // The row or the frame around it does something else.
  link.addEventListener("click", (click) => click.stopPropagation());
  return link;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function saveCsv(name, text) {
  if (isTakenOver("save", { name, text })) return;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
