// The summary: where the time went, and what to change.

import { figuresIn, noRowChosen } from "./choice.js";
import { frameLine } from "./details.js";
import { legendKey, linkButton, make, remark, stackedBar, swatch, withCode } from "./dom.js";
import { limitsOf, mainStallOf, roofShareText } from "./hardware.js";
import { stragglerSentence } from "./ranks.js";
import { showStep, slowestOf } from "./steps.js";
import { counted, percentText, timeText, withPageUnits } from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { CriticalPath, Finding, Process } from "./model.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Timeline } from "./timeline.js" */

const topFindings = 3;
/** The colour and the words for each part of the verdict's bar. */
const boundKeys = /** @type {Record<string, [string, string]>} */ ({
  host: ["host", "host code"],
  launch: ["launch_latency", "launches and their gaps"],
  copy: ["copy", "copies and their calls"],
  kernel: ["kernel", "kernels"],
  unknown: ["untraced", "not recorded"],
});
export const tabOfType = { operation: "device-work", call: "api-calls", scope: "scopes" };

/**
 * Returns a function that shows a name's events, if it has any.
 * @param {Timeline} timeline
 * @param {string} name
 * @param {boolean} isScope
 */
function finderOf(timeline, name, isScope) {
  const { groups } = timeline.events.model;
  const named = timeline.events.names.groupsNamed(name);
  const fitting = named.filter((group) => (groups[group].type === "scope") === isScope);
  const [group, ...others] = fitting.length > 0 ? fitting : named;
  if (group === undefined) return null;
  const { type } = groups[group];
  // Several scope paths can end in the same name.
  const row =
    type === "scope" && others.length > 0
      ? { operator: name, tab: "operators" }
      : { group, tab: tabOfType[type] };
  return () => timeline.showMatches({ ...noRowChosen, query: "", ...row });
}

/**
 * @param {Timeline} timeline
 * @param {string} name
 * @param {boolean} [isScope]
 */
function nameLink(timeline, name, isScope = false) {
  const onclick = finderOf(timeline, name, isScope);
  const text = timeline.events.names.element(name);
  return onclick ? make("button", { type: "button", className: "link", onclick }, text) : text;
}

/** @param {string} text */
const figureCell = (text) => make("span", { className: "figure" }, text);

/**
 * The bar has the same parts as the verdict, so that the two cannot disagree.
 * @param {Timeline} timeline
 * @param {CriticalPath} path
 * @param {string} suffix Of the headline.
 * @param {Child[]} context
 */
function whereTimeWent(timeline, path, suffix, context) {
  const { verdict, bounds, longest, collectiveTime, time: whole } = path;
  if (whole === 0) return [make("h2", {}, "No time was recorded")];
  const colon = verdict.indexOf(": ");
  const rest = withPageUnits(verdict.slice(colon < 0 ? 0 : colon + 2)).replace(" below", "");
  const keys = bounds.map(({ bound, time }) => {
    const [tint, words] = boundKeys[bound];
    return { tint, time, title: `${words} ${percentText(time, whole)}` };
  });
  const kernels = keys.findIndex(({ tint }) => tint === "kernel");
  if (collectiveTime > 0) {
    const title = `of which collectives ${percentText(collectiveTime, whole)}`;
    keys[kernels].time -= collectiveTime;
    keys.splice(kernels + 1, 0, { tint: "communication", time: collectiveTime, title });
  }
  const isCommunicating = verdict.startsWith("Kernel") && collectiveTime > keys[kernels].time;
  const headline =
    verdict.slice(0, colon) + suffix + (isCommunicating ? ", mostly in collectives" : "");
  const names = longest.flatMap(({ cause, causeName, name, time }) => {
    const isCollective =
      timeline.events.tints[timeline.events.names.operationNamed(name)] === "communication";
    const tint = cause === "kernel" && isCollective ? "communication" : cause;
    return [
      figureCell(percentText(time, whole)),
      figureCell(timeText(time)),
      make("span", { className: "muted" }, swatch(tint), causeName),
      nameLink(timeline, name, cause === "host"),
    ];
  });
  return [
    make("h2", {}, colon < 0 ? "No verdict" : headline),
    make("p", {}, rest[0].toUpperCase() + rest.slice(1)),
    stackedBar(keys, whole),
    make("p", { id: "bounds" }, ...keys.map(({ tint, title }) => legendKey(swatch(tint), title))),
    ...context,
    make("h3", {}, "Longest on the critical path"),
    make("div", { className: "longest" }, ...names),
  ];
}

/**
 * @param {Timeline} timeline
 * @param {Process} process
 */
function verdictOnRun(timeline, { path, steady, steps, loads, selectedTime }) {
  const slowest = steps && slowestOf(steps.rows);
  const context = [
    steady &&
      make(
        "p",
        {},
        `${withPageUnits(steady.description)} `,
        path.verdict.includes(": ") &&
          `The whole run is ${path.verdict.split(": ")[0].toLowerCase()}. `,
        linkButton("Zoom to the steady state", () => timeline.view.fit(steady, 0.95)),
      ),
    make(
      "p",
      {},
      ...loads.map(
        ({ device, busy }) =>
          `${device} was busy for ${percentText(busy, selectedTime)} of ${timeText(selectedTime)}. `,
      ),
      ...(slowest
        ? [
            `The median of ${counted(steps.count, "step")} takes ${timeText(steps.median)}, and `,
            linkButton(`the slowest ${timeText(slowest.duration)}`, () => {
              timeline.choice.change({ tab: "steps" });
              showStep(timeline, slowest);
            }),
            slowest.mark ? ` (${slowest.mark}).` : ".",
          ]
        : []),
    ),
  ];
  return whereTimeWent(
    timeline,
    steady?.path ?? path,
    steady ? " in the steady state" : "",
    context,
  );
}

