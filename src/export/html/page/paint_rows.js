// Paints rows and counters. The work grows with the pixels, and not with the events: each row is
// first made as a strip one pixel high, and then stretched.

import { firstAbove } from "./events.js";
import { bytesText, metricText } from "./units.js";
import { Flag, peakRun } from "./unpack.js";

/** @import { Events, Row, Series } from "./events.js" */
/** @import { Line, Lines } from "./lines.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Viewport } from "./viewport.js" */
/**
 * @typedef {object} Frame
 * @property {CanvasRenderingContext2D} context
 * @property {Events} events
 * @property {Viewport} view
 * @property {Palette} palette
 * @property {Uint32Array | null} markedBefore
 * @property {Lines} lines
 * @property {Line[]} shown The lines in view.
 * @property {Line} [cursor] The line that the keyboard is on.
 * @property {number} offset From a line's top to its place on the canvas.
 * @property {number} width
 * @property {number} height
 */

const stripCanvas = document.createElement("canvas");
const dimmed = 40;
const narrowestLabel = 26;
const letterWidth = 6.2;

/**
 * As firstAbove, but it looks outwards from a guess. Bisecting a whole row for each pixel would
 * spend most of a redraw on cache misses.
 * @param {Float64Array} rising
 * @param {number} low
 * @param {number} high
 * @param {number} value
 * @param {number} guess
 */
function firstAboveNear(rising, low, high, value, guess) {
  for (let at = Math.min(guess, high - 1), step = 2; at >= low && at < high; step *= 2) {
    if (rising[at] > value) {
      high = at;
      at -= step;
    } else {
      low = at + 1;
      at += step;
    }
  }
  return firstAbove(rising, low, high, value);
}

/**
 * Fills a row's strip, and that of its line under the critical path's events.
 * @param {Frame} frame
 * @param {Row} row
 * @param {Uint32Array} body
 * @param {Uint32Array} underline
 * @returns {number[]} The events that have room for their names.
 */
