// The tables of totals: device work, API calls, scopes, and what lies in a range of time.

import { make, swatch } from "./dom.js";
import { isRecorded } from "./events.js";
import { tintsOfGroups } from "./palette.js";
import { ranksOf, Table, textColumn } from "./table.js";
import { bytesText, countText, percentText, timeText } from "./units.js";

/** @import { Events } from "./events.js" */
/** @import { Group, TimeRange } from "./model.js" */
/** @import { Column } from "./table.js" */

/** @param {Group["histogram"]} histogram */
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

export class GroupTables {
  /**
   * @param {Events} events
   * @param {(group: number) => void} onChoose
   */
  constructor(events, onChoose) {
    this.events = events;
    this.groups = events.model.groups;
    this.onChoose = onChoose;
    this.tints = tintsOfGroups(events.model);
    this.ranks = ranksOf(this.groups.map((group) => group.name));
  }

  /** @param {Group["type"]} type */
  rowsOf(type) {
    return [...this.groups.keys()].filter((row) => this.groups[row].type === type);
  }

  /**
   * @param {string} title
   * @param {"calls" | "total" | "mean" | "median" | "min" | "max" | "bytes" | "gpu" | "busy" |
   *   "span" | "kernels" | "copies"} field
   * @param {(value: number | null | undefined) => string} text
   * @param {string} [hint]
   * @returns {Column}
   */
  #figure(title, field, text, hint) {
    /** @param {number} row */
    const key = (row) => this.groups[row][field];
    /** @param {number} row */
    const isLowerBound = (row) =>
      this.groups[row].partial && (field === "calls" || field === "total");
    return {
      title,
      key,
      show: (row) => (isLowerBound(row) ? "at least " : "") + text(key(row)),
      hint,
    };
  }

  /**
   * @param {(row: number) => string} text
   * @returns {Column}
   */
  #name(text) {
    /** @param {number} row */
    const show = (row) => make("span", {}, swatch(this.tints[row]), text(row));
    return { title: "Name", style: "wide", key: (row) => this.ranks[row], show };
  }

  /** @returns {Column} */
  #durations() {
    const hint = "From the shortest to the longest, on a logarithmic scale";
    return { title: "Durations", hint, show: (row) => histogramOf(this.groups[row].histogram) };
  }

  /** @param {"operation" | "call"} type */
  summary(type) {
    const rows = this.rowsOf(type);
    const whole = rows.reduce((sum, row) => sum + (this.groups[row].total ?? 0), 0);
    const backends = new Set(rows.map((row) => this.groups[row].backend));
    const backend = textColumn("Backend", (row) => this.groups[row].backend ?? "");
    const columns = [
      this.#name((row) => this.groups[row].name),
      ...(backends.size > 1 ? [backend] : []),
      this.#figure("Share", "total", (time) => percentText(time, whole)),
      this.#figure("Time", "total", timeText),
      this.#figure("Calls", "calls", countText),
      this.#figure("Mean", "mean", timeText),
      this.#figure("Median", "median", timeText),
      this.#figure("Min", "min", timeText),
      this.#figure("Max", "max", timeText),
      ...(type === "operation" ? [this.#figure("Bytes", "bytes", bytesText)] : []),
      this.#durations(),
    ];
    const table = new Table(columns, this.onChoose);
    table.setRows(rows);
    return table;
  }

  scopes() {
    const name = this.#name((row) =>
      table.isSorted ? this.events.pathOf(row) : this.groups[row].name,
    );
    /** @param {number} row */
    const indented = (row) => {
      const cell = make("span", {}, name.show(row));
      let depth = 0;
      for (let at = row; (at = this.groups[at].parent ?? -1) >= 0;) depth++;
      cell.style.marginLeft = `${table.isSorted ? 0 : 14 * depth}px`;
      return cell;
    };
    const columns = [
      { ...name, show: indented },
      this.#figure("Calls", "calls", countText),
      this.#figure("Host", "total", timeText, "The time inside the scope"),
      this.#figure("GPU", "gpu", timeText, "The sum of the operations launched in it and below it"),
      this.#figure("Busy", "busy", timeText, "The union of those operations"),
      this.#figure("Span", "span", timeText, "From the first to the last of them, in each call"),
      this.#figure("Kernels", "kernels", countText),
      this.#figure("Copies", "copies", countText),
      this.#durations(),
    ];
    /** @type {Table} */
    const table = new Table(columns, this.onChoose);
    table.setRows(this.rowsOf("scope"));
    return table;
  }

  /**
   * Each event counts only with the time that it overlaps the range.
   * @param {TimeRange} range
   */
  totalsIn({ start, end }) {
    const { events, groups } = this;
    const counts = new Float64Array(groups.length);
    const times = new Float64Array(groups.length);
    for (const row of events.rows) {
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
    const order = ["operation", "call", "scope"];
    /** @param {number} row */
    const place = (row) => order.indexOf(groups[row].type);
    /** @param {number} row */
    const time = (row) => times[row];
    /** @type {Column[]} */
    const columns = [
      this.#name((row) => (groups[row].type === "scope" ? events.pathOf(row) : groups[row].name)),
      textColumn("Type", (row) => groups[row].kind ?? groups[row].type, place),
      { title: "Events", key: (row) => counts[row], show: (row) => countText(counts[row]) },
      { title: "Time in the range", key: time, show: (row) => timeText(times[row]) },
      {
        title: "Share of the range",
        key: time,
        show: (row) => percentText(times[row], end - start),
      },
    ];
    const table = new Table(columns, this.onChoose);
    const rows = [...groups.keys()].filter((row) => counts[row] > 0);
    table.setRows(rows.sort((a, b) => place(a) - place(b) || times[b] - times[a]));
    return table;
  }
}
