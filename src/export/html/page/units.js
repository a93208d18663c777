// Numbers as text. What is not known is "-".

/** @typedef {number | null | undefined} Maybe */

const wholeNumbers = new Intl.NumberFormat("en-US");

/**
 * @param {Maybe} value
 * @param {number} step
 * @param {string[]} units
 */
function inUnits(value, step, units) {
  if (value === null || value === undefined || Number.isNaN(value)) return "-";
  let power = 0;
  while (power < units.length - 1 && Math.abs(value) >= (step - 0.05) * step ** power) power++;
  const scaled = value / step ** power;
  const isPlain = (power === 0 && Number.isInteger(scaled)) || Math.abs(scaled) >= 1000;
  return `${isPlain ? Math.round(scaled) : scaled.toPrecision(4)} ${units[power]}`.trim();
}

/** @param {Maybe} ns */
export const timeText = (ns) => inUnits(ns, 1000, ["ns", "µs", "ms", "s"]);

/** @param {Maybe} bytes */
export const bytesText = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/**
 * @param {Maybe} value
 * @param {string} [unit]
 */
export function metricText(value, unit = "") {
  const units = ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit);
  return inUnits(value, 1000, units);
}

/** @param {Maybe} count */
export const countText = (count) => (typeof count === "number" ? wholeNumbers.format(count) : "-");

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
export const counted = (count, one, many = `${one}s`) =>
  `${countText(count)} ${count === 1 ? one : many}`;

/**
 * @param {Maybe} part
 * @param {number} [whole]
 */
export const percentText = (part, whole = 1) =>
  typeof part === "number" && whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "-";

/**
 * Formats a time with enough digits to tell it from the time one `step` later.
 * @param {number} ns
 * @param {number} step
 * @param {number} [largest] The largest of the times that must share its unit.
 */
export function momentText(ns, step, largest = ns) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.max(largest, 1)) / 3)));
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * Writes the times in one of the command's sentences as the page writes its own.
 * @param {string} sentence
 */
export const withPageUnits = (sentence) =>
  sentence.replace(
    /(?<![\w.])(\d+(?:\.\d+)?)([num]?s)\b/g,
    (_, number, unit) => `${number}\u00a0${unit.replace("u", "µ")}`,
  );
