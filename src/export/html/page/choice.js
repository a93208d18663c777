// The user's selection and filters. The timeline and the tables both change them and follow them.

import { firstAbove, isRecorded } from "./events.js";
import { Flag } from "./unpack.js";

/** @import { Events } from "./events.js" */
/** @import { TimeRange } from "./model.js" */
/**
 * @typedef {object} Chosen
 * @property {number} event
 * @property {number} group
 * @property {string} query
 * @property {boolean} pathOnly
 * @property {TimeRange | null} range
 */

/** @type {Chosen} */
export const nothingChosen = { event: -1, group: -1, query: "", pathOnly: false, range: null };

export class Choice {
  /** @type {((changed: Partial<Chosen>) => void)[]} */
  #listeners = [];

  /** @param {Events} events */
  constructor(events) {
    this.events = events;
    this.now = nothingChosen;
    /**
     * A running count of the events that fit the group, the query and the path; null if all do.
     * @type {Uint32Array | null}
     */
    this.markedBefore = null;
    /** The number of matching events that the tables count. */
    this.matches = 0;
  }

  /** @param {(changed: Partial<Chosen>) => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Partial<Chosen>} changed */
  change(changed) {
    this.now = { ...this.now, ...changed };
    if ("group" in changed || "query" in changed || "pathOnly" in changed) this.#mark();
    for (const listener of this.#listeners) listener(changed);
  }

  /** The table row that stands for the choice. */
  get shownGroup() {
    const { event, group } = this.now;
    return group >= 0 || event < 0 ? group : this.events.labelOf(event).group;
  }

  /** @param {number} event */
  isMarked(event) {
    return !this.markedBefore || this.markedBefore[event + 1] > this.markedBefore[event];
  }

  #mark() {
    const { events } = this;
    const { labels, names, groups } = events.model;
    const { group, pathOnly } = this.now;
    const query = this.now.query.toLowerCase();
    this.markedBefore = null;
    if (group < 0 && !query && !pathOnly) return;

    // Selecting a scope selects everything in it. Its descendants follow it in the list of groups.
    const isScope = group >= 0 && groups[group].type === "scope";
    let lastInside = group;
    while (isScope && (groups[lastInside + 1]?.parent ?? -1) >= group) lastInside++;
    const named = names.map((name) => name.toLowerCase().includes(query));
    const recorded = Uint8Array.from(labels, (label) => Number(isRecorded(label)));
    const fits = Uint8Array.from(labels, (label, index) => {
      const inGroup = group < 0 || isScope || label.group === group;
      return Number(inGroup && named[label.name] && (!query || recorded[index] === 1));
    });

    const before = new Uint32Array(events.size + 1);
    let marked = 0;
    this.matches = 0;
    for (let i = 0; i < events.size; i++) {
      if (
        fits[events.label[i]] &&
        (!isScope || (events.scope[i] >= group && events.scope[i] <= lastInside)) &&
        (!pathOnly || events.flags[i] & Flag.onPath)
      ) {
        marked++;
        this.matches += recorded[events.label[i]];
      }
      before[i + 1] = marked;
    }
    this.markedBefore = before;
  }

  /**
   * The next or previous matching event from the selected one, or -1 if none matches.
   * @param {1 | -1} direction
   * @param {number} [from] An event, or -1 to start at an end.
   * @returns {number}
   */
  nextMatch(direction, from = this.now.event) {
    const { events, markedBefore } = this;
    if (!markedBefore) return -1;
    const time = from >= 0 ? events.start[from] : -direction * Infinity;
    let best = -1;
    for (const row of events.rows) {
      if (row.track.kind === "path" || row.track.kind === "queued") continue;
      // Events that start at the same time are ordered by index.
      const later =
        from >= row.first && from < row.stop
          ? from + Number(direction > 0)
          : firstAbove(events.start, row.first, row.stop, row.first > from ? time - 0.5 : time);
      const wanted = markedBefore[later] - Number(direction < 0);
      const found = firstAbove(markedBefore, row.first, row.stop + 1, wanted) - 1;
      if (found < row.first || found >= row.stop) continue;
      const lead = best < 0 ? 1 : direction * (events.start[best] - events.start[found]);
      if (lead > 0 || (lead === 0 && direction < 0)) best = found;
    }
    return best < 0 && from >= 0 ? this.nextMatch(direction, -1) : best;
  }
}
