// What limits each kernel: its roof, its stalls, and the roofline.

import { figuresIn } from "./choice.js";
import {
  countColumn,
  metricColumn,
  nameColumn,
  shareColumn,
  textColumn,
  timeColumn,
} from "./columns.js";
import { make, shareBar, tinted } from "./dom.js";
import { caption } from "./summary_tables.js";
import { Table } from "./table.js";
import { countText, percentText } from "./units.js";

/** @import { Choice } from "./choice.js" */
/** @import { Process, RooflinePoint, SampledKernel, SlotNode, SlotTree } from "./model.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Timeline } from "./timeline.js" */
/**
 * @typedef {object} KernelLimits
 * @property {string} name
 * @property {RooflinePoint} [point]
 * @property {SlotTree} [slots]
 * @property {SampledKernel} [sampled]
 */

/**
 * A kernel has a row for each of its points on the roofline, and one if it has none.
 * @param {Choice} choice
 * @returns {KernelLimits[]}
 */
export function limitsOf({ explained, events }) {
  const { standings = [], slots = [] } = explained ?? {};
  // Of several trees of one kernel, the first has the most time.
  const trees = new Map([...slots].reverse().map((tree) => [tree.name, tree]));
  const sampled = new Map(events.model.sampled.map((kernel) => [kernel.name, kernel]));
  const placed = new Set(standings.map((point) => point.name));
  const others = [...new Set([...trees.keys(), ...sampled.keys()])].filter(
    (name) => !placed.has(name),
  );
  return [
    ...standings.map((point) => ({ name: point.name, point })),
    ...others.map((name) => ({ name })),
  ].map((row) => ({ ...row, slots: trees.get(row.name), sampled: sampled.get(row.name) }));
}

/** @param {RooflinePoint} point */
export const roofShareText = ({ missing, share }) =>
  (missing.length > 0 ? "≥ " : "") + percentText(share);

/**
 * The largest part of a kernel's issue slots or, without those, of its PC samples.
 * @param {KernelLimits} limits
 */
export function mainStallOf({ slots, sampled }) {
  if (!slots) return sampled ? { name: sampled.stall, share: sampled.stallShare } : null;
  const share = slots.nodes.find((node) => node.path.at(-1) === slots.dominant)?.share;
  const name = slots.dominant === "retiring" ? "executing" : slots.stall.replaceAll("_", " ");
  return { name, share };
}

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function limitsPanel(timeline) {
  const { choice, events } = timeline;
  const { names, model } = events;
  const totals = choice.explained?.totals ?? model.totals;
  const rows = limitsOf(choice).map((limits) => {
    const group = names.operationNamed(limits.name);
    const { total, calls } = figuresIn(totals, group) ?? {};
    return {
      ...limits,
      group,
      calls,
      time: total ?? limits.point?.time,
      stall: mainStallOf(limits),
    };
  });
  rows.sort((a, b) => (b.time ?? -1) - (a.time ?? -1));
  const hasPoints = rows.some((row) => row.point);
  const roofColumns = [
    textColumn("Roof", 66, (row) => rows[row].point?.roof, {
      hint: "The limit that it is nearest",
    }),
    shareColumn("Of its roof", (row) => rows[row].point?.share, {
      show(row) {
        const { point } = rows[row];
        return point?.roof ? shareBar(point.share ?? 0, roofShareText(point)) : "-";
      },
    }),
  ];
  const rateColumns = [
    metricColumn("FLOP/s", (row) => rows[row].point?.flopRate),
    metricColumn("DRAM B/s", (row) => rows[row].point?.byteRate),
    metricColumn("FLOP/B", (row) => rows[row].point?.intensity),
    countColumn("Launches", (row) => rows[row].point?.calls, {
      hint: "The launches that its rates are from, of all",
      show(row) {
        const { point, calls } = rows[row];
        const all = calls && point && calls > point.calls ? ` of ${countText(calls)}` : "";
        return countText(point?.calls) + all;
      },
    }),
    textColumn("Source", 84, (row) => {
      const { point } = rows[row];
      return point && (point.declared ? "declared" : "measured");
    }),
    textColumn("Missing", 200, (row) => rows[row].point?.missing.join(", ")),
  ];
  const table = new Table({
    id: "roofs-and-stalls",
    columns: [
      {
        ...nameColumn(
          names,
          (row) => rows[row].name,
          (row) => events.tints[rows[row].group],
        ),
        width: 330,
      },
      timeColumn("Time", (row) => rows[row].time, { hint: "Of all its launches" }),
      ...(hasPoints ? roofColumns : []),
      textColumn("Main stall", 150, (row) => rows[row].stall?.name),
      shareColumn("Stall share", (row) => rows[row].stall?.share, {
        hint: "Of its issue slots or, without counters, of its PC samples",
      }),
      ...(hasPoints ? rateColumns : []),
    ],
    rows: () => [...rows.keys()],
    onChoose: (row) => timeline.toggleGroup(rows[row].group),
    tools: [
      caption(model.processes.length > 1 && `of ${choice.explained?.label}`),
      caption(
        rows.some((row) => row.point?.missing.length) &&
          "≥ a resource without figures may be nearer its roof",
      ),
      caption(!hasPoints && "--metrics roofline adds the roofs"),
      caption(!rows.some((row) => row.stall) && "--metrics top_down adds the stalls"),
    ],
  });
  return {
    element: table.list(choice.now.query).element,
    update() {
      table.search(choice.now.query);
      table.mark(rows.findIndex(({ group }) => group >= 0 && group === choice.shownGroup));
    },
  };
}

