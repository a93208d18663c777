// The tabs under the timeline, and the details beside them.

import { figuresIn, noRowChosen } from "./choice.js";
import { describeEvent } from "./details.js";
import { byId, fill, make, remark, withCode } from "./dom.js";
import { eventPanel } from "./event_table.js";
import { flamePanel } from "./flame_graph.js";
import { FocusGroup, movesAlong } from "./focus.js";
import { limitsOf, limitsPanel, rooflinePanel } from "./hardware.js";
import { notesPanel } from "./notes.js";
import { rankPanel } from "./ranks.js";
import { describeLimits, describeRow } from "./row_details.js";
import { scopePanel } from "./scope_table.js";
import { sourcePanel } from "./source_lines.js";
import { stepPanel } from "./steps.js";
import { groupsOfType, operatorPanel, selectionPanel, summaryPanel } from "./summary_tables.js";
import { tabOfType, verdictPanel } from "./verdict.js";

/** @import { Chosen } from "./choice.js" */
/** @import { Group } from "./model.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{element: HTMLElement, update?: () => void}} Panel `update` follows the choice. */

export const tabTitles = {
  summary: "Summary",
  steps: "Steps",
  "device-work": "Device work",
  "api-calls": "API calls",
  scopes: "Scopes",
  operators: "Operators",
  "flame-graph": "Flame graph",
  ranks: "Ranks",
  roofs: "Roofs and stalls",
  roofline: "Roofline",
  source: "Source lines",
  events: "Events",
  selection: "Selection",
  notes: "Notes",
};

/**
 * For each tab, what makes its panel or, if it has no data, one line on how to get some.
 * @param {Timeline} timeline
 * @returns {Record<string, (() => Panel) | string>}
 */
function sectionsOf(timeline) {
  const { choice, events } = timeline;
  const { model } = events;
  const { explained, totals } = choice;
  const { steps, roofline } = explained ?? {};
  const { range } = choice.now;
  /** @param {Group["type"]} type */
  const has = (type) => groupsOfType(choice, type).some((row) => figuresIn(totals, row)?.calls);
  const noWork = "No device work was recorded. `gpuprof doctor` says which backends work there.";
  return {
    summary: explained ? () => verdictPanel(timeline, explained) : "Nothing was recorded.",
    steps: steps
      ? () => stepPanel(timeline, steps)
      : explained?.isExcerpt
        ? "Only a part of this long profile was read. `gpuprof report --view steps` lists its steps."
        : "No scope both repeats and holds most of the work. Put a scope or an NVTX range around each step.",
    "device-work": has("operation") ? () => summaryPanel(timeline, "operation") : noWork,
    "api-calls": has("call")
      ? () => summaryPanel(timeline, "call")
      : "No API calls were recorded. gpuprof records them by default; other tools need their API tracing switched on.",
    scopes: has("scope")
      ? () => scopePanel(timeline)
      : 'No scopes were recorded. Wrap code in `GPUPROF_SCOPE("name")`, or in NVTX or roctx ranges.',
    operators:
      totals.operators.length > 0
        ? () => operatorPanel(timeline)
        : "No operators or scopes were recorded. In PyTorch, run under `torch.autograd.profiler.emit_nvtx()`.",
    "flame-graph": choice.processes.some((one) => one.launches.some(([, , , time]) => time > 0))
      ? () => flamePanel(timeline)
      : "No device work has a time.",
    ranks:
      model.processes.length > 1 || model.job
        ? () => rankPanel(timeline)
        : "There is one process, and no collectives. Pass every rank's file to `gpuprof export` to compare them.",
    roofs:
      limitsOf(choice).length > 0
        ? () => limitsPanel(timeline)
        : "No kernel has counters or declared work. On NVIDIA, record with `--metrics roofline,top_down`.",
    roofline: roofline
      ? () => rooflinePanel(timeline, roofline)
      : "No kernel has known FLOPs and bytes. Put `GPUPROF_WORK(flops, bytes)` in its scope or, on NVIDIA, record with `--metrics roofline`.",
    source:
      model.sampled.length > 0
        ? () => sourcePanel(timeline)
        : "No PC samples were recorded. On NVIDIA, record with `--pc-sampling`.",
    events: events.size > 0 ? () => eventPanel(timeline) : "There are no single events.",
    selection: range
      ? () => selectionPanel(timeline, range)
      : "Drag on the ruler, or press Shift and an arrow key in the timeline, to add up a stretch of time.",
    notes: () => notesPanel(model),
  };
}

