// All that is known of one event, for the tooltip and the pane of details.

import { linkButton, make, remark, swatch } from "./dom.js";
import { sourceLink } from "./outside.js";
import { tintOfLabel } from "./palette.js";
import { bytesText, counted, countText, metricText, momentText, timeText } from "./units.js";
import { Flag } from "./unpack.js";

/** @import { Child } from "./dom.js" */
/** @import { Events } from "./events.js" */
/** @import { StackFrame } from "./model.js" */
/** @typedef {[string, Child][]} Facts */
/** @typedef {((event: number) => void) | null} Go If given, related events are links that call it. */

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
 * @returns {Facts}
 */
function timesOf(events, event) {
  const timing = events.timingOf(event);
  if (timing !== "kept") return [["times", `none: it is ${timing}`]];
  const { link, start, end, flags } = events;
  const { type } = events.labelOf(event);
  // A queued span is drawn shorter if its lanes were full.
  const isQueued = type === "queued" && link[link[event]] >= 0;
  const from = isQueued ? end[link[link[event]]] : start[event];
  const length = end[event] - from;
  const busy = events.busyBefore[event + 1] - events.busyBefore[event];
  const size = flags[event] & Flag.bytes ? events.bytes[event] : null;
  const rate = size && length > 0 ? `, at ${metricText((size * 1e9) / length, "B/s")}` : "";
  const exact = length < 1000 ? "" : ` (${countText(length)} ns)`;
  const count = events.count[event];
  const work =
    flags[event] & Flag.work
      ? `${timeText(events.workTime[event])} in ${counted(events.workCount[event], "operation")}`
      : type === "scope" && count === 1 && "none";
  const { complete, replayed } = events.rowOf(event).process;
  return [
    ["duration", timeText(length) + exact],
    ["device time", work && work + (complete && !replayed ? "" : ", of what has times")],
    ["start", momentText(from, 1)],
    ["merged", count > 1 && `${counted(count, "event")}, busy for ${timeText(busy)}`],
    ["size", size !== null && bytesText(size) + rate],
    ["cut", (flags[event] & Flag.cut) !== 0 && "it was open at an end of the window"],
  ];
}

/**
 * @param {Events} events
 * @param {number} event
 * @param {Go} go
 * @returns {Facts}
 */
function linksOf(events, event, go) {
  /** @type {(other: number, text?: string) => Child} */
  const to = (other, text = events.nameOf(other).slice(0, 80)) =>
    go ? linkButton(text, () => go(other)) : text;
  const link = events.link[event];
  const { type } = events.labelOf(event);
  if (type === "call" || type === "scope") {
    const [first, ...others] = go ? events.linkedTo(event) : [];
    if (first === undefined) return [];
    const shown = type === "call" ? to(first) : to(first, events.rowOf(first).track.name);
    const more = others.length > 0 && ` and ${others.length} more`;
    return [[type === "call" ? "launched" : "on the device", make("span", {}, shown, more)]];
  }
  if (link < 0) return [];
  if (type === "queued") return [["then ran", to(link)]];
  if (type === "waiting") return [["inside", to(link)]];
  if (type === "projected") return [["on the host", to(link, events.rowOf(link).track.name)]];
  const waited = events.timingOf(event) === "kept" ? events.start[event] - events.end[link] : 0;
  return [
    ["launched by", to(link)],
    ["queued for", waited > 0 && timeText(waited)],
  ];
}

/** @param {Facts} facts */
export function factList(facts) {
  const cells = facts.flatMap(([key, value]) =>
    value ? [make("dt", {}, key), make("dd", {}, value)] : [],
  );
  return make("dl", {}, ...cells);
}

/** @param {StackFrame} frame */
export const frameLine = (frame) =>
  make("div", { className: "frame" }, sourceLink(frame), frame.function && ` in ${frame.function}`);

/**
 * The innermost frame first. Each run of libraries' frames is folded into one line.
 * @param {Events} events
 * @param {number} event
 */
function describeStack(events, event) {
  if (!(events.flags[event] & Flag.stack)) {
    if (events.labelOf(event).type !== "operation") return [];
    return [
      remark(
        events.model.stacks.length === 0
          ? "To see the line that launched this, record with --stacks all."
          : "Its launch has no stack. Native code gets one only with --stacks native or all.",
      ),
    ];
  }
  const frames = events.framesOf(events.stack[event]).map((index) => events.model.frames[index]);
  /** @type {StackFrame[][]} */
  const runs = [];
  for (const frame of frames.reverse()) {
    const last = runs.at(-1);
    if (last?.[0].library === frame.library) last.push(frame);
    else runs.push([frame]);
  }
  const lines = runs.flatMap(
    /** @returns {HTMLElement[]} */ (run) => {
      if (!run[0].library || run.length === 1) return run.map(frameLine);
      const title = make("summary", { className: "muted" }, `${run.length} frames of libraries`);
      return [make("details", { open: runs.length === 1 }, title, ...run.map(frameLine))];
    },
  );
  return [
    make("h3", {}, "Stack"),
    (events.flags[event] & Flag.backward) !== 0 &&
      remark("This is backward work. The stack is that of its forward operator."),
    make("div", { id: "stack" }, ...lines),
  ];
}

/**
 * @param {Events} events
 * @param {number} event
 * @param {Go} go
 * @param {Child[]} [more] It comes before the launch's configuration.
 */
export function describeEvent(events, event, go, more = []) {
  const { model, names } = events;
  const label = events.labelOf(event);
  const { track, process } = events.rowOf(event);
  const isOne = events.count[event] === 1;
  const name = events.nameOf(event);
  const flags = events.flags[event];
  const facts = isOne ? Object.entries(label.facts) : [];
  /** @type {Facts} */
  const own = facts.map(([key, value]) => [key, factText(key, value)]);
  const site = flags & Flag.stack ? model.frames[model.stacks[events.stack[event]][2]] : undefined;
  const fullName = model.names[label.name];
  const onPath = model.job ? "yes, of this rank alone" : "yes";
  return [
    make(
      "div",
      { className: "event-name" },
      swatch(tintOfLabel(label)),
      go || name.length <= 180 ? name : `${name.slice(0, 180)}…`,
    ),
    go &&
      names.short(fullName) !== fullName &&
      make("details", { className: "full-name" }, make("summary", {}, "Full name"), fullName),
    factList([
      ...timesOf(events, event),
      ...linksOf(events, event, go),
      ["line", site ? frameLine(site) : null],
      ["scope", isOne && names.pathOf(events.scope[event])],
    ]),
    ...(go ? describeStack(events, event) : []),
    ...more,
    go && (more.length > 0 || (flags & Flag.stack) !== 0) && make("h3", {}, "More"),
    factList([
      ["track", track.heading && `${track.name}, ${track.heading}`],
      ["process", model.processes.length > 1 && process.title],
      ...own,
      ["correlation", (flags & Flag.correlation) !== 0 && String(events.correlation[event])],
      ["critical path", label.type !== "step" && (flags & Flag.onPath) !== 0 && onPath],
    ]),
  ];
}