/**
 * A process's kernels, the heaviest first.
 * @param {Timeline} timeline
 * @param {Process} process
 */
function kernelTimes({ events }, process) {
  const { groups, totals } = events.model;
  const own = process.totals ?? totals;
  const kernels = own.figures
    .filter(({ group }) => groups[group].kind === "kernel")
    .map(({ group }) => ({ name: groups[group].name, time: figuresIn(own, group)?.total ?? 0 }));
  return { kernels, whole: kernels.reduce((sum, kernel) => sum + kernel.time, 0) };
}

/**
 * Replay makes the run's own times meaningless, so the verdict is on its kernels.
 * @param {Timeline} timeline
 * @param {Process} process
 */
function verdictOnCounters(timeline, process) {
  const { kernels, whole } = kernelTimes(timeline, process);
  const measured = limitsOf(timeline.choice);
  const heaviest = kernels.slice(0, 8).map((kernel) => {
    const limits = measured.find(({ name }) => name === kernel.name);
    return { ...kernel, point: limits?.point, stall: limits && mainStallOf(limits) };
  });
  const [first] = heaviest;
  if (!first) return [make("h2", {}, "No kernel was measured")];
  const lines = heaviest.flatMap(({ name, time, point }) => [
    figureCell(percentText(time, whole)),
    figureCell(timeText(time)),
    make(
      "span",
      { className: "muted" },
      point?.roof ? `${roofShareText(point)} of ${point.roof}` : "",
    ),
    nameLink(timeline, name),
  ]);
  return [
    make(
      "h2",
      {},
      first.point?.roof
        ? `The heaviest kernel reaches ${percentText(first.point.share)} of its ${first.point.roof} roof`
        : `The heaviest kernel takes ${percentText(first.time, whole)} of the kernels' time`,
    ),
    make(
      "p",
      {},
      `It takes ${timeText(first.time)} of the kernels' ${timeText(whole)}. `,
      first.stall?.share
        ? `Its main stall is “${first.stall.name}”, with ${percentText(first.stall.share)} of its issue slots. `
        : null,
      measured.length > 0 &&
        linkButton("All roofs and stalls", () => timeline.choice.change({ tab: "roofs" })),
    ),
    remark(
      "Kernels were replayed one at a time for their counters, so the timeline shows the replay " +
        "and not the program's pace. Record without counters to see what bounds the run.",
    ),
    make("h3", {}, "Heaviest kernels"),
    make("div", { className: "longest" }, ...lines),
  ];
}

/**
 * What a finding's stake is a share of, as in the command's advice.
 * @param {Timeline} timeline
 * @param {Process} process
 * @param {Finding} finding
 * @returns {[string, number]}
 */
function wholeOf(timeline, process, { code, phase }) {
  const { job, cutToScope } = timeline.events.model;
  if (job && (code === "late_rank" || code === "exposed_communication"))
    return ["time from the first collective to the last", job.communicatingTime];
  if (process.replayed) return ["kernels' time", kernelTimes(timeline, process).whole];
  if (!process.steady) return [cutToScope ? "chosen part" : "run", process.selectedTime];
  const { start, end, startUpTime } = process.steady;
  return phase === "steady" ? ["steady state", end - start] : ["start-up", startUpTime];
}

/**
 * @param {Timeline} timeline
 * @param {Process} process
 * @param {Finding} finding
 */
function adviceOn(timeline, process, finding) {
  const { code, title, stake, name, scope, site, evidence, fix } = finding;
  const show =
    code === "late_rank" || code === "exposed_communication"
      ? () => timeline.choice.change({ tab: "ranks" })
      : finderOf(timeline, name, false);
  const [part, whole] = wholeOf(timeline, process, finding);
  const stakes = ` · ${timeText(stake)} at stake, ${percentText(stake, whole)} of the ${part} `;
  return make(
    "div",
    { className: "finding" },
    make(
      "p",
      {},
      make("b", {}, finding.phase === "start_up" ? `In start-up: ${title}` : title),
      stakes,
      show && linkButton("Show", show),
    ),
    remark(withPageUnits(evidence), scope !== "(no scope)" && ` Scope: ${scope}`),
    site && frameLine(site),
    make("p", {}, ...withCode(fix)),
  );
}

/**
 * @param {Timeline} timeline
 * @param {Process} process
 * @returns {Panel}
 */
export function verdictPanel(timeline, process) {
  const { processes, job } = timeline.events.model;
  const advice = process.advice.map((finding) => adviceOn(timeline, process, finding));
  const rest = advice.splice(topFindings);
  const { bounds, time } = process.steady?.path ?? process.path;
  const unknown = bounds.find(({ bound }) => bound === "unknown")?.time ?? 0;
  const none =
    process.loads.length === 0 && !process.replayed
      ? "There is no advice without timed operations."
      : unknown > time / 5
        ? `There is no advice, since the profile does not say where ${percentText(unknown, time)} of the time went.`
        : "No known problem costs much time, as far as this profile shows.";
  const verdict = make(
    "div",
    {},
    job && stragglerSentence(job),
    processes.length > 1 && make("p", { className: "muted clipped" }, `In ${process.title}:`),
    ...(process.replayed ? verdictOnCounters : verdictOnRun)(timeline, process),
  );
  const findings = make(
    "div",
    {},
    make("h3", {}, "Advice"),
    ...(advice.length > 0 ? advice : [make("p", {}, none)]),
    rest.length > 0 &&
      make("details", {}, make("summary", {}, counted(rest.length, "smaller finding")), ...rest),
  );
  return { element: make("div", { id: "verdict", className: "halves" }, verdict, findings) };
}
