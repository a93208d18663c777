// The tables of totals: device work, API calls, operators, and what lies in a range of time.

import { figuresIn, noRowChosen } from "./choice.js";
import {
  bytesColumn,
  countColumn,
  nameColumn,
  shareColumn,
  textColumn,
  timeColumn,
} from "./columns.js";
import { linkButton, make } from "./dom.js";
import { isRecorded } from "./events.js";
import { Table } from "./table.js";
import { countText, momentText, timeText } from "./units.js";

/** @import { Choice } from "./choice.js" */
/** @import { Figures, Group, TimeRange } from "./model.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Column } from "./table.js" */
/** @import { Timeline } from "./timeline.js" */

/** @param {Figures["histogram"] | undefined} histogram */
function histogramOf(histogram) {
  if (!histogram) return "-";
  const { min, max, counts } = histogram;
  const most = Math.max(...counts);
  /** @param {number} bin */
  const edge = (bin) =>
    timeText(Math.round((min + 1) * ((max + 1) / (min + 1)) ** (bin / counts.length) - 1));
  const bars = counts.map((count, bin) => {
    const bar = make("span", {
      title: `${countText(count)} from ${edge(bin)} to ${edge(bin + 1)}`,
    });
    // One slow call among thousands must still show.
    bar.style.height = `${count > 0 ? 15 + (85 * count) / most : 0}%`;
    return bar;
  });
  const ariaLabel = `from ${timeText(min)} to ${timeText(max)}`;
  return make("span", { className: "histogram", role: "img", ariaLabel }, ...bars);
}

/**
 * @param {Choice} choice
 * @returns {Column}
 */
export const histogramColumn = ({ totals }) => ({
  title: "Durations",
  width: 112,
  hint: "From the shortest to the longest, on a logarithmic scale",
  show: (row) => histogramOf(figuresIn(totals, row)?.histogram),
});

/**
 * The groups of one type that have events in the chosen processes, in the report's order.
 * @param {Choice} choice
 * @param {Group["type"]} type
 */
export const groupsOfType = ({ totals, events }, type) =>
  totals.figures.map(({ group }) => group).filter((row) => events.model.groups[row].type === type);

/**
 * @param {Choice} choice
 * @param {"operation" | "call"} type
 */
export const totalTimeOf = (choice, type) =>
  groupsOfType(choice, type).reduce(
    (sum, row) => sum + (figuresIn(choice.totals, row)?.total ?? 0),
    0,
  );

/** @param {string | false} text */
export const caption = (text) => text && make("span", { className: "muted" }, text);

/**
 * Says whose figures a table has, if there are several processes.
 * @param {Choice} choice
 */
export function ownerCaption({ events, totals, processes, now }) {
  const count = events.model.processes.length;
  const lack = now.process >= 0 ? ", since each one's own rows would be too many" : "";
  const isSum = totals === events.model.totals;
  return caption(
    count > 1 && (isSum ? `summed over ${count} processes${lack}` : `of ${processes[0].label}`),
  );
}

/**
 * A table whose rows are groups, as a panel that follows the search and the chosen event.
 * @param {Choice} choice
 * @param {Table} table
 * @returns {Panel}
 */
export const groupPanel = (choice, table) => ({
  element: table.list(choice.now.query).element,
  update() {
    table.search(choice.now.query);
    table.mark(choice.shownGroup);
  },
});

/**
 * @param {Timeline} timeline
 * @param {"operation" | "call"} type
 */
