// Kernels' short names, and scopes' paths.

import { make, swatch } from "./dom.js";

/** @import { Model } from "./model.js" */

/** Similar kernels differ most often at the end of their names. */
const keptEnd = 20;

export class Names {
  /** @type {Map<string, string>} */
  #short = new Map();
  /** @type {Map<string, number[]>} */
  #groups = new Map();

  /** @param {Model} model */
  constructor({ groups }) {
    this.groups = groups;
    groups.forEach(({ name, short }, group) => {
      if (short) this.#short.set(name, short);
      if (!this.#groups.get(name)?.push(group)) this.#groups.set(name, [group]);
    });
  }

  /** @param {string} name */
  short(name) {
    return this.#short.get(name) ?? name;
  }

  /**
   * What a search looks through: a name can be typed as it is shown, or as it is in full.
   * @param {string} name
   */
  searchText(name) {
    return `${name}\n${this.#short.get(name) ?? ""}`.toLowerCase();
  }

  /**
   * @param {string} name
   * @returns {number[]}
   */
  groupsNamed(name) {
    return this.#groups.get(name) ?? [];
  }

  /**
   * The group of the kernel or copy with this name, or -1.
   * @param {string} name
   */
  operationNamed(name) {
    return this.groupsNamed(name).find((group) => this.groups[group].type === "operation") ?? -1;
  }

  /**
   * The scope and those around it, the outermost first.
   * @param {number} group
   */
  scopesOf(group) {
    const scopes = [];
    for (; group >= 0; group = this.groups[group].parent ?? -1) scopes.push(group);
    return scopes.reverse();
  }

  /** @param {number} group */
  pathOf(group) {
    return this.scopesOf(group)
      .map((scope) => this.groups[scope].name)
      .join(" / ");
  }

  /**
   * The short name on one line. Where it lacks room, it loses its middle.
   * @param {string} name
   * @param {string} [tint]
   */
  element(name, tint) {
    const letters = [...this.short(name)];
    const cut = letters.length > 1.5 * keptEnd ? letters.length - keptEnd : letters.length;
    return make(
      "span",
      { className: "name", title: name.slice(0, 2000) },
      tint ? swatch(tint) : null,
      make("span", { className: "name-front" }, letters.slice(0, cut).join("")),
      cut < letters.length && make("span", { className: "name-end" }, letters.slice(cut).join("")),
    );
  }
}
