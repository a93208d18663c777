// The style sheet's colours, for the canvas.

/** @import { Group, Label, Model } from "./model.js" */

/**
 * Kernels and scopes of different names mostly differ in shade.
 * @param {Label} label
 */
export function tintOfLabel({ type, tint, group, name }) {
  const isScope = type === "scope" || type === "projected";
  const shade = type === "operation" && tint === "kernel" ? group % 3 : isScope ? name % 2 : 0;
  return shade > 0 ? `${tint}-${shade + 1}` : tint;
}

/**
 * @param {Model} model
 * @returns {string[]}
 */
export function tintsOfGroups(model) {
  /** @type {Record<Group["type"], string>} */
  const usual = { operation: "kernel", call: "api_call", scope: "host" };
  const tints = model.groups.map((group) => usual[group.type]);
  for (const label of model.labels) if (label.group >= 0) tints[label.group] = tintOfLabel(label);
  return tints;
}

export class Palette {
  /** @type {Map<string, string>} */
  #known = new Map();

  /** @param {Label[]} labels */
  constructor(labels) {
    /** For each label, as a little-endian pixel without its alpha. */
    this.pixels = Uint32Array.from(labels, (label) => this.pixel(tintOfLabel(label)));
    this.font = getComputedStyle(document.body).fontFamily;
  }

  /** @param {string} name */
  css(name) {
    const colour =
      this.#known.get(name) ??
      getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    this.#known.set(name, colour);
    return colour;
  }

  /** @param {string} name */
  pixel(name) {
    const rgb = parseInt(this.css(name).slice(1), 16);
    return (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16);
  }

  /** @param {Label} label */
  textOn(label) {
    return label.tint === "queued" || label.tint === "untraced" ? this.css("ink") : "#10151a";
  }
}
