// The controls above the timeline, and the legend below it.

import { noRowChosen, nothingChosen } from "./choice.js";
import { byId, fill, legendKey, make, swatch } from "./dom.js";
import { counted, countText } from "./units.js";

/** @import { Timeline } from "./timeline.js" */

/** @param {Timeline} timeline */
function showLegend({ events }) {
  const used = new Set(events.model.labels.map((label) => label.tint));
  const keys = Object.entries({
    host: "scope or host code",
    api_call: "API call",
    wait: "host waits",
    kernel: "kernel",
    communication: "collective",
    waiting: "waits for a rank",
    copy: "copy or fill",
    queued: "queued",
    launch_latency: "launch latency",
    queue_gap: "queue gap",
    stream_wait: "stream wait",
    untraced: "untraced",
  }).filter(([tint]) => used.has(tint));
  fill(byId("legend", HTMLElement), [
    ...keys.map(([tint, text]) => legendKey(swatch(tint), text)),
    legendKey(make("u", {}, "critical path")),
  ]);
}

/** @param {Timeline} timeline */
export function setUpTools(timeline) {
  const { choice, view } = timeline;
  const { processes, job } = timeline.events.model;
  const picker = byId("process", HTMLSelectElement);
  const search = byId("search", HTMLInputElement);
  const pathOnly = byId("path-only", HTMLInputElement);
  const arrows = byId("arrows", HTMLInputElement);
  /** @param {string} id */
  const button = (id) => byId(id, HTMLButtonElement);

  fill(picker, [
    make("option", {}, job ? "All ranks" : "All processes"),
    ...processes.map(({ label }, index) =>
      make("option", {}, label + (index === job?.straggler ? ", the straggler" : "")),
    ),
  ]).hidden = processes.length < 2;
  picker.onchange = () => choice.change({ process: picker.selectedIndex - 1 });
  search.oninput = () => choice.change({ ...noRowChosen, query: search.value });
  search.onkeydown = (key) => {
    if (key.key === "Enter") timeline.goToMatch(key.shiftKey ? -1 : 1);
    if (key.key !== "Escape") return;
    // The matches stay, for the timeline's keys. A second Esc clears them.
    key.preventDefault();
    key.stopPropagation();
    timeline.canvas.focus();
  };
  pathOnly.onchange = () => choice.change({ pathOnly: pathOnly.checked });
  arrows.onchange = () => {
    timeline.showsArrows = arrows.checked;
    timeline.redraw();
  };
  button("previous").onclick = () => timeline.goToMatch(-1);
  button("next").onclick = () => timeline.goToMatch(1);
  button("clear").onclick = () => choice.change(nothingChosen);
  button("zoom-in").onclick = () => view.zoom(2);
  button("zoom-out").onclick = () => view.zoom(0.5);
  button("zoom-all").onclick = () => view.showAll();

  const follow = () => {
    const { markedBefore, matches, matchNumber, now } = choice;
    if (search.value !== now.query) search.value = now.query;
    pathOnly.checked = now.pathOnly;
    picker.selectedIndex = now.process + 1;
    byId("matches", HTMLOutputElement).value = !markedBefore
      ? ""
      : matchNumber > 0
        ? `${countText(matchNumber)} of ${countText(matches)}`
        : counted(matches, "match", "matches");
    button("previous").disabled = button("next").disabled = !markedBefore || matches === 0;
    button("clear").disabled = !markedBefore && !now.range && now.event < 0;
  };
  choice.listen(follow);
  showLegend(timeline);
}
