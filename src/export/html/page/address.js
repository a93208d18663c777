// Keeps the view in the address, after the #, so that links, reload and Back work.

import { firstChoice } from "./choice.js";
import { tabTitles } from "./panels.js";
import { arrangements } from "./table.js";

/** @import { TimeRange } from "./model.js" */
/** @import { Timeline } from "./timeline.js" */

/** Browsers refuse to change the address much more often. */
const addressPauseMs = 120;
/** Changes of one kind that come closer than this are one gesture, which Back undoes at once. */
const gesturePauseMs = 800;

/** @param {TimeRange} range */
const rangeText = ({ start, end }) => `${Math.round(start)}_${Math.round(end)}`;

/**
 * What differs from the page as it opens.
 * @param {Timeline} timeline
 */
function addressOf({ choice, view }) {
  const { tab, process, query, event, group, operator, pathOnly, range } = choice.now;
  const values = {
    tab: tab !== firstChoice.tab && tab,
    process: process >= 0 && process,
    view: rangeText(view) !== rangeText(view.chosen) && rangeText(view),
    selection: range !== null && rangeText(range),
    search: query,
    event: event >= 0 && event,
    row: group >= 0 && group,
    operator,
    path: pathOnly && 1,
  };
  const address = new URLSearchParams();
  for (const [key, value] of Object.entries(values))
    if (value !== false && value !== "") address.set(key, String(value));
  for (const [id, { filter, sort }] of arrangements) {
    if (filter) address.set(`filter.${id}`, filter);
    if (sort) address.set(`sort.${id}`, String(sort));
  }
  return address;
}

/**
 * Anyone can write an address, so a value that does not fit this page is ignored.
 * @param {Timeline} timeline
 * @param {URLSearchParams} address
 */
function restore(timeline, address) {
  const { choice, events, view } = timeline;
  const { processes, groups } = events.model;
  /** @type {(key: string, count: number) => number} */
  const position = (key, count) => {
    const text = address.get(key) ?? "";
    return /^\d+$/.test(text) && Number(text) < count ? Number(text) : -1;
  };
  /** @param {string} key */
  const range = (key) => {
    const [, start, end] = (/^(-?\d{1,19})_(-?\d{1,19})$/.exec(address.get(key) ?? "") ?? []).map(
      Number,
    );
    return start < end ? { start, end } : null;
  };
  arrangements.clear();
  for (const key of address.keys()) {
    const id = /^(?:filter|sort)\.(.*)/.exec(key)?.[1];
    const sort = parseInt(address.get(`sort.${id}`) ?? "") || 0;
    if (id) arrangements.set(id, { filter: address.get(`filter.${id}`) ?? "", sort });
  }
  const tab = address.get("tab") ?? "";
  const operator = address.get("operator") ?? "";
  const event = position("event", events.size);
  choice.change({
    tab: Object.hasOwn(tabTitles, tab) ? tab : firstChoice.tab,
    process: position("process", processes.length),
    query: address.get("search") ?? "",
    event,
    group: position("row", groups.length),
    operator: events.names.groupsNamed(operator).length > 0 ? operator : "",
    pathOnly: address.has("path"),
    range: range("selection"),
  });
  const { start, end } = range("view") ?? view.chosen;
  view.show(start, end - start);
  if (event >= 0) timeline.reveal(events.rowOf(event));
}

/** @param {Timeline} timeline */
export function followAddress(timeline) {
  let written = new URLSearchParams();
  let last = { time: -Infinity, keys: "" };
  let timer = 0;

  const write = () => {
    timer = 0;
    const address = addressOf(timeline);
    const keys = [...new Set([...address.keys(), ...written.keys()])]
      .filter((key) => address.get(key) !== written.get(key))
      .sort()
      .join();
    if (!keys) return;
    const time = performance.now();
    const goesOn = keys === last.keys && keys !== "tab" && time - last.time < gesturePauseMs;
    written = address;
    last = { time, keys };
    try {
      // A frame's entries would go into the history of the page around it.
      const method = goesOn || window.top !== window ? "replaceState" : "pushState";
      history[method](null, "", `${location.href.split("#")[0]}#${address}`);
    } catch {
      // An editor's or a notebook's frame may have no address. The page works without one.
    }
  };
  const writeSoon = () => {
    timer ||= setTimeout(write, Math.max(0, last.time + addressPauseMs - performance.now()));
  };
  const read = () => {
    restore(timeline, new URLSearchParams(location.hash.slice(1)));
    written = addressOf(timeline);
    last.keys = "";
  };

  read();
  addEventListener("hashchange", read);
  addEventListener("arrange", writeSoon);
  timeline.choice.listen(writeSoon);
  timeline.view.listen(writeSoon);
}