/**
 * @param {Timeline} timeline
 * @param {NonNullable<Process["roofline"]>} svg
 * @returns {Panel}
 */
export function rooflinePanel(timeline, svg) {
  const { choice, events } = timeline;
  const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  /** @param {Element} point */
  const groupOf = (point) => events.names.operationNamed(point.getAttribute("data-kernel") ?? "");
  picture.addEventListener("click", ({ target }) => {
    const point = target instanceof Element && target.closest(".point");
    if (point) timeline.toggleGroup(groupOf(point));
  });
  const points = [...picture.querySelectorAll(".point")];
  return {
    element: make("div", { id: "roofline" }, picture),
    update() {
      const chosen = points.filter(
        (one) => groupOf(one) >= 0 && groupOf(one) === choice.shownGroup,
      );
      for (const point of points)
        point.classList.toggle("dimmed", chosen.length > 0 && !chosen.includes(point));
    },
  };
}

/**
 * The children of `path` side by side, each as wide as its share and above its own children.
 * @param {SlotTree} tree
 * @param {string[]} path
 * @returns {HTMLElement}
 */
export function slotBranches(tree, path = []) {
  /** @param {SlotNode} node */
  const isChild = (node) =>
    node.path.length === path.length + 1 && path.every((name, depth) => node.path[depth] === name);
  const tints = ["host", "copy", "queue_gap", "kernel", "api_call"];
  const tops = tree.nodes.filter((node) => node.path.length === 1).map((node) => node.path[0]);
  const children = tree.nodes.filter((node) => isChild(node) && node.share > 0);
  const whole = children.reduce((sum, node) => sum + node.share, 0);
  const branches = children.map((node) => {
    const name = node.path[path.length];
    const text = `${name.replaceAll("_", " ")} ${percentText(node.share)}`;
    const className = `node clipped ${name === tree.dominant ? "dominant" : ""}`;
    const box = tinted(
      make("div", { className, title: text }, text),
      tints[tops.indexOf(node.path[0]) % tints.length],
    );
    const branch = make("div", {}, box, slotBranches(tree, node.path));
    branch.style.width = `${(100 * node.share) / whole}%`;
    return branch;
  });
  return make("div", { className: "branches" }, ...branches);
}
