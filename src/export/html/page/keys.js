// The keyboard, and the list of its keys.

import { nothingChosen } from "./choice.js";
import { byId, fill, make } from "./dom.js";
import { cycleHeights } from "./splitter.js";

/** @import { Timeline } from "./timeline.js" */
/**
 * `act` gets the position of the key that was pressed. Arrows work only in the timeline.
 * @typedef {[keys: string[], shown: string, help: string, act: (which: number) => void]} KeyAction
 */

/**
 * Moves the end of the selection. Without one, it starts at the chosen event or mid-view.
 * @param {Timeline} timeline
 * @param {number} direction
 */
function extendRange(timeline, direction) {
  const { choice, view } = timeline;
  const { start, end } = choice.now.range ?? { start: timeline.keyTime, end: timeline.keyTime };
  const [fixed, moving] = timeline.rangeAnchor === end ? [end, start] : [start, end];
  const wanted = moving + direction * Math.max(1, view.length / 25);
  const moved = Math.min(Math.max(wanted, view.whole.start), view.whole.end);
  timeline.selectTime(fixed, moved);
  if (moved < view.start || moved > view.end) view.pan((direction * view.width) / 25);
}

/**
 * Puts an end of the selection at that end of the chosen event or, without one, of the view.
 * @param {Timeline} timeline
 * @param {boolean} isEnd
 */
function setRangeEnd(timeline, isEnd) {
  const own = timeline.chosenStretch ?? timeline.view;
  const { start, end } = timeline.choice.now.range ?? own;
  if (isEnd) timeline.selectTime(Math.min(start, own.start), own.end);
  else timeline.selectTime(own.start, Math.max(end, own.end));
}

/**
 * @param {Timeline} timeline
 * @returns {KeyAction[]}
 */
function keyActions(timeline) {
  const { choice, events, view } = timeline;
  /** @param {number} which */
  const sign = (which) => (which % 2 === 0 ? -1 : 1);
  /** @param {number} factor */
  const zoom = (factor) => {
    const event = timeline.hovered >= 0 ? timeline.hovered : choice.now.event;
    const middle = (events.start[event] + events.end[event]) / 2;
    view.zoom(factor, middle > view.start && middle < view.end ? middle : undefined);
  };
  /** @param {number} direction */
  const step = (direction) => {
    const { event } = choice.now;
    if (event < 0) return timeline.moveCursor(0);
    const { first, stop } = events.rowOf(event);
    if (event + direction >= first && event + direction < stop) timeline.goTo(event + direction);
  };
  const followLink = () => {
    const { event } = choice.now;
    if (event < 0) return;
    const other = events.link[event] >= 0 ? events.link[event] : events.linkedTo(event)[0];
    if (other !== undefined) timeline.goTo(other);
  };
  const fit = () => {
    const stretch = timeline.chosenStretch ?? choice.now.range;
    if (stretch) view.fit(stretch, 0.8);
  };
  const selectEvent = () => {
    const { start, end } = timeline.chosenStretch ?? view;
    timeline.selectTime(start, end);
  };
  /** @param {string} id */
  const focus = (id) => byId(id, HTMLElement).focus();
  // prettier-ignore
  return [
    [["s", "w", "-", "+", "_", "="], "W S", "Zoom in and out", (at) => zoom(1.4 ** sign(at))],
    [["a", "d", "arrowleft", "arrowright"], "A D ← →", "Pan", (at) => view.pan((sign(at) * view.width) / 10)],
    [["f"], "F", "Fit the chosen event, or the selection", fit],
    [["0"], "0", "Show everything", () => view.showAll()],
    [["arrowup", "arrowdown"], "↑ ↓", "Go to the track above or below, and choose an event there", (at) => timeline.moveCursor(sign(at))],
    [[",", "."], ", .", "Choose the previous or next event of the track", (at) => step(sign(at))],
    [["l"], "L", "Go from work to its launch, or from a scope to its work, and back", followLink],
    [["x"], "X", "Fold or unfold the track", () => timeline.foldAtCursor()],
    [["shift arrowleft", "shift arrowright"], "Shift ← →", "Select a stretch of time", (at) => extendRange(timeline, sign(at))],
    [["m"], "M", "Select the time of the chosen event, or of the view", selectEvent],
    [["[", "]"], "[ ]", "Start or end the selection at the chosen event", (at) => setRangeEnd(timeline, at === 1)],
    [["/"], "/", "Search. Enter and Shift-Enter go through the matches, and Esc leaves the box", () => focus("search")],
    [["t", "b", "i"], "T B I", "Go to the timeline, the tabs below it, or the details", (at) => focus(["canvas", `${choice.now.tab}-tab`, "details"][at])],
    [["z"], "Z", "Give the room to the tabs, to the timeline, or to both", () => cycleHeights(timeline)],
    [["escape"], "Esc", "Clear the selection and the search", () => choice.change(nothingChosen)],
    [["?"], "?", "Show these keys", () => byId("keys", HTMLDialogElement).showModal()],
  ];
}

/** @param {KeyAction[]} actions */
function listKeys(actions) {
  const dialog = byId("keys", HTMLDialogElement);
  const lines = [
    ...actions.map(([, shown, help]) => [shown, help]),
    ["Arrows, Enter", "Move through a table, the tabs or a chart, and choose"],
    ["Shift ← →", "On a column's title, resize the column"],
    ["Mouse", "The wheel zooms, a drag pans, and a drag on the ruler or with Shift selects"],
  ];
  fill(dialog, [
    make("h2", {}, "Keys"),
    make("dl", {}, ...lines.flatMap(([key, help]) => [make("dt", {}, key), make("dd", {}, help)])),
    make("button", { className: "close", ariaLabel: "Close", onclick: () => dialog.close() }),
  ]);
  byId("show-keys", HTMLButtonElement).onclick = () => dialog.showModal();
}

/** @param {Timeline} timeline */
export function followKeys(timeline) {
  const actions = keyActions(timeline);
  listKeys(actions);
  addEventListener("keydown", (key) => {
    const { target } = key;
    const isArrow = key.key.startsWith("Arrow");
    const name = (isArrow && key.shiftKey ? "shift " : "") + key.key.toLowerCase();
    const isTyping =
      target instanceof HTMLSelectElement ||
      (target instanceof HTMLInputElement && target.type === "search");
    // Many keyboards type [ and ] with AltGr, which Windows reports as Ctrl and Alt.
    const isShortcut =
      (key.ctrlKey || key.metaKey || key.altKey) && !key.getModifierState("AltGraph");
    if (isTyping || isShortcut || byId("keys", HTMLDialogElement).open) return;
    if (isArrow && target !== timeline.canvas && target !== document.body) return;
    const [keys, , , act] = actions.find(([names]) => names.includes(name)) ?? [];
    if (!keys || !act) return;
    key.preventDefault();
    byId("tooltip", HTMLElement).hidden = true;
    act(keys.indexOf(name));
  });
}
