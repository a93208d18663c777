// The timeline from top to bottom: headings, rows and counters, some of them collapsed.

import { firstAbove } from "./events.js";

/** @import { Events, Row, Series } from "./events.js" */
/** @import { Process, Track } from "./model.js" */
/**
 * @typedef {object} Line
 * @property {number} top
 * @property {number} height
 * @property {string} text
 * @property {Process | Track} [folds] What a click on its text collapses or expands.
 * @property {Track} [track]
 * @property {Row} [row]
 * @property {Series} [series]
 */

export const rulerHeight = 26;
const mostQueuesInOrder = 8;

export class Lines {
  /** @type {Set<Process | Track>} */
  folded = new Set();
  /** @type {Line[]} */
  all = [];
  /** @type {number[]} */
  #bottoms = [];
  /**
   * The line that shows each row. All rows of a collapsed track share the first row's line.
   * @type {Map<Row, Line>}
   */
  ofRow = new Map();
  height = 0;

  /** @param {Events} events */
  constructor(events) {
    this.events = events;
    const { processes } = events.model;
    const tracks = processes.flatMap((process) => process.tracks);
    // Ranks can be compared only if they fit on the screen together.
    const isCrowded = processes.length > 1 && tracks.flatMap((track) => track.sizes).length > 20;
    for (const track of tracks) {
      const isLong = track.kind === "stack" || track.kind === "queued";
      if (track.sizes.length > (isCrowded && isLong ? 1 : 24)) this.folded.add(track);
    }
    this.#layOut();
  }

  /** @param {Process | Track} part */
  toggle(part) {
    if (!this.folded.delete(part)) this.folded.add(part);
    this.#layOut();
  }

  /** @param {Row} row */
  unfold(row) {
    const isHidden = this.ofRow.get(row)?.row !== row;
    if (!isHidden) return;
    this.folded.delete(row.process);
    this.folded.delete(row.track);
    this.#layOut();
  }

  /**
   * @param {number} top
   * @param {number} bottom
   */
  between(top, bottom) {
    const count = this.all.length;
    const first = firstAbove(this.#bottoms, 0, count, top);
    return this.all.slice(first, firstAbove(this.#bottoms, first, count, bottom) + 1);
  }

  /** @param {Omit<Line, "top">} line */
  #add(line) {
    const placed = { ...line, top: this.height };
    this.all.push(placed);
    this.#bottoms.push((this.height += line.height));
    return placed;
  }

  #layOut() {
    const { processes } = this.events.model;
    this.all = [];
    this.#bottoms = [];
    this.ofRow.clear();
    this.height = 0;
    for (const process of processes) {
      if (processes.length > 1) this.#add({ height: 24, text: process.title, folds: process });
      if (this.folded.has(process)) continue;
      for (const heading of new Set(process.tracks.map((track) => track.heading))) {
        if (heading) this.#add({ height: 20, text: heading });
        const tracks = process.tracks.filter((track) => track.heading === heading);
        for (const track of this.#busiestFirst(tracks)) this.#addTrack(track);
      }
    }
  }

  /**
   * Among many queues, most are nearly idle. A queue's other tracks stay with it.
   * @param {Track[]} tracks
   */
  #busiestFirst(tracks) {
    const { busyBefore, rowsOf } = this.events;
    if (tracks.filter((track) => track.kind === "running").length <= mostQueuesInOrder)
      return tracks;
    let busy = 0;
    const weighed = tracks.map((track) => {
      const rows = rowsOf.get(track);
      if (rows && track.kind === "running")
        busy = busyBefore[rows[rows.length - 1].stop] - busyBefore[rows[0].first];
      return { track, busy: rows ? busy : Number.MAX_VALUE };
    });
    return weighed.sort((a, b) => b.busy - a.busy).map(({ track }) => track);
  }

  /** @param {Track} track */
  #addTrack(track) {
    const series = this.events.seriesOf.get(track);
    if (series) this.#add({ height: 34, text: track.name, track, series });
    const rows = this.events.rowsOf.get(track) ?? [];
    const height = track.kind === "path" ? 24 : track.kind === "queued" ? 15 : 19;
    /** @type {Line | undefined} */
    let line;
    for (const row of rows) {
      if (!line) {
        const folds = rows.length > 1 ? track : undefined;
        line = this.#add({ height, text: track.name, track, row, folds });
      } else if (!this.folded.has(track)) {
        line = this.#add({ height, text: "", track, row });
      }
      this.ofRow.set(row, line);
    }
  }
}
