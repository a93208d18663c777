// The time range that is in view, and where on the canvas it is.

/** @import { TimeRange } from "./model.js" */

const shortestView = 10;

export class Viewport {
  /** @type {(() => void)[]} */
  #listeners = [];

  /**
   * @param {TimeRange} chosen The range that is shown first.
   * @param {TimeRange} reach The range of the launches and operations, which a filter keeps whole.
   */
  constructor(chosen, reach) {
    this.start = chosen.start;
    this.end = Math.max(chosen.end, chosen.start + shortestView);
    this.chosen = { start: this.start, end: this.end };
    this.whole = { start: Math.min(this.start, reach.start), end: Math.max(this.end, reach.end) };
    this.left = 0;
    this.width = 1;
  }

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  get length() {
    return this.end - this.start;
  }

  /** @param {number} time */
  x(time) {
    return this.left + ((time - this.start) * this.width) / this.length;
  }

  /** @param {number} x */
  time(x) {
    return this.start + ((x - this.left) * this.length) / this.width;
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  show(start, length) {
    const { whole } = this;
    length = Math.min(Math.max(length, shortestView), whole.end - whole.start);
    this.start = Math.min(Math.max(start, whole.start), whole.end - length);
    this.end = this.start + length;
    for (const listener of this.#listeners) listener();
  }

  showAll() {
    this.show(this.chosen.start, this.chosen.end - this.chosen.start);
  }

  /**
   * @param {TimeRange} stretch
   * @param {number} share The share of the view that it should fill.
   */
  fit({ start, end }, share) {
    const length = Math.max((end - start) / share, 10 * shortestView);
    this.show((start + end - length) / 2, length);
  }

  /**
   * @param {number} factor Above 1 to zoom in.
   * @param {number} [fixed] The time that stays at the same x position.
   */
  zoom(factor, fixed = this.start + this.length / 2) {
    const length = Math.max(this.length / factor, shortestView);
    this.show(fixed - ((fixed - this.start) * length) / this.length, length);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.start + (pixels * this.length) / this.width, this.length);
  }
}
