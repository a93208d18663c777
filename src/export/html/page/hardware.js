// The roofline and the top-down trees.

import { byId, fill, make, remark, tinted, withCode } from "./dom.js";
import { ranksOf, Table, textColumn } from "./table.js";
import { metricText, percentText, timeText } from "./units.js";

/** @import { Process, SlotNode, SlotTree, RooflinePoint } from "./model.js" */
/** @import { Column } from "./table.js" */
/** @import { Finder } from "./verdict.js" */

/** @param {string} text */
const howToCollect = (text) => remark(...withCode(text));

/**
 * @param {RooflinePoint[]} standings
 * @param {Finder} finder
 */
function rooflineTable(standings, finder) {
  /**
   * @param {string} title
   * @param {"time" | "flopRate" | "byteRate" | "intensity" | "share"} field
   * @param {(value: number | null, of: RooflinePoint) => string} text
   * @returns {Column}
   */
  const figure = (title, field, text) => ({
    title,
    key: (row) => standings[row][field],
    show: (row) => text(standings[row][field], standings[row]),
  });
  const ranks = ranksOf(standings.map((one) => one.name));
  /** @type {Column[]} */
  const columns = [
    { title: "Name", style: "wide", key: (row) => ranks[row], show: (row) => standings[row].name },
    figure("Time", "time", (time, of) => timeText(time) + (of.replayed ? " replayed" : "")),
    figure("FLOP/s", "flopRate", (rate) => metricText(rate)),
    figure("DRAM B/s", "byteRate", (rate) => metricText(rate)),
    figure("FLOP/B", "intensity", (ratio) => metricText(ratio)),
    figure("Of its roof", "share", (share, of) =>
      of.roof ? `${of.missing.length > 0 ? "≥ " : ""}${percentText(share)} of ${of.roof}` : "-",
    ),
    textColumn("Source", (row) => (standings[row].declared ? "declared" : "measured")),
  ];
  if (standings.some((one) => one.missing.length > 0))
    columns.push(textColumn("Missing", (row) => standings[row].missing.join(", ")));
  const table = new Table(columns, (row) => finder(standings[row].name)?.());
  table.setRows([...standings.keys()]);
  return table.element;
}

/**
 * @param {Process} process
 * @param {Finder} finder
 */
export function showRoofline({ roofline, standings }, finder) {
  const picture = roofline
    ? new DOMParser().parseFromString(roofline, "image/svg+xml").documentElement
    : null;
  picture?.addEventListener("click", ({ target }) => {
    const name = target instanceof Element && target.closest(".point")?.getAttribute("data-kernel");
    if (name) finder(name)?.();
  });
  fill(byId("roofline", HTMLElement), [
    make("h2", {}, "Roofline"),
    !picture &&
      howToCollect(
        "No kernel has known FLOPs, bytes and times. Put `GPUPROF_WORK(flops, bytes)` in the scope of a kernel or, on NVIDIA, run `gpuprof run --metrics roofline`. Run `gpuprof peaks` once to measure the roofs.",
      ),
    standings.length > 0 &&
      make("div", { className: "beside" }, picture, rooflineTable(standings, finder)),
  ]);
}

/**
 * The children of `path` side by side, each as wide as its share and above its own children.
 * @param {SlotTree} tree
 * @param {string[]} path
 * @returns {HTMLElement}
 */
function branchesOf(tree, path) {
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
    const branch = make("div", {}, box, branchesOf(tree, node.path));
    branch.style.width = `${(100 * node.share) / whole}%`;
    return branch;
  });
  return make("div", { className: "branches" }, ...branches);
}

/** @param {Process} process */
export function showTopDown({ slots }) {
  const trees = slots.map((tree, index) => {
    const title = make(
      "summary",
      { className: "clipped", title: tree.name },
      `${timeText(tree.time)} · `,
      make("b", {}, tree.name),
    );
    const holder = make("details", { className: "tree", open: index < 3 }, title);
    const draw = () => {
      const sentence = `Most is ${tree.dominant.replaceAll("_", " ")}. ${tree.explanation}`;
      if (holder.children.length === 1)
        holder.append(branchesOf(tree, []), make("p", {}, sentence));
    };
    holder.ontoggle = draw;
    if (holder.open) draw();
    return holder;
  });
  fill(byId("top-down", HTMLElement), [
    make("h2", {}, "Top-down"),
    trees.length > 0
      ? remark("Where each kernel's issue slots went. Each level divides the one above it.")
      : howToCollect(
          "No kernel has the counters for this. On NVIDIA, run `gpuprof run --metrics top_down`, or set `Options::counters`.",
        ),
    ...trees,
  ]);
}