function fillStrips({ events, view, palette, markedBefore }, row, body, underline) {
  const { start, end, busyBefore, pathBefore } = events;
  const scale = body.length / view.length;
  const wide = 3 / scale;
  const roomy = (narrowestLabel * view.length) / view.width;
  const ink = row.track.kind === "path" ? 0 : palette.pixel("ink") | (255 << 24);
  const named = [];
  let paintedUntil = -1;
  let perPixel = 1;
  const { first, stop } = events.within(row, view.start, view.end);
  for (let i = first, next; i < stop; i = next) {
    const isWide = end[i] - start[i] >= wide;
    const exact = (start[i] - view.start) * scale;
    const rounded = isWide ? Math.round(exact) : Math.floor(exact);
    const left = Math.min(Math.max(0, rounded), body.length - 1);
    next = i + 1;
    if (!isWide) {
      // All that start in this pixel are drawn as one.
      next = firstAboveNear(start, next, stop, view.start + (left + 1) / scale, i + perPixel);
      perPixel = next - i;
      if (next - 1 > i && end[next - 1] - start[next - 1] >= wide) next--;
    }
    const edge = (end[next - 1] - view.start) * scale;
    const right = Math.min(body.length, Math.max(left + 1, Math.round(edge) - Number(isWide)));

    const busy = busyBefore[next] - busyBefore[i];
    const covered = isWide ? busy / (end[i] - start[i]) : (busy * scale) / (right - left);
    // A thin event must be visible by itself, but a run of nearly idle pixels must look idle.
    const least = left === paintedUntil ? 56 : 135;
    paintedUntil = isWide ? -1 : right;
    let alpha = least + (255 - least) * Math.min(1, covered);
    // Sample the colour at a varying point of the busy time, so that each event gets its share.
    const share = (left * 0.618) % 1;
    const guess = i + 1 + Math.floor((next - i) * share);
    let shown = firstAboveNear(busyBefore, i + 1, next, busyBefore[i] + busy * share, guess) - 1;
    if (markedBefore && markedBefore[next] > markedBefore[i]) {
      shown = firstAbove(markedBefore, i + 1, next, markedBefore[i]) - 1;
      alpha = 255;
    } else if (markedBefore) {
      alpha = dimmed;
    }
    const pixel = palette.pixels[events.label[shown]] | (alpha << 24);
    const isOnPath = alpha !== dimmed && pathBefore[next] > pathBefore[i];
    for (let x = left; x < right; x++) {
      if (Math.floor(alpha) >= body[x] >>> 24) body[x] = pixel;
      if (isOnPath) underline[x] = ink;
    }
    if (end[i] - start[i] >= roomy) named.push(i);
  }
  return named;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 * @param {boolean} keepsEnd
 */
export function paintText(context, text, x, y, room, keepsEnd) {
  const letters = Math.floor(room / letterWidth);
  if (letters < 3) return;
  // Similar kernels differ most often at the end of their names.
  const end = letters >= 14 && keepsEnd ? Math.min(20, letters >> 1) : 0;
  const cut = `${text.slice(0, letters - 1 - end)}…${text.slice(text.length - end)}`;
  context.fillText(text.length > letters ? cut : text, x, y, room);
}

/**
 * @param {Frame} frame
 * @param {Line} line
 * @param {number[]} named
 */
function paintNames({ context, events, view, palette, markedBefore, offset }, line, named) {
  context.font = `${line.height < 17 ? 10 : 11.5}px ${palette.font}`;
  for (const event of named) {
    const left = Math.max(view.left, view.x(events.start[event])) + 3;
    const right = Math.min(view.left + view.width, view.x(events.end[event])) - 2;
    const isDimmed = markedBefore && markedBefore[event + 1] === markedBefore[event];
    context.fillStyle = isDimmed ? palette.css("muted") : palette.textOn(events.labelOf(event));
    const name = events.nameOf(event).replace(/^queued: /, "");
    const keepsEnd = !(events.flags[event] & (Flag.detail | Flag.merged));
    paintText(context, name, left, line.top + offset + line.height / 2, right - left, keepsEnd);
  }
}

/**
 * Of the events of rows that are drawn over each other, those that no later one overlaps.
 * @param {Events} events
 * @param {number[][]} rows
 */
const uncovered = ({ start, end }, rows) =>
  rows.reduceRight((above, row) => [
    ...above,
    ...row.filter((event) =>
      above.every((one) => end[one] <= start[event] || start[one] >= end[event]),
    ),
  ]);

/** @param {Frame} frame */
export function paintRows(frame) {
  const { context, view, offset } = frame;
  const lines = frame.shown.filter((line) => line.rows.length > 0);
  const stripContext = stripCanvas.getContext("2d");
  if (!stripContext || lines.length === 0) return;
  const width = Math.max(1, Math.round(view.width * context.getTransform().a));
  const image = new ImageData(width, 2 * lines.length);
  const pixels = new Uint32Array(image.data.buffer);
  /** @param {number} index */
  const strip = (index) => pixels.subarray(index * width, (index + 1) * width);
  const named = lines.map(({ rows }, index) =>
    uncovered(
      frame.events,
      rows.map((row) => fillStrips(frame, row, strip(2 * index), strip(2 * index + 1))),
    ),
  );
  stripCanvas.width = image.width;
  stripCanvas.height = image.height;
  stripContext.putImageData(image, 0, 0);

  context.imageSmoothingEnabled = false;
  /** @type {(index: number, top: number, height: number) => void} */
  const stretch = (index, top, height) =>
    context.drawImage(stripCanvas, 0, index, width, 1, view.left, top, view.width, height);
  lines.forEach((line, index) => {
    const top = line.top + offset + 1;
    const height = line.height - 2;
    stretch(2 * index, top, height);
    if (line.track) stretch(2 * index + 1, top + height - 2, 2);
    paintNames(frame, line, named[index]);
  });
}

/**
 * @param {Line} line
 * @param {number} value
 */
export const counterText = (line, value) =>
  line.track?.kind === "bytes" ? bytesText(value) : metricText(value);

/**
 * Each pixel shows the highest value in it.
 * @param {Frame} frame
 * @param {Line} line
 * @param {Series} series
 */
export function paintCounter({ context, view, palette, offset }, line, series) {
  const { times, values, peaks, highest } = series;
  const base = line.top + offset + line.height - 2;
  const scale = (line.height - 5) / (highest || 1);
  context.fillStyle = palette.css(line.track?.kind === "bytes" ? "queue_gap" : "kernel-3");
  let next = firstAbove(times, 0, times.length, view.start);
  let runStart = 0;
  let runHeight = 0;
  for (let x = 0; x <= view.width; x++) {
    const until = view.time(view.left + x + 1);
    let value = values[next - 1] >= 0 ? values[next - 1] : -1;
    while (next < times.length && times[next] < until) {
      const isWholeRun = next % peakRun === 0 && times[next + peakRun - 1] < until;
      const high = isWholeRun ? peaks[next / peakRun] : values[next];
      if (high > value) value = high;
      next += isWholeRun ? peakRun : 1;
    }
    const height = value < 0 || x + 1 > view.width ? 0 : Math.max(1, Math.round(value * scale));
    if (height === runHeight) continue;
    context.fillRect(view.left + runStart, base - runHeight, x - runStart, runHeight);
    runStart = x;
    runHeight = height;
  }
}
