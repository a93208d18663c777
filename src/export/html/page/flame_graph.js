// Device time by scope or by call stack, with the outermost frame at the top.

import { fill, make, tinted } from "./dom.js";
import { FocusGroup } from "./focus.js";
import { sourceLink } from "./outside.js";
import { caption } from "./summary_tables.js";
import { counted, percentText, timeText } from "./units.js";

/** @import { Choice } from "./choice.js" */
/** @import { StackFrame } from "./model.js" */
/** @import { Panel } from "./panels.js" */
/** @import { Timeline } from "./timeline.js" */
/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {string} tint
 * @property {StackFrame} [frame]
 * @property {number} [operation] The group of a kernel or copy, which is a leaf.
 * @property {FlameNode} [parent]
 * @property {number} time
 * @property {number} count
 * @property {Map<string, FlameNode>} children
 */

const flameRowHeight = 21;
const narrowestFlameShare = 0.002;
const deepestFlame = 500;

/**
 * @param {Choice} choice
 * @param {string} by "scopes", "own" or "all". Work without such frames is under its scopes.
 */
function flameTree({ events, processes }, by) {
  const { groups, frames } = events.model;
  /** @type {FlameNode} */
  const root = { name: "All device time", tint: "band", time: 0, count: 0, children: new Map() };
  for (const [scope, stack, operation, time, count] of processes.flatMap((one) => one.launches)) {
    let node = root;
    /** @type {(key: string, made: Pick<FlameNode, "name" | "tint" | "frame" | "operation">) => void} */
    const enter = (key, made) => {
      const child = node.children.get(key) ?? {
        ...made,
        parent: node,
        time: 0,
        count: 0,
        children: new Map(),
      };
      node.children.set(key, child);
      node = child;
      node.time += time;
      node.count += count;
    };
    root.time += time;
    root.count += count;
    const shown = (by === "scopes" ? [] : events.framesOf(stack)).filter(
      (index) => by === "all" || !frames[index].library,
    );
    for (const index of shown) {
      const frame = frames[index];
      const tint = frame.library ? "api_call" : "host";
      enter(`frame ${index}`, { name: frame.function, tint, frame });
    }
    for (const group of shown.length > 0 ? [] : events.names.scopesOf(scope))
      enter(`group ${group}`, { name: groups[group].name, tint: events.tints[group] });
    const leaf = { name: groups[operation].name, tint: events.tints[operation], operation };
    enter(`group ${operation}`, leaf);
  }
  return root;
}

/**
 * The nodes that are wide enough to see while `zoomed` fills the width, parents first.
 * @param {FlameNode} zoomed
 */
function placeFlames(zoomed) {
  /** @type {{node: FlameNode, left: number, width: number, depth: number}[]} */
  const placed = [];
  /** @type {FlameNode | undefined} */
  let outer = zoomed;
  for (; outer; outer = outer.parent) placed.unshift({ node: outer, left: 0, width: 1, depth: 0 });
  placed.forEach((one, depth) => (one.depth = depth));
  for (let at = placed.length - 1; at < placed.length && placed[at].depth < deepestFlame; at++) {
    let { left } = placed[at];
    for (const node of [...placed[at].node.children.values()].sort((a, b) => b.time - a.time)) {
      const width = node.time / zoomed.time;
      if (!(width >= narrowestFlameShare)) break;
      placed.push({ node, left, width, depth: placed[at].depth + 1 });
      left += width;
    }
  }
  return placed;
}

/**
 * @param {Timeline} timeline
 * @returns {Panel}
 */
export function flamePanel(timeline) {
  const { choice, events } = timeline;
  const { frames, processes } = events.model;
  const modes = [
    ...(frames.some((frame) => !frame.library) ? [["own", "By your own code"]] : []),
    ...(frames.length > 0 ? [["all", "By whole stacks"]] : []),
    ["scopes", "By scope"],
  ];
  const by = make(
    "select",
    { ariaLabel: "Frames", hidden: modes.length === 1 },
    ...modes.map(([value, text]) => make("option", { value }, text)),
  );
  const status = make("output", { className: "clipped spacer" });
  const graph = make("div", { className: "flames", role: "tree", ariaLabel: "Flame graph" });
  let root = flameTree(choice, by.value);
  let placed = placeFlames(root);
  const focus = new FocusGroup(graph, ".flame", (key, at) => {
    const { node, depth } = placed[at];
    if (key === "ArrowUp") return placed.findIndex((one) => one.node === node.parent);
    if (key === "ArrowDown") return placed.findIndex((one) => one.node.parent === node);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1 }[key];
    return to === undefined || placed[to]?.depth === depth ? to : -1;
  });

  /** @param {FlameNode} node */
  const describe = ({ name, frame, time, count }) =>
    `${timeText(time)}, ${percentText(time, root.time)} of all, in ${counted(count, "operation")}: ` +
    `${frame ? `${frame.place} ` : ""}${events.names.short(name)}`;
  /** @param {FlameNode} node */
  const activate = (node) => {
    if (node.operation !== undefined) return timeline.toggleGroup(node.operation);
    draw(node);
    focus.items()[placed.findIndex((one) => one.node === node)].focus();
  };
  const update = () => {
    const query = choice.now.query.toLowerCase();
    focus.items().forEach((box, index) => {
      const { name, frame, operation } = placed[index].node;
      const text = `${events.names.searchText(name)}\n${frame?.place.toLowerCase() ?? ""}`;
      box.classList.toggle("dimmed", !text.includes(query));
      box.ariaCurrent = operation === choice.shownGroup ? "true" : null;
    });
  };
  /** @param {FlameNode} zoomed */
  const draw = (zoomed) => {
    placed = placeFlames(zoomed);
    const boxes = placed.map(({ node, left, width, depth }) => {
      const title = describe(node);
      const box = make(
        "div",
        { className: "flame", role: "treeitem", ariaLevel: String(depth + 1), title },
        node.frame ? sourceLink(node.frame) : null,
        events.names.element(node.name),
        make("span", { className: "flame-time" }, timeText(node.time)),
      );
      box.onclick = () => activate(node);
      box.onkeydown = ({ key, target }) => {
        if (key === "Enter" && target === box) activate(node);
      };
      box.onpointerenter = box.onfocus = () => (status.value = title);
      box.style.left = `${100 * left}%`;
      box.style.width = `${100 * width}%`;
      box.style.top = `${depth * flameRowHeight}px`;
      return tinted(box, node.tint);
    });
    graph.style.height = `${(placed[placed.length - 1].depth + 1) * flameRowHeight}px`;
    fill(graph, boxes);
    focus.reset();
    update();
  };
  by.onchange = () => draw((root = flameTree(choice, by.value)));
  draw(root);
  status.value = "Click a frame to zoom in, the top one to zoom out, and a kernel to find it.";
  const isSum = choice.processes.length > 1;
  const tools = [
    by,
    status,
    caption(processes.length > 1 && (isSum ? "all processes" : choice.processes[0].label)),
    caption(choice.processes.some((one) => one.replayed) && "with times from counter replay"),
    caption(frames.length === 0 && "by scope; --stacks python gives it by line"),
  ];
  return {
    element: make(
      "div",
      { id: "flame-graph", className: "table" },
      make("div", { className: "toolbar" }, ...tools),
      make("div", { className: "rows" }, graph),
    ),
    update,
  };
}
