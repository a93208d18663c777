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
 * @property {Row[]} rows A track's line has one. A folded heading has those that it draws over each
 *   other.
 * @property {Series} [series]
 */

export const rulerHeight = 24;
const mostQueuesInOrder = 8;
const mostOverlaidRows = 32;
/** @type {Partial<Record<Track["kind"], number>>} */
const rowHeights = { path: 22, queued: 14, waiting: 15, projected: 17 };

/**
 * @param {Events} events
 * @param {Row} row
 */
const busyTimeOf = ({ busyBefore }, row) => busyBefore[row.stop] - busyBefore[row.first];

/**
 * Divides a device's tracks into those of its busy queues and those of the nearly idle ones.
 * @param {Events} events
 * @param {Track[]} tracks
 */
function splitQueues(events, tracks) {
  /** @type {{tracks: Track[], busy: number}[]} */
  const queues = [];
  for (const track of tracks) {
    const last = queues.at(-1);
    const isQueue = track.kind === "running" || track.kind === "packets";
    const rows = isQueue ? (events.rowsOf.get(track) ?? []) : [];
    const busy = rows.reduce((sum, row) => sum + busyTimeOf(events, row), 0);
    if (
      last &&
      track.name.startsWith(`${last.tracks[0].name} `) &&
      (rows.length === 0 || busy === 0)
    )
      last.tracks.push(track);
    else queues.push({ tracks: [track], busy });
  }
  if (queues.length > mostQueuesInOrder) queues.sort((a, b) => b.busy - a.busy);
  const busiest = queues.reduce((most, queue) => Math.max(most, queue.busy), 0);
  const idle = queues.filter((queue) => queue.busy < busiest / 50);
  const minor = new Set(idle.length > 1 ? idle : []);
  return {
    busy: queues.filter((queue) => !minor.has(queue)).map((queue) => queue.tracks),
    minor: [...minor].map((queue) => queue.tracks),
  };
}

/**
 * The devices come first, so that no number of threads can push them out of view, and so that the
 * devices of all ranks stand together.
 * @param {Events} events
 * @param {Process | undefined} first
 */
function groupTracks(events, first) {
  const { processes, job } = events.model;
  const isOne = processes.length === 1;
  /** @type {TrackGroup[][]} */
  const [devices, others] = [[], []];
  processes.forEach((process, index) => {
    const owner = isOne
      ? ""
      : `${process.label}${index === job?.straggler ? ", the straggler" : ""} · `;
    /** @type {(to: TrackGroup[], heading: string, tracks: Track[], isFolded?: boolean) => void} */
    const add = (to, heading, tracks, isFolded) => {
      if (tracks.length > 0) to.push({ title: owner + heading, process, tracks, isFolded });
    };
    /** @param {string} heading */
    const under = (heading) => process.tracks.filter((track) => track.heading === heading);
    if (isOne) add(devices, "", under(""));
    add(others, "Host", isOne ? under("Host") : [...under(""), ...under("Host")]);
    for (const heading of new Set(process.tracks.map((track) => track.heading))) {
      if (heading === "" || heading === "Host") continue;
      const queues = under(heading).filter((track) => !isCounter(track));
      const { busy, minor } = splitQueues(events, queues);
      const hasRoom = isOne && busy.length <= 2;
      const queued = new Set(busy.flat().filter((track) => track.kind === "queued" && !hasRoom));
      const main = busy.flat().filter((track) => !queued.has(track));
      // A rank's heading stands for all its work while it is folded.
      add(devices, heading, isOne ? main : [...main, ...minor.flat()], !isOne);
      if (isOne) add(devices, `${minor.length} nearly idle queues`, minor.flat(), true);
      const rest = [...queued, ...under(heading).filter(isCounter)];
      add(others, `${heading}, ${queued.size > 0 ? "queued work and " : ""}counters`, rest);
    }
  });
  others.sort((a, b) => Number(b.process === first) - Number(a.process === first));
  return [...devices, ...others];
}

/**
 * What a folded heading draws: the work of its busiest queues, and over that the waits.
 * @param {Events} events
 * @param {TrackGroup} group
 */
function overlayOf(events, { tracks }) {
  /** @param {Track["kind"]} kind */
  const rowsOfKind = (kind) =>
    tracks
      .flatMap((track) => (track.kind === kind ? (events.rowsOf.get(track) ?? []) : []))
      .sort((a, b) => busyTimeOf(events, b) - busyTimeOf(events, a))
      .slice(0, mostOverlaidRows);
  return [...rowsOfKind("running"), ...rowsOfKind("waiting")];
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

  /**
   * @param {Events} events
   * @param {Process | undefined} first The process whose threads come first.
   */
  constructor(events, first) {
    this.events = events;
    this.groups = groupTracks(events, first);
    const tracks = this.groups.flatMap((group) => group.tracks);
    // Queues can be compared only if they fit on the screen together.
    const queues = this.groups
      .flatMap((group) => (group.isFolded ? [] : group.tracks))
      .filter((track) => track.kind === "running").length;
    /** @type {Partial<Record<Track["kind"], number>>} */
    const limits = { queued: 1, projected: queues > 2 ? 1 : queues === 1 ? 3 : 2, stack: 6 };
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
    const line = this.ofRow.get(row);
    if (line?.track && line.rows[0] === row) return;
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
      const rows = group.isFolded ? overlayOf(this.events, group) : [];
      const height = rows.length > 0 ? 22 : 18;
      const heading = group.title && this.#add({ height, text: group.title, group, fold, rows });
      if (heading) for (const row of rows) this.ofRow.set(row, heading);
      if (!group.isFolded) for (const track of group.tracks) this.#addTrack(group, track);
    }
  }

  /**
   * @param {TrackGroup} group
   * @param {Track} track
   */
  #addTrack(group, track) {
    const series = this.events.seriesOf.get(track);
    if (series) this.#add({ height: 34, text: track.name, group, track, series, rows: [] });
    const rows = this.events.rowsOf.get(track) ?? [];
    const height = rowHeights[track.kind] ?? 19;
    const shown = this.#shownRows.get(track) ?? 1;
    /** @type {Line | undefined} */
    let line;
    for (const [depth, row] of rows.entries()) {
      if (!line) {
        const fold = rows.length > shown ? "folded" : rows.length > 1 ? "open" : undefined;
        const more = fold === "folded" ? ` +${rows.length - shown}` : "";
        line = this.#add({ height, text: track.name + more, group, track, rows: [row], fold });
      } else if (depth < shown) {
        line = this.#add({ height, text: "", group, track, rows: [row] });
      }
      this.ofRow.set(row, line);
    }
  }
}