export function summaryPanel(timeline, type) {
  const { choice, events } = timeline;
  const { groups } = events.model;
  const { totals } = choice;
  const rows = groupsOfType(choice, type);
  const whole = totalTimeOf(choice, type);
  /** @param {"calls" | "total" | "mean" | "median" | "min" | "max" | "bytes"} field */
  const figure = (field) => (/** @type {number} */ row) => figuresIn(totals, row)?.[field];
  /** @param {Column} column */
  const qualified = (column) => ({
    ...column,
    width: column.width + 14,
    show: (/** @type {number} */ row) => {
      const { partial, replayed } = figuresIn(totals, row) ?? {};
      return (partial ? "≥ " : replayed && column.unit ? "* " : "") + column.show(row);
    },
  });
  const hasBackends = new Set(rows.map((row) => groups[row].backend)).size > 1;
  const columns = [
    nameColumn(
      events.names,
      (row) => groups[row].name,
      (row) => events.tints[row],
    ),
    ...(hasBackends ? [textColumn("Backend", 80, (row) => groups[row].backend)] : []),
    shareColumn("Share", (row) => (figure("total")(row) ?? NaN) / whole),
    qualified(timeColumn("Time", figure("total"))),
    qualified(countColumn("Calls", figure("calls"))),
    timeColumn("Mean", figure("mean")),
    timeColumn("Median", figure("median")),
    timeColumn("Min", figure("min")),
    timeColumn("Max", figure("max")),
    ...(rows.some(figure("bytes")) ? [bytesColumn("Bytes", figure("bytes"))] : []),
    histogramColumn(choice),
  ];
  /** @param {"partial" | "replayed"} field */
  const isUsed = (field) => rows.some((row) => figuresIn(totals, row)?.[field]);
  const table = new Table({
    id: type === "operation" ? "device-work" : "api-calls",
    columns,
    rows: () => rows,
    onChoose: (row) => timeline.toggleGroup(row),
    tools: [
      ownerCaption(choice),
      caption(isUsed("replayed") && "* includes launches that were timed in counter replay"),
      caption(isUsed("partial") && "≥ only the first calls of this getter were recorded"),
    ],
  });
  return groupPanel(choice, table);
}

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function operatorPanel(timeline) {
  const { choice, events } = timeline;
  const { operators } = choice.totals;
  const whole = totalTimeOf(choice, "operation");
  /** @param {"calls" | "host" | "median" | "max" | "gpu" | "ownGpu" | "kernels"} field */
  const figure = (field) => (/** @type {number} */ row) => operators[row][field];
  const own = figure("ownGpu");
  const rows = [...operators.keys()].sort((a, b) => (own(b) ?? 0) - (own(a) ?? 0));
  const table = new Table({
    id: "operators",
    columns: [
      nameColumn(events.names, (row) => operators[row].name),
      shareColumn("Share", (row) => (own(row) ?? NaN) / whole, {
        hint: "Own GPU, of all GPU time",
      }),
      timeColumn("Own GPU", own, { hint: "The operations that it launched itself" }),
      timeColumn("GPU", figure("gpu"), { hint: "With those of the scopes below it" }),
      countColumn("Kernels", figure("kernels")),
      countColumn("Calls", figure("calls")),
      timeColumn("Host", figure("host"), { hint: "The time inside it" }),
      timeColumn("Median", figure("median"), { hint: "The host time of one call" }),
      timeColumn("Max", figure("max"), { hint: "The host time of one call" }),
    ],
    rows: () => rows,
    onChoose(row) {
      const { name } = operators[row];
      timeline.showMatches({ ...noRowChosen, operator: name === choice.now.operator ? "" : name });
    },
    tools: [ownerCaption(choice), caption("scopes of one name, added up wherever they are called")],
  });
  return {
    element: table.list(choice.now.query).element,
    update() {
      table.search(choice.now.query);
      table.mark(operators.findIndex(({ name }) => name === choice.now.operator));
    },
  };
}

/**
 * Each event counts only with the time that it overlaps the range.
 * @param {Timeline} timeline
 * @param {TimeRange} range
 */
export function selectionPanel(timeline, range) {
  const { choice, events } = timeline;
  const { groups, grain, processes } = events.model;
  const { start, end } = range;
  const counts = new Float64Array(groups.length);
  const times = new Float64Array(groups.length);
  for (const row of choice.recordedRows) {
    if (row.track.kind === "untimed") continue;
    const { first, stop } = events.within(row, start, end);
    for (let i = first; i < stop; i++) {
      const label = events.labelOf(i);
      const length = events.end[i] - events.start[i];
      const inside = Math.min(end, events.end[i]) - Math.max(start, events.start[i]);
      if (!isRecorded(label) || label.group < 0 || (inside === 0 && length > 0)) continue;
      const busy = events.busyBefore[i + 1] - events.busyBefore[i];
      counts[label.group] += events.count[i];
      times[label.group] += busy === length ? inside : (busy * inside) / length;
    }
  }
  /** @param {number} row */
  const place = (row) => ["operation", "call", "scope"].indexOf(groups[row].type);
  const rows = [...groups.keys()].filter((row) => counts[row] > 0);
  rows.sort((a, b) => place(a) - place(b) || times[b] - times[a]);
  const isOfOne = processes.length > 1 && choice.now.process >= 0;
  const table = new Table({
    id: "selection",
    columns: [
      nameColumn(
        events.names,
        (row) => events.names.pathOf(row),
        (row) => events.tints[row],
      ),
      textColumn("Type", 100, (row) => groups[row].kind ?? groups[row].type, { key: place }),
      countColumn("Events", (row) => counts[row]),
      timeColumn("Time in the range", (row) => Math.round(times[row])),
      shareColumn("Share of the range", (row) => times[row] / (end - start)),
    ],
    rows: () => rows,
    onChoose: (row) => timeline.toggleGroup(row),
    tools: [
      linkButton(`${timeText(end - start)} from ${momentText(start, 1)}`, () =>
        timeline.view.fit(range, 0.8),
      ),
      caption(isOfOne ? `of ${choice.processes[0].label}` : "over all tracks"),
      caption(grain > 0 && "(estimates, since merged events count towards their longest one)"),
    ],
  });
  return groupPanel(choice, table);
}
