// The bar between the timeline and the tabs, which shares out the window's height.

import { byId } from "./dom.js";

/** @import { Timeline } from "./timeline.js" */

const lowestTimeline = 90;
const lowestTabs = 130;

/**
 * @param {Timeline} timeline
 * @param {number} height
 */
function resizeTimeline(timeline, height) {
  const room = timeline.scroller.offsetHeight + byId("lower", HTMLElement).offsetHeight;
  timeline.chosenHeight = Math.max(lowestTimeline, Math.min(height, room - lowestTabs));
  timeline.fitHeight();
}

/**
 * Gives the room to the tabs, then to the timeline, and then shares it again.
 * @param {Timeline} timeline
 */
export function cycleHeights(timeline) {
  if (timeline.chosenHeight === null) return resizeTimeline(timeline, 0);
  if (timeline.chosenHeight === lowestTimeline) return resizeTimeline(timeline, Infinity);
  timeline.chosenHeight = null;
  timeline.fitHeight();
}

/** @param {Timeline} timeline */
export function setUpSplitter(timeline) {
  const splitter = byId("splitter", HTMLElement);
  const { scroller } = timeline;
  splitter.onpointerdown = (down) => {
    const height = scroller.offsetHeight;
    splitter.setPointerCapture(down.pointerId);
    splitter.onpointermove = ({ clientY }) =>
      clientY === down.clientY || resizeTimeline(timeline, height + clientY - down.clientY);
    splitter.onlostpointercapture = () => (splitter.onpointermove = null);
  };
  splitter.ondblclick = () => cycleHeights(timeline);
  splitter.onkeydown = ({ key }) => {
    const change = { ArrowUp: -40, ArrowDown: 40 }[key];
    if (change) resizeTimeline(timeline, scroller.offsetHeight + change);
  };
}
