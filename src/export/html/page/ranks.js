// The processes of a job side by side.

import { figuresIn } from "./choice.js";
import {
  bytesColumn,
  countColumn,
  metricColumn,
  nameColumn,
  textColumn,
  timeColumn,
} from "./columns.js";
import { fill, legendKey, make, stackedBar, swatch } from "./dom.js";
import { sourceLink } from "./outside.js";
import { caption } from "./summary_tables.js";
import { Table } from "./table.js";
import { timeText, withPageUnits } from "./units.js";

/** @import { Collective, Communication, Job, Process, Totals } from "./model.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Column } from "./table.js" */
/** @import { Timeline } from "./timeline.js" */

const mostRankColumns = 8;

/** @param {Job} job */
export function stragglerSentence({ verdict, site }) {
  const end = verdict.search(/(?<=\.) |$/);
  const rest = withPageUnits(verdict.slice(end));
  const at = site ? rest.lastIndexOf(site.place) : -1;
  return make(
    "p",
    { className: "straggler" },
    make("b", {}, verdict.slice(0, end)),
    ...(site && at >= 0
      ? [rest.slice(0, at), sourceLink(site), rest.slice(at + site.place.length)]
      : [rest]),
  );
}

/**
 * @param {Process[]} processes
 * @returns {Column[]}
 */
function communicationColumns(processes) {
  /** @param {keyof Communication} field */
  const figure = (field) => (/** @type {number} */ row) => processes[row].communication?.[field];
  /** @param {number} row */
  const parts = (row) => {
    const wait = figure("wait")(row) ?? 0;
    return [
      { tint: "kernel", time: figure("compute")(row) ?? 0, title: "compute" },
      { tint: "communication", time: (figure("total")(row) ?? 0) - wait, title: "transfer" },
      { tint: "waiting", time: wait, title: "waiting" },
    ].map((part) => ({ ...part, title: `${part.title}: ${timeText(part.time)}` }));
  };
  const longest = Math.max(
    ...processes.map((_, row) => parts(row).reduce((sum, part) => sum + part.time, 0)),
  );
  return [
    {
      title: "Kernels' time",
      width: 130,
      style: "wide",
      show: (row) => stackedBar(parts(row), longest),
    },
    timeColumn("Compute", figure("compute"), { hint: "While other kernels than collectives ran" }),
    timeColumn("Communication", figure("total")),
    timeColumn("Exposed", figure("exposed"), { hint: "Communication while no other kernel ran" }),
    timeColumn("Waiting", figure("wait"), { hint: "Inside collectives, for later ranks" }),
    timeColumn("Waited for", figure("waitedFor"), { hint: "The most that one rank waited for it" }),
    timeColumn("On path", figure("onPath"), { hint: "Its own work on the job's critical path" }),
  ];
}

/** @param {Timeline} timeline */
function rankTable({ choice, events }) {
  const { processes, job } = events.model;
  /** @param {number} row */
  const label = (row) => processes[row].label + (row === job?.straggler ? ", the straggler" : "");
  const columns = [
    textColumn("Process", 170, label, job ? {} : { style: "wide" }),
    ...(job
      ? communicationColumns(processes)
      : [
          timeColumn("Recorded", (row) => processes[row].selectedTime),
          timeColumn("Busiest device", (row) =>
            Math.max(0, ...processes[row].loads.map((load) => load.busy)),
          ),
          textColumn("Verdict", 120, (row) => {
            const { verdict } = processes[row].steady?.path ?? processes[row].path;
            return verdict.includes(": ") ? verdict.split(": ")[0] : null;
          }),
        ]),
    timeColumn("Median step", (row) => processes[row].steps?.median),
  ];
  const keys = Object.entries({ kernel: "compute", communication: "transfer", waiting: "waiting" });
  const table = new Table({
    id: "ranks",
    columns,
    rows: () => [...processes.keys()],
    onChoose: (row) =>
      choice.change({ process: row === choice.now.process || processes.length < 2 ? -1 : row }),
    tools: job ? keys.map(([tint, text]) => legendKey(swatch(tint), text)) : [],
  });
  return table.list();
}

