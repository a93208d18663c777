// The canvas: its size, what is under a point, and when it is painted.

import { byId } from "./dom.js";
import { Lines, rulerHeight } from "./lines.js";
import {
  launchedInView,
  paintArrows,
  paintOutline,
  paintRange,
  paintRuler,
  paintTitles,
} from "./paint_overlays.js";
import { paintCounter, paintRows } from "./paint_rows.js";
import { Palette } from "./palette.js";
import { momentText, timeText } from "./units.js";
import { Viewport } from "./viewport.js";

/** @import { Choice } from "./choice.js" */
/** @import { Line } from "./lines.js" */
/** @import { TimeRange } from "./model.js" */
/** @import { Frame } from "./paint_rows.js" */

export class Timeline {
  canvas = byId("canvas", HTMLCanvasElement);
  scroller = byId("tracks", HTMLElement);
  hovered = -1;
  showsArrows = true;
  /**
   * The range that is being dragged out.
   * @type {TimeRange | null}
   */
  draft = null;
  #isDue = false;
  #isResized = false;
  /** @type {number[]} */
  #chosenArrows = [];

  /** @param {Choice} choice */
  constructor(choice) {
    this.choice = choice;
    this.events = choice.events;
    this.lines = new Lines(this.events);
    this.palette = new Palette(this.events.model.labels);
    this.view = new Viewport(this.events.model, this.events.reachOfWork(), () => this.redraw());
    this.fitHeight();
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
    this.scroller.addEventListener("scroll", () => this.redraw());
    choice.listen(({ event }) => {
      if (event !== undefined) this.#chosenArrows = this.#arrowsOf(event, true);
      this.redraw();
    });
  }

  /** Fits the canvas to its lines, up to half the window, unless the user has resized it. */
  fitHeight() {
    const { style, dataset } = this.scroller;
    this.#isResized ||= style.height !== (dataset.fitted ?? "");
    const wanted = Math.min(this.lines.height + rulerHeight + 4, Math.max(300, innerHeight * 0.56));
    if (!this.#isResized) dataset.fitted = style.height = `${Math.round(wanted)}px`;
    this.#measure();
    this.redraw();
  }

  recolour() {
    this.palette = new Palette(this.events.model.labels);
    this.redraw();
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#paint();
    });
  }

  /**
   * Selects the event, and moves the view only if the event is not clearly visible.
   * @param {number} event
   */
  goTo(event) {
    const { events, view, scroller } = this;
    const stretch = { start: events.start[event], end: events.end[event] };
    const pixels = view.x(stretch.end) - view.x(stretch.start);
    if (pixels < 3) view.fit(stretch, 0.04);
    else if (stretch.end <= view.start || stretch.start >= view.end)
      view.fit(stretch, Math.min(0.8, pixels / view.width));

    this.lines.unfold(events.rowOf(event));
    this.fitHeight();
    const top = this.lines.ofRow.get(events.rowOf(event))?.top ?? 0;
    const room = scroller.clientHeight - rulerHeight;
    if (top < scroller.scrollTop || top + 20 > scroller.scrollTop + room)
      scroller.scrollTop = top - room / 2;
    this.choice.change({ event });
  }

  /**
   * Chooses a table's row, and moves to its first event if none is in view.
   * @param {number} group
   */
  showGroup(group) {
    const { choice, events, view } = this;
    choice.change({ group, event: -1, query: "" });
    const { markedBefore } = choice;
    const isInView = events.rows.some((row) => {
      const { first, stop } = events.within(row, view.start, view.end);
      return !markedBefore || markedBefore[stop] > markedBefore[first];
    });
    const first = isInView ? -1 : choice.nextMatch(1);
    if (first >= 0) this.goTo(first);
  }

  /**
   * @param {number} y
   * @returns {Line | undefined}
   */
  lineAt(y) {
    const down = y - rulerHeight + this.scroller.scrollTop;
    return y < rulerHeight ? undefined : this.lines.between(down, down)[0];
  }

  /**
   * The event at the point or, since most are thinner than a pixel, the nearest within three.
   * @param {number} x
   * @param {number} y
   */
  eventAt(x, y) {
    const { events, view } = this;
    const row = this.lineAt(y)?.row;
    if (!row || x < view.left) return -1;
    const time = view.time(x);
    const { first } = events.within(row, time, time);
    /** @param {number} event */
    const distance = (event) =>
      event < row.first || event >= row.stop
        ? Infinity
        : Math.max(events.start[event] - time, time - events.end[event]);
    const nearest = distance(first - 1) < distance(first) ? first - 1 : first;
    return (distance(nearest) * view.width) / view.length <= 3 ? nearest : -1;
  }

  /**
   * The operations whose arrows belong to the event.
   * @param {number} event
   * @param {boolean} searches Whether there is time to look through all events.
   */
  #arrowsOf(event, searches) {
    const { events } = this;
    const type = event >= 0 && events.labelOf(event).type;
    if (type === "call") return searches ? events.linkedTo(event) : [];
    const operation = type === "queued" ? events.link[event] : event;
    return type && events.link[operation] >= 0 ? [operation] : [];
  }

  #measure() {
    const { clientWidth, clientHeight } = this.scroller;
    const hidden = this.lines.height + rulerHeight - clientHeight;
    byId("track-space", HTMLElement).style.height = `${Math.max(0, hidden)}px`;
    this.view.left = Math.min(200, Math.round(clientWidth / 3));
    this.view.width = Math.max(1, clientWidth - this.view.left - 4);
    return { width: clientWidth, height: clientHeight };
  }

  #paint() {
    const { canvas, events, view, palette, lines, choice } = this;
    const { width, height } = this.#measure();
    const density = Math.min(devicePixelRatio, 2);
    const [across, down] = [Math.round(width * density), Math.round(height * density)];
    if (canvas.width !== across || canvas.height !== down)
      [canvas.width, canvas.height] = [across, down];
    const context = canvas.getContext("2d");
    if (!context) return;
    context.setTransform(density, 0, 0, density, 0, 0);
    context.textBaseline = "middle";
    context.fillStyle = palette.css("paper");
    context.fillRect(0, 0, width, height);

    const scrolled = Math.round(this.scroller.scrollTop);
    /** @type {Frame} */
    const frame = {
      ...{ context, events, view, palette, lines, width, height },
      markedBefore: choice.markedBefore,
      shown: lines.between(scrolled, scrolled + height - rulerHeight),
      offset: rulerHeight - scrolled,
    };
    /** @param {number} left */
    const clipFrom = (left) => {
      context.beginPath();
      context.rect(left, rulerHeight, width, height);
      context.clip();
    };
    paintRuler(frame);
    context.save();
    clipFrom(0);
    paintTitles(frame);
    paintRows(frame);
    for (const line of frame.shown) if (line.series) paintCounter(frame, line, line.series);
    clipFrom(view.left - 2);
    if (this.showsArrows) paintArrows(frame, launchedInView(frame), false);
    paintArrows(frame, [...this.#arrowsOf(this.hovered, false), ...this.#chosenArrows], true);
    paintOutline(frame, this.hovered, 1);
    paintOutline(frame, choice.now.event, 2);
    context.restore();
    const range = this.draft ?? choice.now.range;
    if (range) paintRange(frame, range);

    const visible = byId("visible", HTMLOutputElement);
    visible.value = `${timeText(view.length)} from ${momentText(view.start, view.length / 1000)}`;
    Object.assign(visible.dataset, { start: view.start, end: view.end });
  }
}
