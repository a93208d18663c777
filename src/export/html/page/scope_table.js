// The tree of scopes.

import { figuresIn } from "./choice.js";
import { countColumn, timeColumn } from "./columns.js";
import { make } from "./dom.js";
import { caption, groupsOfType, histogramColumn, ownerCaption } from "./summary_tables.js";
import { Table } from "./table.js";

/** @import { Panel } from "./panels.js" */
/** @import { Timeline } from "./timeline.js" */

const mostScopesAtFirst = 40;

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function scopePanel(timeline) {
  const { choice, events } = timeline;
  const { names } = events;
  const { groups } = events.model;
  const { totals } = choice;
  const rows = groupsOfType(choice, "scope");
  /** @param {number} row */
  const parentOf = (row) => groups[row].parent ?? -1;
  const parents = new Set(rows.map(parentOf));
  parents.delete(-1);
  /** @type {number[]} */
  const depths = [];
  for (const row of rows) depths[row] = (depths[parentOf(row)] ?? -1) + 1;

  // At first, as many whole levels are open as make a short list.
  const byDepth = rows.map((row) => depths[row]).sort((a, b) => a - b);
  const firstHidden = byDepth[mostScopesAtFirst] ?? Infinity;
  let open = new Set([...parents].filter((row) => depths[row] + 1 < firstHidden));
  const unfoldedRows = () => {
    const shown = new Set();
    for (const row of rows) {
      const parent = parentOf(row);
      if (parent < 0 || (open.has(parent) && shown.has(parent))) shown.add(row);
    }
    return [...shown];
  };
  /** @param {number} row */
  const toggle = (row) => {
    if (!open.delete(row)) open.add(row);
    table.listAround(row);
  };

  /** @param {number} row */
  const nameOf = (row) => {
    if (table.isFlat) return names.element(names.pathOf(row));
    const fold = make("span", { className: "fold" });
    if (parents.has(row)) {
      fold.role = "button";
      fold.ariaLabel = "Fold or unfold";
      fold.ariaExpanded = String(open.has(row));
      fold.onclick = (click) => {
        click.stopPropagation();
        toggle(row);
      };
    }
    const name = names.element(groups[row].name);
    name.prepend(fold);
    name.style.paddingLeft = `${14 * Math.min(depths[row], 16)}px`;
    return name;
  };
  /** @type {(text: string, opened: Iterable<number>) => HTMLElement} */
  const foldButton = (text, opened) => {
    const onclick = () => {
      open = new Set(opened);
      table.list();
    };
    return make("button", { type: "button", disabled: parents.size === 0, onclick }, text);
  };
  /** @param {"calls" | "total" | "gpu" | "busy" | "span" | "kernels" | "copies"} field */
  const figure = (field) => (/** @type {number} */ row) => figuresIn(totals, row)?.[field];

  /** @type {Table} */
  const table = new Table({
    id: "scopes",
    columns: [
      { title: "Name", width: 330, style: "wide", value: (row) => names.pathOf(row), show: nameOf },
      countColumn("Calls", figure("calls")),
      timeColumn("Host", figure("total"), { hint: "The time inside the scope" }),
      timeColumn("GPU", figure("gpu"), { hint: "The sum of what it and those below it launched" }),
      timeColumn("Busy", figure("busy"), { hint: "The union of those operations" }),
      timeColumn("Span", figure("span"), { hint: "From their first to their last, in each call" }),
      countColumn("Kernels", figure("kernels")),
      countColumn("Copies", figure("copies")),
      histogramColumn(choice),
    ],
    rows: (isFlat) => (isFlat ? rows : unfoldedRows()),
    onChoose: (row) => timeline.toggleGroup(row),
    onKey(row, key) {
      const folds = key === (open.has(row) ? "ArrowLeft" : "ArrowRight");
      if (!folds || table.isFlat || !parents.has(row)) return false;
      toggle(row);
      return true;
    },
    tools: [
      foldButton("Unfold all", parents),
      foldButton("Fold all", []),
      ownerCaption(choice),
      caption(
        choice.processes.some((one) => one.replayed) && "without the replayed kernels' times",
      ),
    ],
  });
  let marked = -1;
  return {
    element: table.list(choice.now.query).element,
    update() {
      table.search(choice.now.query);
      if (marked === choice.shownGroup) return;
      marked = choice.shownGroup;
      const folded = names
        .scopesOf(marked)
        .slice(0, -1)
        .filter((scope) => !open.has(scope));
      for (const scope of folded) open.add(scope);
      if (folded.length > 0 && !table.isFlat) table.list();
      table.mark(marked);
    },
  };
}
