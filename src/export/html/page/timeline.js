// The canvas: its size, what is under a point, and when it is painted.

import { noRowChosen } from "./choice.js";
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

/** @import { Choice, Chosen } from "./choice.js" */
/** @import { Row } from "./events.js" */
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
  /**
   * The height that the user gave it.
   * @type {number | null}
   */
  chosenHeight = null;
  /** The end of the selection that stays when a key extends it. */
  rangeAnchor = NaN;
  /** The position of the line that the keyboard is on. */
  #cursor = -1;
  #isDue = false;
  /** @type {number[]} */
  #chosenArrows = [];

  /** @param {Choice} choice */
  constructor(choice) {
    this.choice = choice;
    this.events = choice.events;
    this.lines = new Lines(this.events, choice.explained);
    this.palette = new Palette(this.events.model.labels);
    this.view = new Viewport(this.events.model, this.events.reachOfWork());
    this.view.listen(() => this.redraw());
    this.fitHeight();
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
    addEventListener("resize", () => this.fitHeight());
    this.scroller.addEventListener("scroll", () => this.redraw());
    choice.listen(({ event, process }) => {
      if (event !== undefined) {
        const line = event >= 0 && this.lines.ofRow.get(this.events.rowOf(event));
        this.#cursor = line ? this.lines.all.indexOf(line) : -1;
        this.#chosenArrows = this.#arrowsOf(event, true);
      }
      const own = this.lines.all.find((line) => line.group.process === choice.processes[0]);
      if (process !== undefined && process >= 0) this.#scrollTo(own);
      this.redraw();
    });
  }

  /** Fits the canvas to its lines, up to a share of the window, unless the user has resized it. */
  fitHeight() {
    const fitting = Math.min(this.lines.height + rulerHeight + 4, innerHeight * 0.39);
    this.scroller.style.height = `${Math.round(this.chosenHeight ?? fitting)}px`;
    byId("splitter", HTMLElement).ariaValueNow = String(
      Math.round((100 * this.scroller.offsetHeight) / innerHeight),
    );
    this.#measure();
    this.redraw();
  }

  /** The time of the chosen event. */
  get chosenStretch() {
    const { event } = this.choice.now;
    return event >= 0 ? { start: this.events.start[event], end: this.events.end[event] } : null;
  }

  /** Where keys act: in the middle of what is in view of the chosen event, or else of the view. */
  get keyTime() {
    const { view } = this;
    const { start, end } = this.#isChosenInView ? (this.chosenStretch ?? view) : view;
    return (Math.max(start, view.start) + Math.min(end, view.end)) / 2;
  }

  get #isChosenInView() {
    const stretch = this.chosenStretch;
    return stretch !== null && stretch.end >= this.view.start && stretch.start <= this.view.end;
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
    const { events, view } = this;
    const stretch = { start: events.start[event], end: events.end[event] };
    const pixels = view.x(stretch.end) - view.x(stretch.start);
    if (pixels < 3) view.fit(stretch, 0.04);
    else if (stretch.end <= view.start || stretch.start >= view.end)
      view.fit(stretch, Math.min(0.8, pixels / view.width));

    this.reveal(events.rowOf(event));
    this.choice.change({ event });
  }

  /**
   * Unfolds a row, and scrolls to it.
   * @param {Row} row
   */
  reveal(row) {
    this.lines.unfold(row);
    this.fitHeight();
    this.#scrollTo(this.lines.ofRow.get(row));
  }

  /** @param {Line | undefined} line */
  #scrollTo(line) {
    const { scroller } = this;
    const room = scroller.clientHeight - rulerHeight;
    if (
      line &&
      (line.top < scroller.scrollTop || line.top + line.height > scroller.scrollTop + room)
    )
      scroller.scrollTop = line.top - room / 2;
  }

  /**
   * Goes on from the chosen event if it is in view, and otherwise from the edge of the view.
   * @param {1 | -1} direction
   */
  goToMatch(direction) {
    const { choice, view } = this;
    const from = this.#isChosenInView ? choice.now.event : -1;
    const event = choice.nextMatch(direction, from, direction > 0 ? view.start : view.end);
    if (event >= 0) this.goTo(event);
  }

  /**
   * Chooses some events, and brings them into view if none is there.
   * @param {Partial<Chosen>} changed
   */
  showMatches(changed) {
    const { choice, events, view } = this;
    choice.change(changed);
    const { markedBefore } = choice;
    if (!markedBefore) return;
    const inView = choice.recordedRows.find((row) => {
      const { first, stop } = events.within(row, view.start, view.end);
      return markedBefore[stop] > markedBefore[first];
    });
    if (inView) return this.#scrollTo(this.lines.ofRow.get(inView));
    const event = choice.nextMatch(1, -1, view.start);
    if (event < 0) return;
    view.show(events.start[event] - view.length / 10, view.length);
    this.reveal(events.rowOf(event));
  }

  /**
   * Chooses a table's row, or drops it if it is chosen already.
   * @param {number} group
   */
  toggleGroup(group) {
    const { now } = this.choice;
    this.showMatches({ ...noRowChosen, group: group === now.group && now.event < 0 ? -1 : group });
  }

  /**
   * Selects the time between the two, and shows its totals.
   * @param {number} anchor
   * @param {number} other
   */
  selectTime(anchor, other) {
    const [start, end] = [anchor, other].map(Math.round).sort((a, b) => a - b);
    this.rangeAnchor = Math.round(anchor);
    this.choice.change(start < end ? { range: { start, end }, tab: "selection" } : { range: null });
  }

  /**
   * Moves the keyboard up or down by lines, and chooses the nearest event in view there.
   * @param {number} lines
   */
  moveCursor(lines) {
    const { events, view } = this;
    const { all } = this.lines;
    const cursor =
      this.#cursor < 0
        ? Math.max(
            0,
            all.findIndex((line) => line.track?.kind === "running"),
          )
        : Math.max(0, Math.min(this.#cursor + lines, all.length - 1));
    const row = all[cursor]?.rows[0];
    const event = row ? events.nearest(row, this.keyTime).event : -1;
    // A heading or an empty track keeps the event, so that the keys stay at its time.
    if (events.end[event] >= view.start && events.start[event] <= view.end)
      this.choice.change({ event });
    this.#cursor = cursor;
    this.#scrollTo(all[cursor]);
    this.redraw();
  }

  /** @param {Line} line */
  fold(line) {
    this.#cursor = this.lines.all.indexOf(line);
    this.lines.toggle(line);
    this.fitHeight();
  }

  foldAtCursor() {
    const { group, track } = this.lines.all[this.#cursor] ?? {};
    const first = this.lines.all.find((line) => line.group === group && line.track === track);
    if (first?.fold) this.fold(first);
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
    let found = { event: -1, distance: (3 * view.length) / view.width };
    for (const row of x < view.left ? [] : (this.lineAt(y)?.rows ?? [])) {
      const { event, distance } = events.nearest(row, view.time(x));
      // Of two events at the point, the later row's is drawn on top.
      if (distance <= found.distance) found = { event, distance: Math.max(0, distance) };
    }
    return found.event;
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
    return (type === "queued" || type === "operation") && events.link[operation] >= 0
      ? [operation]
      : [];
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
      cursor: lines.all[this.#cursor],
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
