// Paints what surrounds the rows: the ruler, the names of tracks, arrows and the selection.

import { rulerHeight } from "./lines.js";
import { counterText, paintText } from "./paint_rows.js";
import { momentText, timeText } from "./units.js";

/** @import { TimeRange } from "./model.js" */
/** @import { Frame } from "./paint_rows.js" */

const mostArrows = 80;

/** @param {Frame} frame */
export function paintRuler({ context, view, palette, width, height }) {
  const rough = (view.length * 120) / view.width;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(rough)));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  context.font = `11px ${palette.font}`;
  for (let tick = Math.ceil(view.start / step); tick * step <= view.end; tick++) {
    const x = Math.round(view.x(tick * step));
    context.fillStyle = palette.css("line");
    context.fillRect(x, 6, 1, height);
    context.fillStyle = palette.css("muted");
    const text = momentText(tick * step, step, view.end);
    if (x + 4 + context.measureText(text).width < width) context.fillText(text, x + 4, 15);
  }
  context.fillStyle = palette.css("line");
  context.fillRect(0, rulerHeight - 1, width, 1);
  // Show where the visible range lies in the whole profile.
  const scale = view.width / (view.whole.end - view.whole.start);
  const left = view.left + (view.start - view.whole.start) * scale;
  context.fillStyle = palette.css("accent");
  context.fillRect(left, 0, Math.max(3, view.length * scale), 3);
}

/** @param {Frame} frame */
export function paintTitles({ context, view, palette, offset, width, cursor, shown }) {
  for (const line of shown) {
    const top = line.top + offset;
    const middle = top + line.height / 2 + 1;
    const text = line.fold ? `${line.fold === "folded" ? "▸" : "▾"} ${line.text}` : line.text;
    if (!line.track) {
      context.fillStyle = palette.css("band");
      context.fillRect(0, top, line.rows.length > 0 ? view.left : width, line.height - 1);
    } else if (line.text) {
      context.fillStyle = palette.css("line");
      context.fillRect(0, top, width, 0.5);
    }
    if (line === cursor) {
      context.fillStyle = palette.css("chosen");
      context.fillRect(0, top, view.left, line.height);
    }
    const isStrong = !line.track || line.track.kind === "path";
    context.font = `${isStrong ? "600 " : ""}12px ${palette.font}`;
    context.fillStyle = palette.css(
      ["queued", "projected", "waiting"].includes(line.track?.kind ?? "") ? "muted" : "ink",
    );
    const room = line.track || line.rows.length > 0 ? view.left - 16 : width;
    paintText(
      context,
      text,
      isStrong ? 8 : 14,
      line.series ? middle - 7 : middle,
      room,
      Boolean(line.track),
    );
    if (line.series) {
      context.fillStyle = palette.css("muted");
      context.fillText(`up to ${counterText(line, line.series.highest)}`, 14, middle + 7);
    }
  }
}

/**
 * An event's rectangle, with its sides clamped near the canvas. Null if its heading is folded.
 * @param {Frame} frame
 * @param {number} event
 */
function boxOf({ events, view, offset, width, lines }, event) {
  const line = lines.ofRow.get(events.rowOf(event));
  if (!line) return null;
  /** @param {number} time */
  const near = (time) => Math.min(Math.max(view.x(time), -width), 2 * width);
  const { start, end } = events;
  const top = line.top + offset;
  return { left: near(start[event]), right: near(end[event]), top, height: line.height };
}

/**
 * Draws an arrow from each operation's launch to the operation.
 * @param {Frame} frame
 * @param {number[]} operations
 * @param {boolean} strong
 */
export function paintArrows(frame, operations, strong) {
  const { context, events, palette } = frame;
  context.strokeStyle = context.fillStyle = palette.css("ink");
  context.globalAlpha = strong ? 1 : 0.35;
  context.lineWidth = strong ? 1.5 : 1;
  for (const operation of operations.slice(0, mostArrows)) {
    const from = boxOf(frame, events.link[operation]);
    const to = boxOf(frame, operation);
    if (!from || !to) continue;
    const inView = Math.max(from.left, Math.min(frame.view.left, from.right));
    const x = Math.max(from.left, Math.min((inView + from.right) / 2, to.left));
    const down = Math.sign(to.top - from.top);
    const y = down > 0 ? from.top + from.height - 1 : from.top + 1;
    const tip = down > 0 ? to.top + 2 : to.top + to.height - 2;
    const [middle, base] = [(y + tip) / 2, tip - 6 * down];
    context.beginPath();
    context.moveTo(x, y);
    context.bezierCurveTo(x, middle, to.left, middle, to.left, base);
    context.stroke();
    context.beginPath();
    context.moveTo(to.left, tip);
    context.lineTo(to.left - 3, base);
    context.lineTo(to.left + 3, base);
    context.fill();
  }
  context.globalAlpha = 1;
}

/**
 * The matching operations in view whose launch is in view too. None if arrows would hide the rest.
 * @param {Frame} frame
 */
export function launchedInView({ events, view, markedBefore }) {
  const found = [];
  let inView = 0;
  for (const row of events.rows) {
    if (row.track.kind !== "running") continue;
    const { first, stop } = events.within(row, view.start, view.end);
    inView += markedBefore ? markedBefore[stop] - markedBefore[first] : stop - first;
    if (inView > mostArrows) return [];
    for (let i = first; i < stop; i++) {
      if (markedBefore && markedBefore[i + 1] === markedBefore[i]) continue;
      if (events.link[i] >= 0 && events.end[events.link[i]] >= view.start) found.push(i);
    }
  }
  return found;
}

/**
 * @param {Frame} frame
 * @param {number} event
 * @param {number} thickness
 */
export function paintOutline(frame, event, thickness) {
  const box = event >= 0 && boxOf(frame, event);
  if (!box) return;
  frame.context.strokeStyle = frame.palette.css("ink");
  frame.context.lineWidth = thickness;
  frame.context.strokeRect(box.left - 1, box.top, box.right - box.left + 1, box.height);
}

/**
 * @param {Frame} frame
 * @param {TimeRange} range
 */
export function paintRange({ context, view, palette, height }, range) {
  if (range.end < view.start || range.start > view.end) return;
  const left = view.x(Math.max(range.start, view.start));
  const right = view.x(Math.min(range.end, view.end));
  context.fillStyle = palette.css("accent");
  context.globalAlpha = 0.09;
  context.fillRect(left, 0, right - left, height);
  context.globalAlpha = 1;
  context.fillRect(left, 0, 1, height);
  context.fillRect(right - 1, 0, 1, height);
  context.fillRect((left + right) / 2 - 36, 5, 72, 18);
  context.fillStyle = palette.css("paper");
  context.font = `600 11px ${palette.font}`;
  context.textAlign = "center";
  context.fillText(timeText(range.end - range.start), (left + right) / 2, 15);
  context.textAlign = "left";
}
