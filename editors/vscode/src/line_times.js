// What to show on each source line, from the JSON of the views `stacks` and `source`.

/**
 * @typedef {{ file: string | null, line: number | null }} Place
 * @typedef {Place & {
 *   name: string, gpu_ns: number, kernels: number, operations: number, waits: number, wait_ns: number
 * }} CallSite
 * @typedef {Place & { kernel: string, share: number, stall: string | null }} SampledLine
 * @typedef {{ name: string, gpu_ns: number | null }} SampledKernel
 * @typedef {{ file: string, line: number, text: string, details: string[] }} LineTime
 */

/** @param {number} ns */
function timeText(ns) {
  const power = [999.5, 999.5e3, 999.5e6].filter((limit) => ns >= limit).length;
  const value = ns / 1000 ** power;
  const digits = power === 0 || value >= 100 ? value.toFixed(0) : value.toPrecision(3);
  return `${digits} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {number} share */
const percentText = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number} figure
 */
const sum = (rows, figure) => rows.reduce((total, row) => total + figure(row), 0);

/**
 * One line can have several rows, such as those of a template's instances.
 * @template {Place} Row
 * @param {Row[]} rows
 */
function byLine(rows) {
  /** @type {Map<string, { file: string, line: number, rows: Row[] }>} */
  const groups = new Map();
  for (const row of rows) {
    if (!row.file || !row.line) continue;
    const key = `${row.line} ${row.file}`;
    const group = groups.get(key) ?? { file: row.file, line: row.line, rows: [] };
    groups.set(key, group);
    group.rows.push(row);
  }
  return [...groups.values()];
}

/**
 * The lines that launched work, or waited for it.
 * @param {{ call_sites: CallSite[] }} view
 * @returns {LineTime[]}
 */
function callTimes({ call_sites: sites }) {
  const allNs = sum(sites, (site) => site.gpu_ns);
  return byLine(sites).flatMap(({ file, line, rows }) => {
    const ns = sum(rows, (site) => site.gpu_ns);
    const kernels = sum(rows, (site) => site.kernels);
    const others = sum(rows, (site) => site.operations) - kernels;
    const text = [
      ns > 0 && `GPU ${timeText(ns)} (${percentText(ns / allNs)})`,
      kernels > 0 && counted(kernels, "kernel"),
      others > 0 && counted(others, "transfer"),
      rows.some((site) => site.waits > 0) && `waited ${timeText(sum(rows, (one) => one.wait_ns))}`,
    ]
      .filter(Boolean)
      .join(" · ");
    const details = rows.map((site) => `Most of its time: ${site.name}`);
    return text ? [{ file, line, text, details }] : [];
  });
}

/**
 * The lines inside kernels. A line's time is its share of the samples times its kernel's time.
 * @param {{ lines: SampledLine[], kernels: SampledKernel[] }} view
 * @returns {LineTime[]}
 */
function sampledTimes({ lines, kernels }) {
  const kernelNs = new Map(kernels.map((kernel) => [kernel.name, kernel.gpu_ns]));
  /** @param {SampledLine} row */
  const nsOf = (row) => row.share * (kernelNs.get(row.kernel) ?? 0);
  return byLine(lines.filter((row) => row.share >= 0.001)).map(({ file, line, rows }) => {
    const [main] = rows.sort((a, b) => nsOf(b) - nsOf(a));
    const ns = sum(rows, nsOf);
    const text = [
      ns > 0 && `GPU about ${timeText(ns)}`,
      rows.length > 1 ? `in ${rows.length} kernels` : `${percentText(main.share)} of its kernel`,
      main.stall,
    ]
      .filter(Boolean)
      .join(" · ");
    const details = rows.map((row) => `${percentText(row.share)} of the samples of ${row.kernel}`);
    return { file, line, text, details };
  });
}

/**
 * Markdown that shows these lines as they are: nothing is a link inside an indented code block.
 * @param {string[]} lines
 */
const asCodeBlock = (lines) =>
  lines.map((line) => `    ${line.replace(/[\p{Cc}\u2028\u2029]/gu, " ")}`).join("\n");

module.exports = { asCodeBlock, callTimes, sampledTimes };
