// All that is known of one event, for the tooltip and the panel.

import { linkButton, make, swatch } from "./dom.js";
import { tintOfLabel } from "./palette.js";
import { bytesText, counted, countText, metricText, momentText, timeText } from "./units.js";
import { Flag } from "./unpack.js";

/** @import { Child } from "./dom.js" */
/** @import { Events } from "./events.js" */

/**
 * @param {string} key
 * @param {string | number | number[]} value
 */
function factText(key, value) {
  if (Array.isArray(value)) return value.join(" × ");
  return typeof value === "number" && key.endsWith("memory") ? bytesText(value) : String(value);
}

/**
 * @param {Events} events
 * @param {number} event
 * @returns {[string, Child][]}
 */
function timesOf(events, event) {
  const timing = events.timingOf(event);
  if (timing !== "kept") return [["times", `none: it is ${timing}`]];
  const { link, start, end, flags } = events;
  // A queued span is drawn shorter if its lanes were full.
  const isQueued = events.labelOf(event).type === "queued" && link[link[event]] >= 0;
  const from = isQueued ? end[link[link[event]]] : start[event];
  const length = end[event] - from;
  const busy = events.busyBefore[event + 1] - events.busyBefore[event];
  const size = flags[event] & Flag.bytes ? events.bytes[event] : null;
  const rate = size && length > 0 ? `, at ${metricText((size * 1e9) / length, "B/s")}` : "";
  const exact = length < 1000 ? "" : ` (${countText(length)} ns)`;
  const count = events.count[event];
  return [
    ["duration", timeText(length) + exact],
    ["start", momentText(from, 1)],
    ["merged", count > 1 && `${counted(count, "event")}, busy for ${timeText(busy)}`],
    ["size", size !== null && bytesText(size) + rate],
    ["cut", (flags[event] & Flag.cut) !== 0 && "it was open at an end of the window"],
  ];
}

/**
 * @param {Events} events
 * @param {number} event
 * @param {((event: number) => void) | null} go If given, related events become links that call it.
 * @returns {[string, Child][]}
 */
function linksOf(events, event, go) {
  /** @param {number} other */
  const to = (other) => {
    const name = events.nameOf(other).slice(0, 80);
    return go ? linkButton(name, () => go(other)) : name;
  };
  const link = events.link[event];
  const { type } = events.labelOf(event);
  if (type === "call" && go) {
    const launched = events.linkedTo(event);
    const more = launched.length > 1 && ` and ${launched.length - 1} more`;
    return launched.length > 0 ? [["launched", make("span", {}, to(launched[0]), more)]] : [];
  }
  if (link < 0) return [];
  if (type === "queued") return [["then ran", to(link)]];
  const waited = events.timingOf(event) === "kept" ? events.start[event] - events.end[link] : 0;
  return [
    ["launched by", to(link)],
    ["queued for", waited > 0 && timeText(waited)],
  ];
}

/** @param {[string, Child][]} facts */
export function factList(facts) {
  const cells = facts.flatMap(([key, value]) =>
    value ? [make("dt", {}, key), make("dd", {}, value)] : [],
  );
  return make("dl", {}, ...cells);
}

/**
 * @param {Events} events
 * @param {number} event
 * @param {((event: number) => void) | null} go
 */
export function describeEvent(events, event, go) {
  const label = events.labelOf(event);
  const { track, process } = events.rowOf(event);
  const isOne = events.count[event] === 1;
  const name = events.nameOf(event);
  const flags = events.flags[event];
  const facts = isOne ? Object.entries(label.facts) : [];
  /** @type {[string, Child][]} */
  const own = facts.map(([key, value]) => [key, factText(key, value)]);
  return [
    make(
      "div",
      { className: "event-name" },
      swatch(tintOfLabel(label)),
      go || name.length <= 180 ? name : `${name.slice(0, 180)}…`,
    ),
    factList([
      ...timesOf(events, event),
      ["scope", isOne && events.pathOf(events.scope[event])],
      ["track", track.heading && `${track.name}, ${track.heading}`],
      ["process", events.model.processes.length > 1 && process.title],
      ...linksOf(events, event, go),
      ...own,
      ["correlation", (flags & Flag.correlation) !== 0 && String(events.correlation[event])],
      ["critical path", label.type !== "step" && (flags & Flag.onPath) !== 0 && "yes"],
    ]),
  ];
}