/** @param {Collective[]} rows */
function collectiveTable(rows) {
  /** @param {Exclude<keyof Collective, "name">} field */
  const figure = (field) => (/** @type {number} */ row) => rows[row][field];
  const columns = [
    textColumn("Collective", 150, (row) => rows[row].name, { style: "wide" }),
    countColumn("Calls", figure("calls")),
    countColumn("Ranks", figure("ranks")),
    bytesColumn("Size", figure("bytes")),
    timeColumn("Time", figure("total")),
    timeColumn("Waiting", figure("wait"), { hint: "Before the last rank came" }),
    timeColumn("Transfer", figure("transfer"), { hint: "After the last rank came" }),
    metricColumn("Algorithm B/s", figure("algorithmRate"), { hint: "As in nccl-tests" }),
    metricColumn("Bus B/s", figure("busRate"), { hint: "As in nccl-tests" }),
  ];
  const tools = [caption("times are summed over the ranks")];
  return new Table({ id: "collectives", columns, rows: () => [...rows.keys()], tools }).list();
}

/**
 * Each name's time in each process, with the largest difference first.
 * @param {Timeline} timeline
 * @param {Totals[]} totals
 */
function comparisonTable(timeline, totals) {
  const { events } = timeline;
  const { groups, processes } = events.model;
  const kinds = /** @type {const} */ ([
    ["Scopes, by host time", "scope", "total"],
    ["Scopes, by device time", "scope", "gpu"],
    ["Device work", "operation", "total"],
    ["API calls", "call", "total"],
  ]);
  const kind = make(
    "select",
    { ariaLabel: "What to compare" },
    ...kinds.map(([text]) => make("option", {}, text)),
  );
  kind.selectedIndex = groups.some((group) => group.type === "scope" && group.name !== "(no scope)")
    ? 0
    : 2;
  /** @param {number} row */
  const times = (row) =>
    totals.map((own) => figuresIn(own, row)?.[kinds[kind.selectedIndex][2]] ?? 0);
  /** @param {number} row */
  const most = (row) => Math.max(...times(row));
  /** @param {number} row */
  const least = (row) => Math.min(...times(row));
  const eachProcess =
    processes.length <= mostRankColumns
      ? processes.map(({ label }, index) =>
          timeColumn(label, (row) => times(row)[index], { width: label.length > 10 ? 150 : 86 }),
        )
      : [
          timeColumn("Least", least),
          timeColumn("Median", (row) => times(row).sort((a, b) => a - b)[totals.length >> 1]),
          timeColumn("Most", most),
        ];
  const table = new Table({
    id: "side-by-side",
    columns: [
      nameColumn(
        events.names,
        (row) => events.names.pathOf(row),
        (row) => events.tints[row],
      ),
      ...eachProcess,
      timeColumn("Difference", (row) => most(row) - least(row), {
        hint: "The most less the least",
      }),
      textColumn("Most in", 110, (row) =>
        most(row) > least(row) ? processes[times(row).indexOf(most(row))].label : null,
      ),
    ],
    rows: () =>
      [...groups.keys()]
        .filter((row) => groups[row].type === kinds[kind.selectedIndex][1] && most(row) > 0)
        .map((row) => [row, most(row) - least(row)])
        .sort((a, b) => b[1] - a[1])
        .map(([row]) => row),
    onChoose: (row) => timeline.toggleGroup(row),
    tools: [kind],
  });
  kind.onchange = () => table.list();
  return table.list();
}

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function rankPanel(timeline) {
  const { choice, events } = timeline;
  const { processes, job } = events.model;
  const totals = processes.flatMap((process) => process.totals ?? []);
  const ranks = rankTable(timeline);
  const comparison = totals.length > 1 ? comparisonTable(timeline, totals) : null;
  const element = fill(make("div", { id: "ranks", className: "stacked" }), [
    job && stragglerSentence(job),
    ranks.element,
    ...(comparison ? [make("h3", {}, "Side by side"), comparison.element] : []),
    ...(job ? [make("h3", {}, "Collectives"), collectiveTable(job.collectives).element] : []),
  ]);
  return {
    element,
    update() {
      ranks.mark(choice.now.process);
      comparison?.search(choice.now.query);
      comparison?.mark(choice.now.group);
    },
  };
}