export class Panels {
  /** @type {Map<string, Panel>} */
  #made = new Map();
  #sections;
  #tabFocus;
  #described = "";

  /** @param {Timeline} timeline */
  constructor(timeline) {
    const { choice } = timeline;
    this.timeline = timeline;
    this.#sections = sectionsOf(timeline);
    this.buttons = Object.entries(tabTitles).map(([tab, title]) => {
      const show = () => choice.now.tab === tab || choice.change({ tab });
      const button = make("button", { type: "button", role: "tab", id: `${tab}-tab` }, title);
      button.onclick = button.onfocus = show;
      return button;
    });
    const tabs = fill(byId("tabs", HTMLElement), this.buttons);
    this.#tabFocus = new FocusGroup(tabs, "button", movesAlong("ArrowLeft", "ArrowRight"));
    this.#tabFocus.reset();
    choice.listen((changed) => this.#follow(changed));
  }

  /** @param {Partial<Chosen>} changed */
  #follow(changed) {
    const { choice, events } = this.timeline;
    const holder = byId("panels", HTMLElement);
    const hadFocus = holder.contains(document.activeElement);
    if ("process" in changed) this.#made.clear();
    if ("range" in changed) this.#made.delete("selection");
    if ("process" in changed || "range" in changed) this.#sections = sectionsOf(this.timeline);

    // The three tables of totals take turns, so that the chosen event's row is in view.
    const { tab } = choice.now;
    const type = events.model.groups[choice.shownGroup]?.type;
    const follows = "event" in changed && !("tab" in changed) && type;
    if (follows && tabOfType[type] !== tab && Object.values(tabOfType).includes(tab))
      return choice.change({ tab: tabOfType[type] });

    const section = this.#sections[tab];
    const panel =
      this.#made.get(tab) ??
      (typeof section === "string" ? { element: remark(...withCode(section)) } : section());
    this.#made.set(tab, panel);
    Object.keys(tabTitles).forEach((own, index) => {
      const button = this.buttons[index];
      button.ariaSelected = String(own === tab);
      button.classList.toggle("empty", typeof this.#sections[own] === "string");
      if (own === tab) this.#tabFocus.setStop(button);
    });
    holder.setAttribute("aria-labelledby", `${tab}-tab`);
    if (holder.firstChild !== panel.element) fill(holder, [panel.element]);
    this.#showDetails();
    panel.update?.();
    if (hadFocus && !holder.contains(document.activeElement))
      byId(`${tab}-tab`, HTMLElement).focus();
  }

  /** The pane takes room only while it has something to say. */
  #showDetails() {
    const { timeline } = this;
    const { choice, events } = timeline;
    const { event, group, operator, process } = choice.now;
    const subject = JSON.stringify([event, group, operator, process]);
    if (subject === this.#described) return;
    this.#described = subject;
    const pane = byId("details", HTMLElement);
    const hadFocus = pane.contains(document.activeElement);
    pane.hidden = event < 0 && group < 0 && !operator;
    const label = event >= 0 && events.labelOf(event);
    const isMeasured = label && events.rowOf(event).process === choice.explained;
    const limits =
      isMeasured && label.type === "operation"
        ? describeLimits(choice, events.model.names[label.name])
        : [];
    const details = label
      ? describeEvent(events, event, (other) => timeline.goTo(other), limits)
      : pane.hidden
        ? []
        : describeRow(choice);
    const onclick = () => choice.change(noRowChosen);
    const close = make("button", { className: "close", ariaLabel: "Close", onclick });
    fill(pane, [...details, close]).scrollTop = 0;
    if (hadFocus) (pane.hidden ? timeline.canvas : pane).focus();
  }
}
