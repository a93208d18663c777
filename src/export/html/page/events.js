// All events, in columns. Those of a row are consecutive, in order of time, and never overlap.

import { Names } from "./names.js";
import { tintsOfGroups } from "./palette.js";
import { Flag, timingShift, Unpacker } from "./unpack.js";

/** @import { Label, Model, Process, Track } from "./model.js" */
/**
 * @typedef {{first: number, stop: number, track: Track, process: Process}} Row
 * @typedef {{times: Float64Array, values: Float64Array, peaks: Float64Array, highest: number}} Series
 */

/**
 * The first position from `low` whose value is above `value`, or else `high`.
 * @param {ArrayLike<number>} rising
 * @param {number} low
 * @param {number} high
 * @param {number} value
 */
export function firstAbove(rising, low, high, value) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rising[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {Track} track */
export const isCounter = (track) => track.kind === "counter" || track.kind === "bytes";

/**
 * Whether the tables count such events. The other types are only drawn.
 * @param {Label} label
 */
export const isRecorded = (label) =>
  label.type === "scope" || label.type === "call" || label.type === "operation";

/** @param {Row} row */
export const holdsRecorded = ({ track }) =>
  ["stack", "beside", "running", "untimed"].includes(track.kind);

export class Events {
  /**
   * @param {Model} model
   * @param {string} packed
   */
  constructor(model, packed) {
    this.model = model;
    this.names = new Names(model);
    this.tints = tintsOfGroups(model);
    this.size = 0;
    for (const track of model.processes.flatMap((process) => process.tracks)) {
      if (!isCounter(track)) for (const size of track.sizes) this.size += size;
    }
    this.start = new Float64Array(this.size);
    this.end = new Float64Array(this.size);
    this.label = new Uint32Array(this.size);
    this.scope = new Int32Array(this.size);
    this.flags = new Uint16Array(this.size);
    this.correlation = new Float64Array(this.size);
    this.bytes = new Float64Array(this.size);
    /** The sum and the number of the operations that a scope launched. */
    this.workTime = new Float64Array(this.size);
    this.workCount = new Uint32Array(this.size);
    /** What follows a scope's name in one call, as a position in the names. */
    this.detail = new Uint32Array(this.size);
    this.stack = new Uint32Array(this.size);
    /** The number of events in each piece, which is above 1 where neighbours were merged. */
    this.count = new Uint32Array(this.size);
    /**
     * Links an operation to its launch, a queued span or a wait to its operation, and a projected
     * scope to the scope on the host.
     */
    this.link = new Int32Array(this.size);
    // Running sums, so that a pixel's worth of events costs no more than one.
    this.busyBefore = new Float64Array(this.size + 1);
    this.pathBefore = new Uint32Array(this.size + 1);

    /** @type {Row[]} */
    this.rows = [];
    /** @type {Map<Track, Row[]>} */
    this.rowsOf = new Map();
    /** @type {Map<Track, Series>} */
    this.seriesOf = new Map();
    const unpacker = new Unpacker(packed);
    for (const process of model.processes) {
      for (const track of process.tracks) this.#readTrack(unpacker, process, track);
    }
    this.rowStops = this.rows.map((row) => row.stop);
  }

  /**
   * @param {Unpacker} unpacker
   * @param {Process} process
   * @param {Track} track
   */
  #readTrack(unpacker, process, track) {
    if (isCounter(track)) {
      this.seriesOf.set(track, unpacker.readSeries(track.sizes[0]));
      return;
    }
    const before = this.rows.length;
    for (const size of track.sizes) {
      const first = this.rows.at(-1)?.stop ?? 0;
      unpacker.readRow(this, first, first + size);
      this.rows.push({ first, stop: first + size, track, process });
    }
    this.rowsOf.set(track, this.rows.slice(before));
  }

  /** @param {number} event */
  rowOf(event) {
    return this.rows[firstAbove(this.rowStops, 0, this.rows.length, event)];
  }

  /** @param {number} event */
  labelOf(event) {
    return this.model.labels[this.label[event]];
  }

  /**
   * The name as it is shown, which for a kernel is short.
   * @param {number} event
   */
  nameOf(event) {
    return this.#withDetail(event, this.names.short(this.model.names[this.labelOf(event).name]));
  }

  /** @param {number} event */
  fullNameOf(event) {
    return this.#withDetail(event, this.model.names[this.labelOf(event).name]);
  }

  /**
   * @param {number} event
   * @param {string} name
   */
  #withDetail(event, name) {
    const flags = this.flags[event];
    const detail = flags & Flag.detail ? ` ${this.model.names[this.detail[event]]}` : "";
    const more = flags & Flag.merged ? ` and ${this.count[event] - 1} more` : "";
    return (this.labelOf(event).prefix ?? "") + name + detail + more;
  }

  /** @param {number} event */
  timingOf(event) {
    return ["kept", "invalid", "untimed", "pending"][(this.flags[event] >> timingShift) & 3];
  }

  /**
   * The positions of a stack's frames, the outermost first.
   * @param {number} stack
   */
  framesOf(stack) {
    const frames = [];
    for (; stack >= 0; stack = this.model.stacks[stack][0])
      frames.push(this.model.stacks[stack][1]);
    return frames.reverse();
  }

  /**
   * The row's event at the time, or else the nearest, and how far away that is.
   * @param {Row} row
   * @param {number} time
   */
  nearest(row, time) {
    const { first } = this.within(row, time, time);
    /** @param {number} event */
    const distance = (event) =>
      event < row.first || event >= row.stop
        ? Infinity
        : Math.max(this.start[event] - time, time - this.end[event]);
    const event = distance(first - 1) < distance(first) ? first - 1 : first;
    return { event, distance: distance(event) };
  }

  /**
   * The positions from `first` to before `stop` of the row's events that touch the time.
   * @param {Row} row
   * @param {number} start
   * @param {number} end
   */
  within(row, start, end) {
    const first = firstAbove(this.end, row.first, row.stop, Math.ceil(start) - 1);
    return { first, stop: firstAbove(this.start, first, row.stop, end) };
  }

  /** The time range from the first call or operation to the last. */
  reachOfWork() {
    const reach = { start: Infinity, end: -Infinity };
    const isWork = this.model.labels.map(({ type }) => type === "call" || type === "operation");
    for (let i = 0; i < this.size; i++) {
      if (!isWork[this.label[i]]) continue;
      reach.start = Math.min(reach.start, this.start[i]);
      reach.end = Math.max(reach.end, this.end[i]);
    }
    return reach;
  }

  /**
   * The events that link to this one.
   * @param {number} event
   */
  linkedTo(event) {
    const found = [];
    for (let at = event; (at = this.link.indexOf(event, at + 1)) >= 0;) found.push(at);
    return found;
  }
}
