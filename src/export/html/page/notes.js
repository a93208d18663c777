// What the profile lacks, which qualifies the rest of the page.

import { byId, fill, linkButton, make, remark } from "./dom.js";
import { counted, countText, timeText } from "./units.js";

/** @import { Choice } from "./choice.js" */
/** @import { Model } from "./model.js" */
/** @import { Panel } from "./panels.js" */

/** @param {Choice} choice */
export function showBanners(choice) {
  const { model } = choice.events;
  const { processes, grain } = model;
  const whole = [model.job && "collectives", model.sampled.length > 0 && "source lines"]
    .filter(Boolean)
    .join(" and ");
  const texts = [
    processes.length === 0 &&
      "This profile has no windows. Record one with profile_start and profile_stop, or with gpuprof run.",
    processes.some((process) => !process.complete) &&
      make(
        "span",
        {},
        "This profile is incomplete. ",
        linkButton("The notes", () => choice.change({ tab: "notes" })),
        " say what is missing, and why.",
      ),
    processes.some((process) => process.lacksEvents) &&
      "Windows that kept only totals are missing from the timeline, the histograms, the flame graph and the advice, and under a filter from the tables too. To see their events, record without Options::summary_only.",
    model.cutToScope !== "" &&
      `Only the scope ${model.cutToScope} is shown, with the scopes around it.`,
    model.cutToTime &&
      `Only the time from ${timeText(model.start)} to ${timeText(model.end)} is shown. The advice, the devices' loads, the roofs and the stalls are not cut to it.`,
    (model.cutToScope !== "" || model.cutToTime) &&
      whole &&
      `The figures of ${whole} are those of the whole profile.`,
    grain > 0 &&
      `With ${countText(model.eventCount)} events, over the limit of ${countText(model.maxEvents)}, the timeline is coarser: neighbours within ${timeText(grain)} are merged under the name of the longest, also for the search and the list of events. The other tables and the verdict are exact. For detail, export with --start and --end, or --scope.`,
  ];
  const banners = texts.map((text) => text && make("p", { className: "banner" }, text));
  fill(byId("banners", HTMLElement), banners);
}

/**
 * @param {Model} model
 * @returns {Panel}
 */
export function notesPanel({ processes, eventCount, job }) {
  /** @type {Map<string, string[]>} */
  const owners = new Map();
  for (const { notes, ownCost, label } of processes) {
    for (const note of [...notes, ownCost].filter(Boolean))
      owners.set(note, [...(owners.get(note) ?? []), label]);
  }
  const lost = processes.some((process) => !process.complete) ? "" : ", and none was lost";
  const processCount = counted(processes.length, "process", "processes");
  const element = fill(make("div", { id: "notes" }), [
    make("p", {}, `${counted(eventCount, "event")} of ${processCount}${lost}.`),
    ...(job?.notes ?? []).map((note) => remark(note)),
    ...[...owners].map(([note, labels]) =>
      remark(labels.length < processes.length && `${labels.join(", ")}: `, note),
    ),
  ]);
  return { element };
}
