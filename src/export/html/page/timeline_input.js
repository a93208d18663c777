// The mouse, touch and the keyboard.

import { nothingChosen } from "./choice.js";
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
  const isTitle = x < view.left || !line?.track;
  const acts = event >= 0 || (isTitle && line?.folds);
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
    fill(tooltip, [line?.track && isTitle && line.text.length > 26 ? title : null]);
  }
  tooltip.hidden = !tooltip.firstChild;
  if (!mouse || tooltip.hidden) return;
  const left = Math.min(mouse.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
  const fitsBelow = mouse.clientY + 18 + tooltip.offsetHeight < innerHeight;
  const top = fitsBelow ? mouse.clientY + 18 : mouse.clientY - tooltip.offsetHeight - 10;
  Object.assign(tooltip.style, { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` });
}

/** @param {Timeline} timeline */
function fitChoice({ choice, events, view }) {
  const { event, range } = choice.now;
  const stretch = event >= 0 ? { start: events.start[event], end: events.end[event] } : range;
  if (stretch) view.fit(stretch, 0.8);
}

/** @param {Timeline} timeline */
function followPointer(timeline) {
  const { canvas, choice, scroller, view } = timeline;
  /** @type {{x: number, y: number, time: number, selects: boolean, moved: boolean} | null} */
  let drag = null;
  /** @param {number} x */
  const timeAt = (x) => Math.round(Math.min(Math.max(view.time(x), view.start), view.end));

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
    if (timeline.draft) choice.change({ range: timeline.draft, event: -1 });
    if (drag && !drag.moved) {
      const line = timeline.lineAt(drag.y);
      const event = timeline.eventAt(drag.x, drag.y);
      if (line?.folds && (drag.x < view.left || !line.track)) {
        timeline.lines.toggle(line.folds);
        timeline.fitHeight();
      } else {
        choice.change(event >= 0 ? { event, group: -1 } : { event, group: -1, range: null });
      }
    }
    drag = timeline.draft = null;
  };
  canvas.onpointercancel = () => (drag = timeline.draft = null);
  canvas.onpointerleave = () => hover(timeline, null);
  canvas.ondblclick = () => fitChoice(timeline);
}

/** @param {Timeline} timeline */
function followWheel(timeline) {
  const { view } = timeline;
  // If scrolling the page brings the timeline under the pointer, keep scrolling the page.
  let lastScroll = -Infinity;
  /** @param {WheelEvent} wheel */
  const turn = (wheel) => {
    const { x } = pointOf(timeline, wheel);
    const isOurs = wheel.target === timeline.canvas && x >= view.left;
    if (!isOurs || (!wheel.ctrlKey && wheel.timeStamp - lastScroll < 300)) {
      lastScroll = wheel.timeStamp;
      hover(timeline, null);
      return;
    }
    wheel.preventDefault();
    const unit = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) {
      view.pan((wheel.deltaX || wheel.deltaY) * unit);
    } else {
      view.zoom(Math.exp(-wheel.deltaY * unit * 0.003), view.time(x));
    }
    hover(timeline, wheel);
  };
  addEventListener("wheel", turn, { passive: false });
}

/** @param {Timeline} timeline */
function followKeys(timeline) {
  const { choice, events, view, scroller } = timeline;
  /** @param {number} factor */
  const zoom = (factor) => {
    const event = timeline.hovered >= 0 ? timeline.hovered : choice.now.event;
    const middle = (events.start[event] + events.end[event]) / 2;
    view.zoom(factor, middle > view.start && middle < view.end ? middle : undefined);
  };
  /** @param {number} direction */
  const step = (direction) => {
    const { event } = choice.now;
    const row = event >= 0 && events.rowOf(event);
    if (row && event + direction >= row.first && event + direction < row.stop)
      timeline.goTo(event + direction);
  };
  /** @type {[string[], () => void][]} */
  const actions = [
    [["w", "+", "="], () => zoom(1.4)],
    [["s", "-"], () => zoom(1 / 1.4)],
    [["a", "arrowleft"], () => view.pan(-view.width / 10)],
    [["d", "arrowright"], () => view.pan(view.width / 10)],
    [["arrowup"], () => (scroller.scrollTop -= 40)],
    [["arrowdown"], () => (scroller.scrollTop += 40)],
    [["f"], () => fitChoice(timeline)],
    [["0"], () => view.showAll()],
    [[","], () => step(-1)],
    [["."], () => step(1)],
    [["/"], () => byId("search", HTMLInputElement).focus()],
    [["escape"], () => choice.change(nothingChosen)],
  ];
  addEventListener("keydown", (key) => {
    const { target } = key;
    const name = key.key.toLowerCase();
    const isTyping =
      target instanceof HTMLSelectElement ||
      (target instanceof HTMLInputElement && target.type === "search");
    if (isTyping || key.ctrlKey || key.metaKey || key.altKey) return;
    if (name.startsWith("arrow") && target !== timeline.canvas) return;
    const action = actions.find(([names]) => names.includes(name));
    if (!action) return;
    key.preventDefault();
    byId("tooltip", HTMLElement).hidden = true;
    action[1]();
  });
}

/** @param {Timeline} timeline */
export function followInput(timeline) {
  followPointer(timeline);
  followWheel(timeline);
  followKeys(timeline);
}
