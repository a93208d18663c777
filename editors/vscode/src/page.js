// The HTML that a report's tab shows.
const { readFileSync } = require("node:fs");
const path = require("node:path");

const bridge = readFileSync(path.join(__dirname, "bridge.js"), "utf8");

/**
 * The page of `gpuprof export`, connected to the editor. Its own Content-Security-Policy stays,
 * and allows inline scripts.
 * @param {string} page
 */
function withBridge(page) {
  const end = page.indexOf("</head>");
  if (end < 0) throw new Error("The command wrote no HTML report. Check the setting gpuprof.path.");
  return `${page.slice(0, end)}<script>${bridge}</script>${page.slice(end)}`;
}

/**
 * A page with only this text.
 * @param {string} text
 */
function messagePage(text) {
  const escaped = text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<p role="status" style="margin: 2em 0; white-space: pre-wrap; overflow-wrap: anywhere">${escaped}</p>`;
}

/**
 * A page with the reason why there is no report, and a button for when that has been mended.
 * @param {string} reason
 */
const failurePage = (reason) => `${messagePage(reason)}
<button onclick="acquireVsCodeApi().postMessage({ type: 'retry' })">Try again</button>`;

module.exports = { failurePage, messagePage, withBridge };
