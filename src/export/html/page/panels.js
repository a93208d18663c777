// The tabs under the timeline, and the details beside them.

import { describeEvent } from "./details.js";
import { byId, fill, make, remark } from "./dom.js";
import { EventTable } from "./event_table.js";
import { GroupTables } from "./summary_tables.js";
import { momentText, timeText } from "./units.js";

/** @import { Group } from "./model.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {Group["type"] | "events" | "range"} Tab */

const tabTitles = /** @type {const} */ ([
  ["operation", "Device work"],
  ["call", "API calls"],
  ["scope", "Scopes"],
  ["events", "Events"],
  ["range", "Selection"],
]);

const howToFill = {
  operation:
    "No device work was recorded. Run gpuprof doctor to see which backends work on that machine.",
  call: "No API calls were recorded. gpuprof records them by default; other tools need their API tracing switched on.",
  scope: 'No scopes were recorded. Wrap code in GPUPROF_SCOPE("name"), or in NVTX or roctx ranges.',
  range: "Drag on the ruler, or drag with Shift, to add up a stretch of time.",
};

export class Panels {
  /** @type {Map<Tab, {element: HTMLElement, update: () => void}>} */
  #made = new Map();
  /** @type {Tab} */
  #shown = "operation";

  /** @param {Timeline} timeline */
  constructor(timeline) {
    const { choice, events } = timeline;
    this.timeline = timeline;
    this.tables = new GroupTables(events, (group) =>
      timeline.showGroup(group === choice.now.group ? -1 : group),
    );
    this.buttons = tabTitles.map(([tab, title]) =>
      make("button", { type: "button", role: "tab", onclick: () => this.#show(tab) }, title),
    );
    fill(byId("tabs", HTMLElement), this.buttons);
    choice.listen((changed) => {
      if ("range" in changed) this.#made.delete("range");
      const type = events.model.groups[choice.shownGroup]?.type;
      const follows = type && this.#shown !== "events" && this.#shown !== "range";
      this.#show(changed.range ? "range" : follows ? type : this.#shown);
    });
    this.#show(events.model.groups[0]?.type ?? "operation");
  }

  /** @param {Tab} tab */
  #make(tab) {
    const { timeline, tables } = this;
    const { choice, events } = timeline;
    if (tab === "events") return new EventTable(choice, (event) => timeline.goTo(event));
    const { range } = choice.now;
    const isEmpty =
      tab === "range"
        ? !range
        : tables.rowsOf(tab).every((row) => events.model.groups[row].calls === null);
    if (isEmpty) return { element: remark(howToFill[tab]), update() {} };

    const element = make("div");
    let table;
    if (tab === "range" && range) {
      const rough =
        events.model.grain > 0
          ? " Merged events count towards their longest one, so these totals are estimates."
          : "";
      const extent = `${timeText(range.end - range.start)} from ${momentText(range.start, 1)}`;
      element.append(make("p", {}, `${extent}, over all tracks.${rough}`));
      table = tables.totalsIn(range);
    } else {
      table = tab === "operation" || tab === "call" ? tables.summary(tab) : tables.scopes();
    }
    element.append(table.element);
    return { element, update: () => table.mark(choice.shownGroup) };
  }

  /** @param {Tab} tab */
  #show(tab) {
    const { timeline } = this;
    const panel = this.#made.get(tab) ?? this.#make(tab);
    this.#made.set(tab, panel);
    this.#shown = tab;
    this.buttons.forEach(
      (button, index) => (button.ariaSelected = String(tabTitles[index][0] === tab)),
    );
    const holder = byId("panels", HTMLElement);
    if (holder.firstChild !== panel.element) fill(holder, [panel.element]);
    panel.update();

    const { event } = timeline.choice.now;
    const details =
      event >= 0
        ? describeEvent(timeline.events, event, (other) => timeline.goTo(other))
        : [remark("Click an event for its details, or a row to find its events.")];
    fill(byId("details", HTMLElement), details);
  }
}
