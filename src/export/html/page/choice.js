// The user's selection and filters. The timeline and the tables both change them and follow them.

import { firstAbove, holdsRecorded, isRecorded } from "./events.js";
import { Flag } from "./unpack.js";

/** @import { Events, Row } from "./events.js" */
/** @import { Figures, Model, Process, TimeRange, Totals } from "./model.js" */
/**
 * @typedef {object} Chosen
 * @property {number} event
 * @property {number} group
 * @property {string} operator The name of some scopes, wherever they are in the tree.
 * @property {string} query
 * @property {boolean} pathOnly
 * @property {TimeRange | null} range
 * @property {number} process -1 for all.
 * @property {string} tab
 */

export const noRowChosen = { event: -1, group: -1, operator: "" };
export const nothingChosen = { ...noRowChosen, query: "", pathOnly: false, range: null };
/** @type {Chosen} */
export const firstChoice = { ...nothingChosen, process: -1, tab: "summary" };

/** @type {WeakMap<Totals, Figures[]>} */
const figuresByGroup = new WeakMap();

/**
 * @param {Totals} totals
 * @param {number} group
 * @returns {Figures | undefined} Nothing if the group has no events there.
 */
export function figuresIn(totals, group) {
  let known = figuresByGroup.get(totals);
  if (!known) {
    figuresByGroup.set(totals, (known = []));
    for (const figures of totals.figures) known[figures.group] = figures;
  }
  return known[group];
}

/**
 * The process that says most about a run: the rank that the others wait for or, without
 * collectives, the one whose device was busy longest.
 * @param {Model} model
 */
function decidingProcess({ processes, job }) {
  if (job && job.deciding >= 0) return job.deciding;
  /** @param {Process} process */
  const busy = (process) => Math.max(0, ...process.loads.map((load) => load.busy));
  const times = processes.map(processes.some(busy) ? busy : (process) => process.selectedTime);
  return times.indexOf(Math.max(...times));
}

export class Choice {
  /** @type {((changed: Partial<Chosen>) => void)[]} */
  #listeners = [];

  /** @param {Events} events */
  constructor(events) {
    this.events = events;
    this.now = firstChoice;
    /**
     * A running count of the events that fit the row or the query, and the path; null if all do.
     * @type {Uint32Array | null}
     */
    this.markedBefore = null;
    /** The number of matching events that the tables count. */
    this.matches = 0;
    this.deciding = decidingProcess(events.model);
  }

