// The table of single events. It lists those that match the filters, in the selected time range.

import { make, swatch } from "./dom.js";
import { isRecorded } from "./events.js";
import { tintOfLabel } from "./palette.js";
import { ranksOf, Table, textColumn } from "./table.js";
import { bytesText, counted, momentText, timeText } from "./units.js";
import { Flag } from "./unpack.js";

/** @import { Choice } from "./choice.js" */
/** @import { Events } from "./events.js" */
/** @import { Column } from "./table.js" */

/**
 * @param {Events} events
 * @returns {Column[]}
 */
function eventColumns(events) {
  const { model } = events;
  const ranks = ranksOf(model.names);
  /**
   * @param {(event: number) => number} read
   * @returns {(event: number) => number | null}
   */
  const timed = (read) => (event) => (events.timingOf(event) === "kept" ? read(event) : null);
  const start = timed((event) => events.start[event]);
  const length = timed((event) => events.end[event] - events.start[event]);
  /** @param {number} event */
  const size = (event) => (events.flags[event] & Flag.bytes ? events.bytes[event] : null);
  /** @param {number} event */
  const track = (event) => {
    const row = events.rowOf(event);
    const owner = model.processes.length > 1 ? `${row.process.title}: ` : "";
    return owner + row.track.name;
  };
  return [
    {
      title: "Start",
      rises: true,
      key: start,
      show: (event) =>
        start(event) === null
          ? events.timingOf(event)
          : momentText(events.start[event], 1, model.end),
    },
    { title: "Duration", key: length, show: (event) => timeText(length(event)) },
    {
      title: "Name",
      style: "wide",
      key: (event) => ranks[events.labelOf(event).name],
      show: (event) =>
        make("span", {}, swatch(tintOfLabel(events.labelOf(event))), events.nameOf(event)),
    },
    textColumn("Track", track, (event) => events.rowOf(event).first),
    {
      title: "Scope",
      style: "wide",
      key: (event) => events.scope[event],
      show: (event) => events.pathOf(events.scope[event]),
    },
    { title: "Size", key: size, show: (event) => bytesText(size(event)) },
  ];
}

export class EventTable {
  #filters = "";
  #count = make("output");
  #filter = make("input", {
    type: "search",
    placeholder: "Filter by name or scope",
    ariaLabel: "Filter",
  });
  #type = make(
    "select",
    { ariaLabel: "Type" },
    ...Object.entries({
      "": "All types",
      operation: "Device work",
      call: "API calls",
      scope: "Scopes",
    }).map(([value, text]) => make("option", { value }, text)),
  );

  /**
   * @param {Choice} choice
   * @param {(event: number) => void} onChoose
   */
  constructor(choice, onChoose) {
    this.choice = choice;
    this.table = new Table(eventColumns(choice.events), onChoose);
    this.table.sortBy(0);
    const tools = make("div", { className: "toolbar" }, this.#filter, this.#type, this.#count);
    this.element = make("div", {}, tools, this.table.element);
    this.#filter.oninput = this.#type.onchange = () => this.update();
  }

  /** Listing a million events takes a moment, so it waits until the table is in view. */
  update() {
    const { choice } = this;
    const { event, ...rest } = choice.now;
    const filters = JSON.stringify([rest, this.#filter.value, this.#type.value]);
    if (filters !== this.#filters) this.#list();
    this.#filters = filters;
    this.table.mark(event);
  }

  #list() {
    const { choice } = this;
    const { events } = choice;
    const { labels, names, groups } = events.model;
    const text = this.#filter.value.toLowerCase();
    const type = this.#type.value;
    const listed = labels.map((label) => isRecorded(label) && (!type || label.type === type));
    const named = labels.map((label) => names[label.name].toLowerCase().includes(text));
    /** @type {boolean[]} */
    const inScope = [];
    for (const { name, parent } of groups)
      inScope.push(inScope[parent ?? -1] || name.toLowerCase().includes(text));

    const { start, end } = choice.now.range ?? { start: -Infinity, end: Infinity };
    const rows = [];
    for (const row of events.rows) {
      const { first, stop } = events.within(row, start, end);
      for (let i = first; i < stop; i++) {
        const label = events.label[i];
        if (listed[label] && (named[label] || inScope[events.scope[i]]) && choice.isMarked(i))
          rows.push(i);
      }
    }
    const isNarrowed = choice.markedBefore || choice.now.range;
    this.#count.value =
      counted(rows.length, events.model.grain > 0 ? "row" : "event") +
      (isNarrowed ? " of those chosen in the timeline" : "");
    this.table.setRows(rows);
  }
}
