// Where in each kernel's source the PC samples fell, and what its warps waited for there.

import { countColumn, nameColumn, shareColumn, textColumn } from "./columns.js";
import { make } from "./dom.js";
import { sourceLink } from "./outside.js";
import { caption } from "./summary_tables.js";
import { Table } from "./table.js";
import { counted } from "./units.js";

/** @import { Panel } from "./panels.js" */
/** @import { Timeline } from "./timeline.js" */

/** The command's report leaves out the same lines. */
const leastLineShare = 0.01;

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function sourcePanel(timeline) {
  const { choice, events } = timeline;
  const { sampled, stalls, changedFiles, groups, processes } = events.model;
  const rows = sampled.flatMap((kernel) =>
    kernel.lines.map((line, rank) => ({ ...line, kernel: kernel.name, isFirst: rank === 0 })),
  );
  const all = make("input", { type: "checkbox", onchange: () => table.list() });
  const leftOut = sampled.reduce((sum, kernel) => sum + kernel.linesLeftOut, 0);
  const hasText = rows.some((row) => row.text);
  const lacks =
    changedFiles.length > 0
      ? `changed since the run: ${changedFiles.join(", ")}`
      : rows.some((row) => row.path)
        ? !hasText && "the text is shown if the export can read the files"
        : "compile with -lineinfo to get lines";
  /** @type {Table} */
  const table = new Table({
    id: "source-lines",
    columns: [
      {
        ...nameColumn(events.names, (row) => rows[row].kernel),
        title: "Kernel",
        style: "text",
        width: 220,
      },
      textColumn(
        "Line",
        180,
        (row) => (rows[row].path ? `${rows[row].path}:${rows[row].line}` : rows[row].place),
        { show: (row) => sourceLink(rows[row]) },
      ),
      shareColumn("Share", (row) => rows[row].share, { hint: "Of its kernel's samples" }),
      countColumn("Samples", (row) => rows[row].samples),
      textColumn("Main stall", 150, (row) => rows[row].stall, {
        show: (row) => make("span", { title: stalls[rows[row].stall] }, rows[row].stall),
      }),
      shareColumn("Stall share", (row) => rows[row].stallShare, { hint: "Of the line's samples" }),
      hasText
        ? textColumn("Source", 240, (row) => rows[row].text, {
            style: "wide",
            show: (row) => make("samp", {}, rows[row].text),
          })
        : textColumn("Meaning", 240, (row) => stalls[rows[row].stall], { style: "wide" }),
    ],
    rows: () =>
      [...rows.keys()].filter(
        (row) => all.checked || rows[row].isFirst || rows[row].share >= leastLineShare,
      ),
    onChoose(row) {
      chosenRow = row;
      const group = events.names.operationNamed(rows[row].kernel);
      if (group !== choice.now.group) timeline.toggleGroup(group);
      table.mark(row);
    },
    tools: [
      make("label", {}, all, " Also those under 1%"),
      caption(processes.length > 1 && "over all processes"),
      caption(lacks),
      caption(leftOut > 0 && `without the ${counted(leftOut, "least sampled line")}`),
    ],
  });
  let chosenRow = -1;
  return {
    element: table.list(choice.now.query).element,
    update() {
      const name = groups[choice.shownGroup]?.name;
      if (rows[chosenRow]?.kernel !== name)
        chosenRow = rows.findIndex((row) => row.kernel === name);
      table.search(choice.now.query);
      table.mark(chosenRow);
    },
  };
}