  /** @param {(changed: Partial<Chosen>) => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Partial<Chosen>} changed */
  change(changed) {
    const before = this.now;
    this.now = { ...before, ...changed };
    const marking = /** @type {const} */ (["group", "operator", "query", "pathOnly", "process"]);
    if (marking.some((key) => before[key] !== this.now[key])) this.#mark();
    for (const listener of this.#listeners) listener(changed);
  }

  /** The processes that the tables add up. */
  get processes() {
    const { processes } = this.events.model;
    return this.now.process >= 0 ? [processes[this.now.process]] : processes;
  }

  /**
   * The process of the sections that cannot add several up.
   * @returns {Process | undefined}
   */
  get explained() {
    return this.events.model.processes[this.now.process >= 0 ? this.now.process : this.deciding];
  }

  get totals() {
    const { model } = this.events;
    return model.processes[this.now.process]?.totals ?? model.totals;
  }

  /** The timeline's rows with the scopes, calls and operations of the chosen processes. */
  get recordedRows() {
    return this.events.rows.filter((row) => holdsRecorded(row) && this.#isOfProcess(row));
  }

  /** The table row that stands for the choice. */
  get shownGroup() {
    const { event, group } = this.now;
    return group >= 0 || event < 0 ? group : this.events.labelOf(event).group;
  }

  /**
   * For each group, whether it is a chosen scope or lies in one. Null if no scope is chosen.
   * @returns {boolean[] | null}
   */
  chosenScopes() {
    const { groups } = this.events.model;
    const { group, operator } = this.now;
    if (!operator && groups[group]?.type !== "scope") return null;
    /** @type {boolean[]} */
    const inside = [];
    for (const [index, { type, name, parent }] of groups.entries()) {
      const isChosen = index === group || (type === "scope" && name === operator);
      inside.push(isChosen || inside[parent ?? -1] === true);
    }
    return inside;
  }

  /** @param {number} event */
  isMarked(event) {
    return !this.markedBefore || this.markedBefore[event + 1] > this.markedBefore[event];
  }

  /** @param {Row} row */
  #isOfProcess(row) {
    return this.now.process < 0 || row.process === this.events.model.processes[this.now.process];
  }

  #mark() {
    const { events } = this;
    const { labels, names } = events.model;
    const { group, operator, pathOnly } = this.now;
    // The search still filters the tables while one of their rows is chosen.
    const query = group >= 0 || operator ? "" : this.now.query.toLowerCase();
    this.markedBefore = null;
    if (group < 0 && !operator && !query && !pathOnly) return;

    const inScope = this.chosenScopes();
    const named = query ? names.map((name) => events.names.searchText(name).includes(query)) : null;
    const fits = Uint8Array.from(labels, (label) => {
      const inGroup = group < 0 || inScope || label.group === group;
      const isSearched = isRecorded(label) || label.type === "projected";
      return Number(inGroup && label.type !== "join" && (!query || isSearched));
    });
    const isNamed = Uint8Array.from(labels, (label) => Number(!named || named[label.name]));

    const before = new Uint32Array(events.size + 1);
    let marked = 0;
    this.matches = 0;
    for (const row of events.rows) {
      const isShown = this.#isOfProcess(row);
      for (let i = row.first; i < row.stop; i++) {
        const label = events.label[i];
        if (
          isShown &&
          fits[label] &&
          (isNamed[label] || (events.flags[i] & Flag.detail && named?.[events.detail[i]])) &&
          (!inScope || (events.scope[i] >= 0 && inScope[events.scope[i]])) &&
          (!pathOnly || events.flags[i] & Flag.onPath)
        ) {
          marked++;
        }
        before[i + 1] = marked;
      }
      if (holdsRecorded(row)) this.matches += marked - before[row.first];
    }
    this.markedBefore = before;
  }

  /**
   * The row's first event that does not come before this one. Events that start at the same time
   * are ordered by index.
   * @param {Row} row
   * @param {number} event
   */
  #firstFrom(row, event) {
    const { start } = this.events;
    if (event >= row.first && event < row.stop) return event;
    return firstAbove(start, row.first, row.stop, start[event] - (row.first > event ? 0.5 : 0));
  }

  /** The chosen event's place among the matches, from 1, or 0 if it is none of them. */
  get matchNumber() {
    const { markedBefore, events } = this;
    const { event } = this.now;
    if (!markedBefore || event < 0 || !this.isMarked(event) || !holdsRecorded(events.rowOf(event)))
      return 0;
    return this.recordedRows.reduce(
      (sum, row) => sum + markedBefore[this.#firstFrom(row, event)] - markedBefore[row.first],
      1,
    );
  }

  /**
   * The next or previous match, or -1 if there is none. After the last comes the first.
   * @param {1 | -1} direction
   * @param {number} from An event, or -1 to start at `time`.
   * @param {number} time
   * @returns {number}
   */
  nextMatch(direction, from, time) {
    const { events, markedBefore } = this;
    if (!markedBefore) return -1;
    let best = -1;
    for (const row of this.recordedRows) {
      const isOwnRow = from >= row.first && from < row.stop;
      const later =
        from >= 0
          ? this.#firstFrom(row, from) + Number(isOwnRow && direction > 0)
          : firstAbove(events.start, row.first, row.stop, time - direction / 2);
      const wanted = markedBefore[later] - Number(direction < 0);
      const found = firstAbove(markedBefore, row.first, row.stop + 1, wanted) - 1;
      if (found < row.first || found >= row.stop) continue;
      const lead = best < 0 ? 1 : direction * (events.start[best] - events.start[found]);
      if (lead > 0 || (lead === 0 && direction < 0)) best = found;
    }
    const otherEnd = -direction * Infinity;
    return best < 0 && time !== otherEnd ? this.nextMatch(direction, -1, otherEnd) : best;
  }
}
