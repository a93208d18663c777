// What the pane of details says about a table's row: a kernel, a call, a scope or an operator.

import { figuresIn } from "./choice.js";
import { factList, frameLine } from "./details.js";
import { make, remark, swatch } from "./dom.js";
import { limitsOf, mainStallOf, roofShareText, slotBranches } from "./hardware.js";
import { sourceLink } from "./outside.js";
import { counted, percentText, timeText } from "./units.js";
import { Flag } from "./unpack.js";

/** @import { Choice } from "./choice.js" */
/** @import { Child } from "./dom.js" */
/** @import { Launches } from "./model.js" */

const mostListed = 6;

/**
 * Adds up times by key, and lists the largest sums.
 * @template Key
 * @param {string} title
 * @param {[Key, number][]} times
 * @param {(key: Key) => Child} show
 */
function largestSums(title, times, show) {
  /** @type {Map<Key, number>} */
  const sums = new Map();
  for (const [key, time] of times) sums.set(key, (sums.get(key) ?? 0) + time);
  const largest = [...sums].sort((a, b) => b[1] - a[1]).slice(0, mostListed);
  if (largest.length === 0) return [];
  const cells = largest.flatMap(([key, time]) => [
    make("span", { className: "figure" }, timeText(time)),
    make("div", {}, show(key)),
  ]);
  return [
    make("h3", {}, sums.size > mostListed ? `${title} (${mostListed} of ${sums.size})` : title),
    make("div", { className: "sums" }, ...cells),
  ];
}

/**
 * @param {Choice} choice
 * @param {Launches[]} launches
 */
function launchingLines({ events }, launches) {
  const { stacks, frames } = events.model;
  /** @type {[number, number][]} */
  const sites = launches.map(([, stack, , time]) => [stacks[stack]?.[2] ?? -1, time]);
  return largestSums(
    "Launched from",
    sites.filter(([site]) => site >= 0),
    (site) => frameLine(frames[site]),
  );
}

/**
 * The device time of the chosen scopes' calls by their inputs' sizes, as PyTorch writes them.
 * @param {Choice} choice
 */
function timeByShapes(choice) {
  const { events, now } = choice;
  const { groups, names, grain } = events.model;
  /** @type {[string, number][]} */
  const times = [];
  for (const { first, stop } of grain > 0 ? [] : choice.recordedRows) {
    for (let i = first; i < stop; i++) {
      if (!(events.flags[i] & Flag.detail) || !(events.flags[i] & Flag.work)) continue;
      const { group } = events.labelOf(i);
      if (group !== now.group && groups[group]?.name !== now.operator) continue;
      const sizes = /sizes = (\[.*?\])(, \w+ =|$)/.exec(names[events.detail[i]]);
      if (sizes) times.push([sizes[1], events.workTime[i]]);
    }
  }
  return largestSums("Device time by shapes", times, (sizes) => sizes);
}

/**
 * A kernel's roof, stalls and lines, as far as they were measured.
 * @param {Choice} choice
 * @param {string} name
 * @returns {Child[]}
 */
export function describeLimits(choice, name) {
  const limits = limitsOf(choice).find((row) => row.name === name);
  if (!limits) return [];
  const { point, slots, sampled } = limits;
  const stall = mainStallOf(limits);
  const explanation = slots?.explanation ?? choice.events.model.stalls[sampled?.stall ?? ""];
  const lines = (sampled?.lines ?? [])
    .slice(0, mostListed)
    .flatMap((line) => [
      make("span", { className: "figure" }, percentText(line.share)),
      make(
        "div",
        {},
        sourceLink(line),
        ` ${line.stall}`,
        line.text && make("samp", { className: "clipped", title: line.text }, line.text),
      ),
    ]);
  return [
    make("h3", {}, "What limits this kernel"),
    factList([
      ["roof", point?.roof ? `${roofShareText(point)} of ${point.roof}` : null],
      ["main stall", stall && `${stall.name}, ${percentText(stall.share)}`],
    ]),
    explanation ? remark(explanation) : null,
    ...(slots ? [make("h3", {}, "Issue slots, top-down"), slotBranches(slots)] : []),
    lines.length > 0 && make("h3", {}, "Lines with most samples"),
    lines.length > 0 && make("div", { className: "sums" }, ...lines),
  ];
}

/**
 * @param {Choice} choice
 * @returns {Child[]}
 */
export function describeRow(choice) {
  const { events, totals } = choice;
  const { names } = events;
  const { groups } = events.model;
  const { group, operator } = choice.now;
  const launches = choice.processes.flatMap((process) => process.launches);
  const name = operator || names.pathOf(group);
  const flat = totals.operators.find((one) => one.name === operator);
  const figures = flat ? { ...flat, total: flat.host } : figuresIn(totals, group);
  const inScope = choice.chosenScopes();
  const calls = figures?.calls ? ` in ${counted(figures.calls, "call")}` : "";
  const head = [
    make(
      "div",
      { className: "event-name" },
      swatch(events.tints[group] ?? "host"),
      names.short(name),
    ),
    names.short(name) !== name && make("div", { className: "full-name" }, name),
    factList([
      [inScope ? "host time" : "time", timeText(figures?.total) + calls],
      ["device time", inScope && timeText(figures?.gpu)],
    ]),
  ];
  if (inScope) {
    const own = launches.filter(([scope]) => inScope[scope]);
    return [
      ...head,
      ...timeByShapes(choice),
      ...largestSums(
        "Device work",
        own.map(([, , operation, time]) => [operation, time]),
        (operation) => names.element(groups[operation].name),
      ),
      ...launchingLines(choice, own),
    ];
  }
  const own = launches.filter(([, , operation]) => operation === group);
  return [
    ...head,
    ...(groups[group].type === "operation" ? describeLimits(choice, name) : []),
    ...launchingLines(choice, own),
    ...largestSums(
      "Launched in",
      own.map(([scope, , , time]) => [scope, time]),
      (scope) => names.element(names.pathOf(scope) || "(no scope)"),
    ),
  ];
}
