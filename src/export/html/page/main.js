import { followAddress } from "./address.js";
import { Choice } from "./choice.js";
import { byId } from "./dom.js";
import { Events } from "./events.js";
import { followKeys } from "./keys.js";
import { showBanners } from "./notes.js";
import { Panels } from "./panels.js";
import { setUpSplitter } from "./splitter.js";
import { Timeline } from "./timeline.js";
import { followMouse } from "./timeline_input.js";
import { setUpTools } from "./timeline_tools.js";

/** @import { Model } from "./model.js" */

/**
 * Returns an element's text and removes the element, since it can be large.
 * @param {string} id
 */
function takeData(id) {
  const element = byId(id, HTMLScriptElement);
  element.remove();
  return element.text;
}

/**
 * The theme is the editor's if the page is inside VS Code, and otherwise the system's.
 * @param {Timeline} timeline
 */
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
  const follow = () =>
    // VS Code sets both classes for its light high-contrast theme.
    apply(
      !document.body.matches(".vscode-light, .vscode-high-contrast-light") &&
        (document.body.matches(".vscode-dark, .vscode-high-contrast") || system.matches),
    );
  system.onchange = follow;
  new MutationObserver(follow).observe(document.body, { attributeFilter: ["class"] });
  button.onclick = () => apply(!classList.contains("dark"));
  follow();
}

function openReport() {
  /** @type {Model} */
  const model = JSON.parse(takeData("model"));
  document.title = `${model.title} · gpuprof`;
  Object.assign(byId("title", HTMLElement), { textContent: model.title, title: model.title });
  const timeline = new Timeline(new Choice(new Events(model, takeData("packed-events"))));
  followTheme(timeline);
  followMouse(timeline);
  followKeys(timeline);
  setUpTools(timeline);
  setUpSplitter(timeline);
  showBanners(timeline.choice);
  new Panels(timeline);
  byId("loading", HTMLElement).remove();
  followAddress(timeline);
}

openReport();
