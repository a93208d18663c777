// The top of the page: where the time went, and what to change.

import {
  byId,
  fill,
  legendKey,
  linkButton,
  make,
  remark,
  swatch,
  tinted,
  withCode,
} from "./dom.js";
import { counted, countText, percentText, timeText } from "./units.js";

/** @import { Finding, Model, Process } from "./model.js" */
/** @typedef {(name: string, type?: "scope") => (() => void) | null} Finder Returns a function that shows a name's events, if it has any. */

const topFindings = 3;

/**
 * @param {Process} process
 * @param {Finder} finder
 */
function whereTimeWent({ verdict, causes, longest, pathTime, loads, selectedTime }, finder) {
  if (pathTime === 0) return [make("h2", {}, "No time was recorded")];
  const colon = verdict.indexOf(": ");
  const parts = causes.map(({ cause, causeName, time }) => {
    const part = tinted(make("span", { title: `${causeName}: ${timeText(time)}` }), cause);
    part.style.flex = String(time / pathTime);
    return part;
  });
  const names = longest.flatMap(({ cause, causeName, name, time }) => {
    const show = finder(name, cause === "host" ? "scope" : undefined);
    const text = show ? linkButton(name, show) : make("span", {}, name);
    text.classList.add("clipped");
    text.title = name;
    const figures = [percentText(time, pathTime), timeText(time)].map((figure) =>
      make("span", { className: "figure" }, figure),
    );
    return [...figures, make("span", { className: "muted" }, swatch(cause), causeName), text];
  });
  const keys = causes.map(({ cause, causeName, time }) =>
    legendKey(swatch(cause), `${causeName} ${percentText(time, pathTime)}`),
  );
  const rest = verdict
    .slice(colon < 0 ? 0 : colon + 2)
    .replace(/(\d)([nµum]?s)\b/g, (_, digit, unit) => `${digit}\u00a0${unit.replace("u", "µ")}`);
  return [
    make("h2", {}, colon < 0 ? "No verdict" : verdict.slice(0, colon)),
    make("p", {}, rest[0].toUpperCase() + rest.slice(1)),
    make("div", { className: "bar" }, ...parts),
    make("p", {}, ...keys),
    make("h3", {}, "Longest on the critical path"),
    make("div", { className: "longest" }, ...names),
    loads.length > 0 && make("h3", {}, "Devices"),
    ...loads.map(({ device, busy }) => {
      const share = percentText(busy, selectedTime);
      return make("p", {}, `${device} was busy for ${share} of ${timeText(selectedTime)}.`);
    }),
  ];
}

/**
 * @param {Finding} finding
 * @param {number} whole
 * @param {Finder} finder
 */
function adviceOn({ title, stake, name, scope, evidence, fix }, whole, finder) {
  const show = finder(name);
  const stakes = ` · ${timeText(stake)} at stake, ${percentText(stake, whole)} of the run `;
  return make(
    "div",
    { className: "finding" },
    make("p", {}, make("b", {}, title), stakes, show && linkButton("Show", show)),
    remark(evidence, scope !== "(no scope)" && ` Scope: ${scope}`),
    make("p", {}, ...withCode(fix)),
  );
}

/**
 * @param {Model} model
 * @param {Process} process
 * @param {Finder} finder
 */
export function showVerdict(model, process, finder) {
  const advice = process.advice.map((finding) => adviceOn(finding, process.selectedTime, finder));
  const rest = advice.splice(topFindings);
  const none =
    process.loads.length > 0
      ? "No known problem costs much time, as far as this profile shows."
      : "There is no advice without timed operations.";
  fill(byId("verdict", HTMLElement), [
    make(
      "div",
      {},
      model.processes.length > 1 && make("p", { className: "muted clipped" }, process.title),
      ...whereTimeWent(process, finder),
    ),
    make(
      "div",
      {},
      make("h3", {}, "Advice"),
      ...(advice.length > 0 ? advice : [make("p", {}, none)]),
      rest.length > 0 &&
        make("details", {}, make("summary", {}, counted(rest.length, "smaller finding")), ...rest),
    ),
  ]);
}

/**
 * The longest busy time of the process's devices. The other ranks wait for the busiest one.
 * @param {Process} process
 */
const busiestTime = (process) => Math.max(0, ...process.loads.map((load) => load.busy));

/**
 * The position of the process to explain first.
 * @param {Model} model
 */
export function stragglerOf({ processes }) {
  const times = processes.map(
    processes.some(busiestTime) ? busiestTime : (process) => process.selectedTime,
  );
  return times.indexOf(Math.max(...times));
}

/**
 * Warnings about missing data, which qualify the rest of the page.
 * @param {Model} model
 */
export function showBanners(model) {
  const { processes, grain } = model;
  const texts = [
    processes.length === 0 &&
      "This profile has no windows. Record one with profile_start and profile_stop, or with gpuprof run.",
    processes.some((process) => !process.complete) &&
      "This profile is incomplete. The notes at the end say what is missing, and why.",
    processes.some((process) => process.lacksEvents) &&
      "Windows that kept only totals are missing from the timeline, the histograms and the advice, and under a filter from the tables too. To see their events, record without Options::summary_only.",
    model.cutToScope !== "" &&
      `Only the scope ${model.cutToScope} is shown, with the scopes around it.`,
    model.cutToTime &&
      `Only the time from ${timeText(model.start)} to ${timeText(model.end)} is shown. The advice, the devices' loads, the roofline and the top-down trees are not cut to it.`,
    grain > 0 &&
      `With ${countText(model.eventCount)} events, over the limit of ${countText(model.maxEvents)}, the timeline is coarser: neighbours within ${timeText(grain)} are merged under the name of the longest, also for the search and the list of events. The other tables and the verdict are exact. For detail, export with --start and --end, or --scope.`,
  ];
  const banners = texts.map((text) => text && make("p", { className: "banner" }, text));
  fill(byId("banners", HTMLElement), banners);
}

/** @param {Model} model */
export function showNotes({ processes, eventCount }) {
  /** @type {Map<string, string[]>} */
  const owners = new Map();
  for (const { notes, ownCost, title } of processes) {
    for (const note of [...notes, ownCost].filter(Boolean))
      owners.set(note, [...(owners.get(note) ?? []), title]);
  }
  const lost = processes.some((process) => !process.complete) ? "" : ", and none was lost";
  const processCount = counted(processes.length, "process", "processes");
  fill(byId("notes", HTMLElement), [
    make("h2", {}, "Notes"),
    make("p", {}, `${counted(eventCount, "event")} of ${processCount}${lost}.`),
    ...[...owners].map(([note, titles]) =>
      remark(titles.length < processes.length && `${titles.join(", ")}: `, note),
    ),
  ]);
}
