// The table of single events. It lists those that match the filters, in the selected time range.

import { bytesColumn, nameColumn, textColumn, timeColumn } from "./columns.js";
import { make } from "./dom.js";
import { isRecorded } from "./events.js";
import { tintOfLabel } from "./palette.js";
import { ranksOf, Table } from "./table.js";
import { momentText } from "./units.js";
import { Flag } from "./unpack.js";

/** @import { Choice } from "./choice.js" */
/** @import { Events } from "./events.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Column } from "./table.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * @param {Events} events
 * @returns {Column[]}
 */
function eventColumns(events) {
  const { model, names } = events;
  /** @type {Uint32Array | undefined} */
  let ranks;
  /**
   * @param {(event: number) => number} read
   * @returns {(event: number) => number | null}
   */
  const timed = (read) => (event) => (events.timingOf(event) === "kept" ? read(event) : null);
  const start = timed((event) => events.start[event]);
  /** @param {number} event */
  const track = (event) => {
    const row = events.rowOf(event);
    return (model.processes.length > 1 ? `${row.process.label}: ` : "") + row.track.name;
  };
  return [
    timeColumn("Start", start, {
      width: 126,
      rises: true,
      show: (event) =>
        start(event) === null
          ? events.timingOf(event)
          : momentText(events.start[event], 1, model.end),
    }),
    timeColumn(
      "Duration",
      timed((event) => events.end[event] - events.start[event]),
    ),
    {
      ...nameColumn(
        names,
        (event) => events.fullNameOf(event),
        (event) => tintOfLabel(events.labelOf(event)),
      ),
      key: (event) => (ranks ??= ranksOf(model.names))[events.labelOf(event).name],
    },
    textColumn("Track", 150, track, { key: (event) => events.rowOf(event).first }),
    textColumn("Scope", 260, (event) => names.pathOf(events.scope[event]), {
      key: (event) => events.scope[event],
      show: (event) => names.element(names.pathOf(events.scope[event])),
    }),
    bytesColumn("Size", (event) => (events.flags[event] & Flag.bytes ? events.bytes[event] : null)),
  ];
}

/**
 * Looks through names and scopes once each, and not once for each event.
 * @param {Events} events
 * @param {string} text
 * @returns {(event: number) => boolean}
 */
function eventMatcher(events, text) {
  const { names, groups } = events.model;
  const named = names.map((name) => events.names.searchText(name).includes(text));
  /** @type {boolean[]} */
  const inScope = [];
  for (const { name, parent } of groups)
    inScope.push(inScope[parent ?? -1] || name.toLowerCase().includes(text));
  return (event) =>
    named[events.labelOf(event).name] ||
    inScope[events.scope[event]] ||
    ((events.flags[event] & Flag.detail) !== 0 && named[events.detail[event]]);
}

/**
 * In order of time, with those that have none last.
 * @param {Choice} choice
 * @param {string} type Empty for all.
 */
function chosenEvents(choice, type) {
  const { events } = choice;
  const listed = events.model.labels.map((one) => isRecorded(one) && (!type || one.type === type));
  const { start, end } = choice.now.range ?? { start: -Infinity, end: Infinity };
  /** @type {number[][]} */
  const [timed, untimed] = [[], []];
  for (const row of choice.recordedRows) {
    const { first, stop } = events.within(row, start, end);
    const found = row.track.kind === "untimed" ? untimed : timed;
    for (let i = first; i < stop; i++)
      if (listed[events.label[i]] && choice.isMarked(i)) found.push(i);
  }
  return timed.sort((a, b) => events.start[a] - events.start[b]).concat(untimed);
}

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function eventPanel(timeline) {
  const { choice, events } = timeline;
  const types = { "": "All types", operation: "Device work", call: "API calls", scope: "Scopes" };
  const type = make(
    "select",
    { ariaLabel: "Type" },
    ...Object.entries(types).map(([value, text]) => make("option", { value }, text)),
  );
  const narrowed = make("span", { className: "muted" }, "of those chosen in the timeline");
  /** @type {number[]} */
  let rows = [];
  const table = new Table({
    id: "events",
    columns: eventColumns(events),
    rows: () => rows,
    onChoose: (event) => timeline.goTo(event),
    matcher: (text) => eventMatcher(events, text),
    noun: events.model.grain > 0 ? "row" : "event",
    tools: [narrowed, type],
  });
  let listedFor = "";
  // Listing a million events takes a moment, so it waits until the table is in view.
  const update = () => {
    const filters = JSON.stringify([{ ...choice.now, event: -1 }, type.value]);
    if (filters !== listedFor) {
      listedFor = filters;
      rows = chosenEvents(choice, type.value);
      narrowed.hidden = !choice.markedBefore && !choice.now.range;
      table.list();
    }
    table.mark(choice.now.event);
  };
  type.onchange = update;
  return { element: table.element, update };
}
