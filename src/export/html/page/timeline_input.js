// The mouse and touch, on the timeline.

import { noRowChosen } from "./choice.js";
import { describeEvent, factList } from "./details.js";
import { byId, fill, make } from "./dom.js";
import { firstAbove } from "./events.js";
import { rulerHeight } from "./lines.js";
import { counterText } from "./paint_rows.js";

/** @import { Timeline } from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {MouseEvent} mouse
 */
function pointOf({ canvas }, mouse) {
  const box = canvas.getBoundingClientRect();
  return { x: mouse.clientX - box.left, y: mouse.clientY - box.top };
}

/**
 * @param {Timeline} timeline
 * @param {MouseEvent | null} mouse Null once the pointer has left the canvas.
 */
function hover(timeline, mouse) {
  const { x, y } = mouse ? pointOf(timeline, mouse) : { x: 0, y: 0 };
  const { events, view } = timeline;
  const line = timeline.lineAt(y);
  const event = timeline.eventAt(x, y);
  if (event !== timeline.hovered) timeline.redraw();
  timeline.hovered = event;
  const isTitle = x < view.left || (!line?.track && !line?.rows.length);
  const acts = event >= 0 || (isTitle && line?.fold);
  timeline.canvas.style.cursor = acts ? "pointer" : y < rulerHeight ? "col-resize" : "";

  const tooltip = byId("tooltip", HTMLElement);
  const title = make("div", { className: "event-name" }, line?.text ?? "");
  if (event >= 0) {
    fill(tooltip, describeEvent(events, event, null));
  } else if (line?.series && !isTitle) {
    const { times, values } = line.series;
    const value = values[firstAbove(times, 0, times.length, view.time(x)) - 1];
    fill(tooltip, [title, factList([["value", counterText(line, value)]])]);
  } else {
    fill(tooltip, [line && x < view.left && line.text.length > 26 ? title : null]);
  }
  tooltip.hidden = !tooltip.firstChild;
  if (!mouse || tooltip.hidden) return;
  const left = Math.min(mouse.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
  const fitsBelow = mouse.clientY + 18 + tooltip.offsetHeight < innerHeight;
  const top = fitsBelow ? mouse.clientY + 18 : mouse.clientY - tooltip.offsetHeight - 10;
  Object.assign(tooltip.style, { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` });
}

/** @param {Timeline} timeline */
function followPointer(timeline) {
  const { canvas, choice, scroller, view } = timeline;
  /** @type {{x: number, y: number, time: number, selects: boolean, moved: boolean} | null} */
  let drag = null;
  /** @param {number} x */
  const timeAt = (x) => Math.round(Math.min(Math.max(view.time(x), view.start), view.end));

  /** @param {number} x */
  const rangeAt = (x) => {
    const { range } = choice.now;
    return range && x >= view.x(range.start) - 2 && x <= view.x(range.end) + 2 ? range : null;
  };

  canvas.onpointerdown = (mouse) => {
    if (mouse.button !== 0) return;
    const { x, y } = pointOf(timeline, mouse);
    drag = { x, y, time: timeAt(x), selects: mouse.shiftKey || y < rulerHeight, moved: false };
    canvas.setPointerCapture(mouse.pointerId);
  };
  canvas.onpointermove = (mouse) => {
    const { x, y } = pointOf(timeline, mouse);
    if (drag) drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > 3;
    hover(timeline, drag?.moved ? null : mouse);
    if (!drag?.moved) return;
    if (drag.selects) {
      timeline.draft = {
        start: Math.min(drag.time, timeAt(x)),
        end: Math.max(drag.time, timeAt(x)),
      };
      timeline.redraw();
    } else {
      view.pan(drag.x - x);
      scroller.scrollTop += drag.y - y;
      Object.assign(drag, { x, y });
    }
  };
  canvas.onpointerup = () => {
    if (timeline.draft) {
      choice.change({ event: -1 });
      timeline.selectTime(timeline.draft.start, timeline.draft.end);
    }
    if (drag && !drag.moved) {
      const line = timeline.lineAt(drag.y);
      const event = timeline.eventAt(drag.x, drag.y);
      if (line?.fold && (drag.x < view.left || line.rows.length === 0)) {
        timeline.fold(line);
      } else if (event >= 0 || rangeAt(drag.x)) {
        // A click inside the selection keeps it, since it may be the first of a double click.
        choice.change({ ...noRowChosen, event });
      } else {
        choice.change({ ...noRowChosen, range: null });
      }
    }
    drag = timeline.draft = null;
  };
  canvas.onpointercancel = () => (drag = timeline.draft = null);
  canvas.onpointerleave = () => hover(timeline, null);
  canvas.ondblclick = (mouse) => {
    const { x } = pointOf(timeline, mouse);
    const range = rangeAt(x);
    const isFitted = range && range.end - range.start > 0.75 * view.length;
    const stretch = range && !isFitted ? range : (timeline.chosenStretch ?? range);
    if (stretch && x >= view.left) view.fit(stretch, 0.8);
  };
}

/** @param {Timeline} timeline */
function followWheel(timeline) {
  const { view } = timeline;
  /** @param {WheelEvent} wheel */
  const turn = (wheel) => {
    const { x } = pointOf(timeline, wheel);
    // Over the names of the tracks, the wheel scrolls them.
    if (x < view.left) return hover(timeline, null);
    wheel.preventDefault();
    const unit = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) {
      view.pan((wheel.deltaX || wheel.deltaY) * unit);
    } else {
      view.zoom(Math.exp(-wheel.deltaY * unit * 0.003), view.time(x));
    }
    hover(timeline, wheel);
  };
  timeline.canvas.addEventListener("wheel", turn, { passive: false });
}

/** @param {Timeline} timeline */
export function followMouse(timeline) {
  followPointer(timeline);
  followWheel(timeline);
}
