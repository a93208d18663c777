// The controls above the timeline, and the legend below it.

import { nothingChosen } from "./choice.js";
import { byId, fill, legendKey, make, swatch } from "./dom.js";
import { counted } from "./units.js";

/** @import { Timeline } from "./timeline.js" */

/** @param {Timeline} timeline */
function showLegend({ events }) {
  const used = new Set(events.model.labels.map((label) => label.tint));
  const keys = Object.entries({
    host: "scope or host code",
    api_call: "API call",
    wait: "host waits",
    kernel: "kernel",
    copy: "copy or fill",
    queued: "queued",
    launch_latency: "launch latency",
    queue_gap: "queue gap",
    stream_wait: "stream wait",
    untraced: "untraced",
  }).filter(([tint]) => used.has(tint));
  fill(byId("legend", HTMLElement), [
    ...keys.map(([tint, text]) => legendKey(swatch(tint), text)),
    legendKey(make("u", {}, "underlined"), ": on the critical path"),
  ]);
}

/** @param {Timeline} timeline */
export function setUpTools(timeline) {
  const { choice, view } = timeline;
  const search = byId("search", HTMLInputElement);
  const pathOnly = byId("path-only", HTMLInputElement);
  const arrows = byId("arrows", HTMLInputElement);
  /** @param {string} id */
  const button = (id) => byId(id, HTMLButtonElement);
  /** @param {1 | -1} direction */
  const visit = (direction) => {
    const event = choice.nextMatch(direction);
    if (event >= 0) timeline.goTo(event);
  };

  search.oninput = () => choice.change({ query: search.value, group: -1, event: -1 });
  search.onkeydown = (key) => {
    if (key.key === "Enter") visit(key.shiftKey ? -1 : 1);
    if (key.key === "Escape") timeline.canvas.focus();
  };
  pathOnly.onchange = () => choice.change({ pathOnly: pathOnly.checked });
  arrows.onchange = () => {
    timeline.showsArrows = arrows.checked;
    timeline.redraw();
  };
  button("previous").onclick = () => visit(-1);
  button("next").onclick = () => visit(1);
  button("clear").onclick = () => choice.change(nothingChosen);
  button("zoom-in").onclick = () => view.zoom(2);
  button("zoom-out").onclick = () => view.zoom(0.5);
  button("zoom-all").onclick = () => view.showAll();

  const follow = () => {
    const { markedBefore, matches, now } = choice;
    if (search.value !== now.query) search.value = now.query;
    pathOnly.checked = now.pathOnly;
    byId("matches", HTMLOutputElement).value = markedBefore
      ? counted(matches, "match", "matches")
      : "";
    button("previous").disabled = button("next").disabled = !markedBefore || matches === 0;
    button("clear").hidden = !markedBefore && !now.range;
  };
  choice.listen(follow);
  follow();
  showLegend(timeline);
}
