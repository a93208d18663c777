// The program's steps, as a chart and a table that lead to the timeline.

import { countColumn, textColumn, timeColumn } from "./columns.js";
import { legendKey, linkButton, make, swatch } from "./dom.js";
import { FocusGroup, movesAlong } from "./focus.js";
import { Table } from "./table.js";
import { counted, countText, timeText } from "./units.js";

/** @import { Step, Steps } from "./model.js" */
/** @import { Names } from "./names.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Timeline } from "./timeline.js" */

const mostStepBars = 150;

/** @param {Step[]} steps */
export const slowestOf = (steps) =>
  steps.reduce((slowest, step) => (step.duration > slowest.duration ? step : slowest));

/**
 * Zooms to a step, and selects its time.
 * @param {Timeline} timeline
 * @param {Step} step
 */
export function showStep({ view, choice }, { start, end }) {
  view.fit({ start, end }, 0.9);
  choice.change({ range: { start, end }, event: -1 });
}

/**
 * Where there are many steps, each bar is the slowest of some neighbours, so none can hide.
 * @param {Steps} steps
 * @param {(step: Step) => void} onChoose
 */
function stepChart({ rows, median, stride }, onChoose) {
  const each = Math.ceil(rows.length / mostStepBars);
  const slowest = slowestOf(rows);
  // A first step that compiles would flatten all the others.
  const top = Math.min(slowest.duration, 4 * (median || slowest.duration)) || 1;
  /** @type {Map<Step, HTMLElement>} */
  const bars = new Map();
  for (let first = 0; first < rows.length; first += each) {
    const step = slowestOf(rows.slice(first, first + each));
    const note = [step === slowest && "the slowest", step.mark].filter(Boolean).join(", ");
    const title = `Step ${step.index}: ${timeText(step.duration)}${note && `, ${note}`}`;
    const busy = make("span", { className: "step-busy" });
    busy.style.height = `${Math.min(100, (100 * step.busy) / Math.min(step.duration, top))}%`;
    const whole = make("span", { className: "step-whole" }, busy);
    whole.style.height = `${Math.min(100, (100 * step.duration) / top)}%`;
    whole.classList.toggle("slow", note !== "");
    whole.classList.toggle("over", step.duration > top);
    const onclick = () => onChoose(step);
    bars.set(step, make("button", { type: "button", title, ariaLabel: title, onclick }, whole));
  }
  const line = make("span", { className: "median", hidden: median === null });
  line.style.bottom = `${Math.min(100, (100 * (median ?? 0)) / top)}%`;
  const plot = make("div", { className: "step-plot" }, ...bars.values(), line);
  const focus = new FocusGroup(plot, "button", movesAlong("ArrowLeft", "ArrowRight"));
  focus.reset();
  focus.setStop(bars.get(slowest));
  const scale = [timeText(top), "0"].map((text) => make("span", {}, text));
  const legend = make(
    "span",
    {},
    legendKey(swatch("kernel"), "GPU busy"),
    legendKey(swatch("api_call"), "GPU idle"),
    legendKey(swatch("wait"), "idle in a slow step"),
    legendKey(`- - median, ${timeText(median)}`),
    each * stride > 1 && `a bar is the slowest of ${countText(each * stride)}`,
  );
  const element = make(
    "div",
    { className: "step-chart" },
    make("div", { className: "step-scale footnote" }, ...scale),
    plot,
    make(
      "div",
      { className: "footnote" },
      make("span", {}, `step ${countText(rows[0].index)}`),
      legend,
      make("span", {}, countText(rows[rows.length - 1].index)),
    ),
  );
  return { element, bars };
}

/**
 * @param {Steps} steps
 * @param {Names} names
 */
const stepDifferences = ({ differences }, names) =>
  [...new Set(differences.map(({ step }) => step))].flatMap((step) => [
    make("h3", {}, `What step ${step} spent more time on than the median step`),
    make(
      "div",
      { className: "longest" },
      ...differences
        .filter((one) => one.step === step)
        .flatMap(({ cause, causeName, name, where, time, usual }) => [
          make("span", { className: "figure" }, `+${timeText(time - usual)}`),
          make("span", { className: "figure muted" }, `usually ${timeText(usual)}`),
          make("span", { className: "muted" }, swatch(cause), causeName),
          names.element(names.short(name) + where),
        ]),
    ),
  ]);

/**
 * @param {Timeline} timeline
 * @param {Steps} steps
 * @returns {Panel}
 */
export function stepPanel(timeline, steps) {
  const { choice, events } = timeline;
  const { rows, count, scope, scopeEndsStep, median, warmUp, outliers, stride } = steps;
  /** @param {Step} step */
  const linkTo = (step) =>
    linkButton(`step ${step.index}, at ${timeText(step.duration)}`, () => showStep(timeline, step));
  const slowest = slowestOf(rows);
  const unusual = rows.filter((step) => step.mark === "outlier");
  const lead = make(
    "p",
    {},
    events.model.processes.length > 1 && `In ${choice.explained?.label}: `,
    `${counted(count, "step")}${scopeEndsStep ? ", each ending with" : " of"} the scope ${scope}. `,
    `The median takes ${timeText(median)}. The slowest `,
    rows.length * stride < count && "in this export ",
    "is ",
    linkTo(slowest),
    `. ${warmUp > 0 ? `${counted(warmUp, "step is", "steps are")} warm-up` : "There is no warm-up"}, and `,
    outliers > 0 ? counted(outliers, "is an outlier", "are outliers") : "no step is an outlier",
    ...(unusual.length > 0 && slowest.mark !== "outlier"
      ? [". The slowest outlier is ", linkTo(slowestOf(unusual))]
      : []),
    ".",
    stride > 1 && ` The table has the slowest of every ${countText(stride)} steps.`,
  );
  const chart = stepChart(steps, (step) => showStep(timeline, step));
  const table = new Table({
    id: "steps",
    columns: [
      countColumn("Step", (row) => rows[row].index, { width: 60, rises: true }),
      timeColumn("Duration", (row) => rows[row].duration, { hint: "Until its device work ends" }),
      timeColumn("Host", (row) => rows[row].host),
      timeColumn("GPU busy", (row) => rows[row].busy),
      countColumn("Kernels", (row) => rows[row].kernels),
      textColumn("Note", 80, (row) => `${rows[row].mark} ${rows[row].detail}`.trim(), {
        style: "wide",
      }),
    ],
    rows: () => [...rows.keys()],
    onChoose: (row) => showStep(timeline, rows[row]),
    noun: "step",
  });
  const left = make("div", {}, lead, chart.element, ...stepDifferences(steps, events.names));
  return {
    element: make("div", { id: "steps", className: "halves" }, left, table.list().element),
    update() {
      const { range } = choice.now;
      const chosen = rows.findIndex(
        ({ start, end }) => start === range?.start && end === range.end,
      );
      table.mark(chosen);
      for (const [step, bar] of chart.bars) bar.ariaCurrent = step === rows[chosen] ? "true" : null;
    },
  };
}
