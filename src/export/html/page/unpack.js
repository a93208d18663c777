// Reads what page_packing.cpp wrote.

/** @import { Events } from "./events.js" */

export const Flag = {
  onPath: 1,
  correlation: 2,
  link: 4,
  bytes: 8,
  merged: 16,
  cut: 32,
  work: 256,
  detail: 512,
  stack: 1024,
  backward: 2048,
};
export const timingShift = 6;
/** A series keeps the highest value of each run of this many points. */
export const peakRun = 64;

export class Unpacker {
  /** @param {string} base64 */
  constructor(base64) {
    this.bytes = atob(base64);
    this.at = 0;
    this.correlation = 0;
    this.link = 0;
  }

  number() {
    let byte = this.bytes.charCodeAt(this.at++);
    if (byte < 128) return byte;
    let value = byte & 127;
    for (let weight = 128; byte >= 128; weight *= 128) {
      byte = this.bytes.charCodeAt(this.at++);
      value += (byte & 127) * weight;
    }
    return value;
  }

  difference() {
    const code = this.number();
    return code % 2 === 0 ? code / 2 : -(code + 1) / 2;
  }

  /**
   * @param {Events} events
   * @param {number} first
   * @param {number} stop
   */
  readRow(events, first, stop) {
    let time = 0;
    for (let i = first; i < stop; i++) {
      const flags = this.number();
      const start = time + this.difference();
      time = start + this.number();
      events.flags[i] = flags;
      events.start[i] = start;
      events.end[i] = time;
      events.label[i] = this.number();
      events.scope[i] = this.number() - 1;
      if (flags & Flag.correlation) events.correlation[i] = this.correlation += this.difference();
      events.link[i] = flags & Flag.link ? (this.link += this.difference()) : -1;
      if (flags & Flag.bytes) events.bytes[i] = this.number();
      if (flags & Flag.work) {
        events.workTime[i] = this.number();
        events.workCount[i] = this.number();
      }
      if (flags & Flag.detail) events.detail[i] = this.number();
      if (flags & Flag.stack) events.stack[i] = this.number();
      events.count[i] = flags & Flag.merged ? this.number() : 1;
      const busy = flags & Flag.merged ? this.number() : time - start;
      events.busyBefore[i + 1] = events.busyBefore[i] + busy;
      events.pathBefore[i + 1] = events.pathBefore[i] + (flags & Flag.onPath);
    }
  }

  /** @param {number} size */
  readSeries(size) {
    const times = new Float64Array(size);
    const values = new Float64Array(size);
    const peaks = new Float64Array(Math.ceil(size / peakRun)).fill(-1);
    const real = new DataView(new ArrayBuffer(8));
    let time = 0;
    let highest = 0;
    for (let i = 0; i < size; i++) {
      times[i] = time += this.difference();
      values[i] = this.number() - 1;
      if (values[i] < 0) {
        for (let byte = 0; byte < 8; byte++) real.setUint8(byte, this.bytes.charCodeAt(this.at++));
        values[i] = real.getFloat64(0, true);
      }
      if (values[i] > highest) highest = values[i];
      const run = Math.floor(i / peakRun);
      if (values[i] > peaks[run]) peaks[run] = values[i];
    }
    return { times, values, peaks, highest };
  }
}
