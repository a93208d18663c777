import { Choice } from "./choice.js";
import { byId, make } from "./dom.js";
import { Events } from "./events.js";
import { showRoofline, showTopDown } from "./hardware.js";
import { Panels } from "./panels.js";
import { Timeline } from "./timeline.js";
import { followInput } from "./timeline_input.js";
import { setUpTools } from "./timeline_tools.js";
import { showBanners, showNotes, showVerdict, stragglerOf } from "./verdict.js";

/** @import { Model } from "./model.js" */
/** @import { Finder } from "./verdict.js" */

/**
 * Returns an element's text and removes the element, since it can be large.
 * @param {string} id
 */
function takeData(id) {
  const element = byId(id, HTMLScriptElement);
  element.remove();
  return element.text;
}

/** @param {Timeline} timeline */
function followTheme(timeline) {
  const { classList } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const button = byId("theme", HTMLButtonElement);
  /** @param {boolean} isDark */
  const apply = (isDark) => {
    classList.toggle("dark", isDark);
    button.textContent = isDark ? "Light" : "Dark";
    timeline.recolour();
  };
  system.onchange = () => apply(system.matches);
  button.onclick = () => apply(!classList.contains("dark"));
  apply(system.matches);
}

/**
 * The sections that are about one process.
 * @param {Model} model
 * @param {Timeline} timeline
 */
function explain(model, timeline) {
  /** @type {Finder} */
  const finder = (name, type) => {
    const named = [...model.groups.keys()].filter((index) => model.groups[index].name === name);
    const fitting = named.filter(
      (index) => (model.groups[index].type === "scope") === (type === "scope"),
    );
    const groups = fitting.length > 0 ? fitting : named;
    if (groups.length === 0) return null;
    return () => {
      // Several scope paths can end in the same name.
      if (groups.length === 1) timeline.showGroup(groups[0]);
      else timeline.choice.change({ query: name, group: -1, event: -1 });
      byId("timeline", HTMLElement).scrollIntoView();
    };
  };
  const picker = byId("process", HTMLSelectElement);
  picker.append(...model.processes.map(({ title }) => make("option", {}, title)));
  picker.hidden = model.processes.length < 2;
  picker.selectedIndex = stragglerOf(model);
  const show = () => {
    const process = model.processes[picker.selectedIndex];
    for (const id of ["verdict", "roofline", "top-down"]) byId(id, HTMLElement).hidden = !process;
    if (!process) return;
    showVerdict(model, process, finder);
    showRoofline(process, finder);
    showTopDown(process);
  };
  picker.onchange = show;
  show();
}

function openReport() {
  /** @type {Model} */
  const model = JSON.parse(takeData("model"));
  document.title = `${model.title} · gpuprof`;
  byId("title", HTMLElement).textContent = model.title;
  const timeline = new Timeline(new Choice(new Events(model, takeData("packed-events"))));
  followTheme(timeline);
  followInput(timeline);
  setUpTools(timeline);
  new Panels(timeline);
  showBanners(model);
  explain(model, timeline);
  showNotes(model);
  byId("loading", HTMLElement).remove();
}

openReport();
