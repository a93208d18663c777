// The timeline from top to bottom: headings, rows and counters, some of them folded.

import { firstAbove, isCounter } from "./events.js";

/** @import { Events, Row, Series } from "./events.js" */
/** @import { Process, Track } from "./model.js" */
/**
 * The tracks under one heading. One without a title cannot be folded.
 * @typedef {{title: string, process: Process, tracks: Track[], isFolded?: boolean}} TrackGroup
 */
/**
 * @typedef {object} Line
 * @property {number} top
 * @property {number} height
 * @property {string} text
 * @property {TrackGroup} group
 * @property {"folded" | "open"} [fold] If it has one, a click on its text changes it.
 * @property {Track} [track]
 * @property {Row} [row]
 * @property {Series} [series]
 */

export const rulerHeight = 24;
const mostQueuesInOrder = 8;
/** @type {Partial<Record<Track["kind"], number>>} */
const rowHeights = { path: 22, queued: 14, waiting: 15, projected: 17 };

/**
 * Among many queues, most are nearly idle. A queue's other tracks stay with it.
 * @param {Events} events
 * @param {Track[]} tracks
 */
function busiestFirst({ busyBefore, rowsOf }, tracks) {
  if (tracks.filter((track) => track.kind === "running").length <= mostQueuesInOrder) return tracks;
  let busy = 0;
  const weighed = tracks.map((track) => {
    const rows = rowsOf.get(track);
    if (rows && track.kind === "running")
      busy = busyBefore[rows[rows.length - 1].stop] - busyBefore[rows[0].first];
    return { track, busy };
  });
  return weighed.sort((a, b) => b.busy - a.busy).map(({ track }) => track);
}

/**
 * The devices come first, so that no number of threads can push them out of view, and so that the
 * devices of all ranks stand together.
 * @param {Events} events
 */
function groupTracks(events) {
  const { processes, job } = events.model;
  const isOne = processes.length === 1;
  /** @type {TrackGroup[][]} */
  const [upper, lower] = [[], []];
  processes.forEach((process, index) => {
    const mark = index === job?.straggler ? ", the straggler" : "";
    /** @type {(to: TrackGroup[], heading: string, tracks: Track[]) => void} */
    const add = (to, heading, tracks) => {
      const title = isOne ? heading : `${process.label}${mark} · ${heading}`;
      if (tracks.length > 0) to.push({ title, process, tracks });
    };
    /** @param {string} heading */
    const under = (heading) => process.tracks.filter((track) => track.heading === heading);
    /** @param {Track} track */
    const isSecondary = (track) => isCounter(track) || (!isOne && track.kind === "queued");
    if (isOne) add(upper, "", under(""));
    add(lower, "Host", isOne ? under("Host") : [...under(""), ...under("Host")]);
    for (const heading of new Set(process.tracks.map((track) => track.heading))) {
      if (heading === "" || heading === "Host") continue;
      const queues = under(heading).filter((track) => !isSecondary(track));
      add(upper, heading, busiestFirst(events, queues));
      add(lower, `${heading}, counters`, under(heading).filter(isSecondary));
    }
  });
  return [...upper, ...lower];
}

export class Lines {
  /** @type {Line[]} */
  all = [];
  /** @type {number[]} */
  #bottoms = [];
  /**
   * The line that shows each row. The hidden rows of a track share the last line that is shown.
   * @type {Map<Row, Line>}
   */
  ofRow = new Map();
  /**
   * How many rows of each track are shown.
   * @type {Map<Track, number>}
   */
  #shownRows = new Map();
  height = 0;

  /** @param {Events} events */
  constructor(events) {
    this.events = events;
    this.groups = groupTracks(events);
    const tracks = this.groups.flatMap((group) => group.tracks);
    // Queues and ranks can be compared only if they fit on the screen together.
    const queues = tracks.filter((track) => track.kind === "running").length;
    /** @type {Partial<Record<Track["kind"], number>>} */
    const limits = { queued: 1, projected: queues > 2 ? 1 : queues > 1 ? 2 : 3, stack: 8 };
    for (const track of tracks) this.#shownRows.set(track, limits[track.kind] ?? 24);
    this.#layOut();
  }

  /** @param {Line} line */
  toggle({ group, track, fold }) {
    if (track) this.#shownRows.set(track, fold === "open" ? 1 : Infinity);
    else group.isFolded = !group.isFolded;
    this.#layOut();
  }

  /** @param {Row} row */
  unfold(row) {
    if (this.ofRow.get(row)?.row === row) return;
    for (const group of this.groups) group.isFolded &&= !group.tracks.includes(row.track);
    const depth = this.events.rowsOf.get(row.track)?.indexOf(row) ?? 0;
    this.#shownRows.set(row.track, Math.max(depth + 1, this.#shownRows.get(row.track) ?? 0));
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
    this.all = [];
    this.#bottoms = [];
    this.ofRow.clear();
    this.height = 0;
    for (const group of this.groups) {
      const fold = group.isFolded ? "folded" : "open";
      if (group.title) this.#add({ height: 18, text: group.title, group, fold });
      if (!group.isFolded) for (const track of group.tracks) this.#addTrack(group, track);
    }
  }

  /**
   * @param {TrackGroup} group
   * @param {Track} track
   */
  #addTrack(group, track) {
    const series = this.events.seriesOf.get(track);
    if (series) this.#add({ height: 34, text: track.name, group, track, series });
    const rows = this.events.rowsOf.get(track) ?? [];
    const height = rowHeights[track.kind] ?? 19;
    const shown = this.#shownRows.get(track) ?? 1;
    /** @type {Line | undefined} */
    let line;
    for (const [depth, row] of rows.entries()) {
      if (!line) {
        const fold = rows.length > shown ? "folded" : rows.length > 1 ? "open" : undefined;
        const more = fold === "folded" ? ` +${rows.length - shown}` : "";
        line = this.#add({ height, text: track.name + more, group, track, row, fold });
      } else if (depth < shown) {
        line = this.#add({ height, text: "", group, track, row });
      }
      this.ofRow.set(row, line);
    }
  }
}
