// A table as CSV, by the rules of the command's own writer: text is quoted, numbers are bare, and
// what is not known is empty. Control characters were spelled out before they reached the page.

/** @import { Column } from "./table.js" */

/** A browser's strings end at about twice this. */
const mostCsvLetters = 250e6;

/** @param {string | number | null | undefined} value */
function csvField(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  // A spreadsheet would run what looks like a formula.
  return `"${/^ *[=+\-@]/.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/**
 * Null if it would be too large.
 * @param {Column[]} columns
 * @param {number[]} rows
 */
export function csvOf(columns, rows) {
  const saved = columns.filter((column) => column.value);
  let text = `${saved.map(({ title, unit }) => csvField(unit ? `${title} (${unit})` : title))}\n`;
  for (const row of rows) {
    text += `${saved.map(({ value }) => csvField(value?.(row)))}\n`;
    if (text.length > mostCsvLetters) return null;
  }
  return text;
}
