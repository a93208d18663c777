// Makes a list, a table or a chart one stop for the Tab key, inside which other keys move.

/** @typedef {(key: string, at: number, items: HTMLElement[]) => number | undefined} FocusMove */

/**
 * The usual keys of a list, given those for the previous and the next item.
 * @param {string} back
 * @param {string} forth
 * @returns {FocusMove}
 */
export const movesAlong = (back, forth) => (key, at, items) =>
  ({
    [back]: at - 1,
    [forth]: at + 1,
    PageUp: Math.max(0, at - 10),
    PageDown: Math.min(items.length - 1, at + 10),
    Home: 0,
    End: items.length - 1,
  })[key];

export class FocusGroup {
  /** @type {HTMLElement | undefined} */
  #stop;

  /**
   * @param {HTMLElement} container
   * @param {string} selector Of its items.
   * @param {FocusMove} move Returns the position to go to, or nothing for a key that it ignores.
   */
  constructor(container, selector, move) {
    this.container = container;
    this.selector = selector;
    container.addEventListener("focusin", ({ target }) => {
      const item = target instanceof Element && target.closest(selector);
      if (item instanceof HTMLElement) this.setStop(item);
    });
    container.addEventListener("keydown", (key) => {
      if (key.shiftKey || key.altKey || key.ctrlKey || key.metaKey || !this.#stop) return;
      const items = this.items();
      const to = move(key.key, items.indexOf(this.#stop), items);
      if (to === undefined) return;
      key.preventDefault();
      items[to]?.focus();
    });
  }

  items() {
    return /** @type {HTMLElement[]} */ ([...this.container.querySelectorAll(this.selector)]);
  }

  /** Call this after replacing the items. */
  reset() {
    const items = this.items();
    for (const item of items) this.#setTabIndex(item, -1);
    this.setStop(items[0]);
  }

  /**
   * Chooses the item at which Tab arrives.
   * @param {HTMLElement | undefined} item
   */
  setStop(item) {
    if (this.#stop) this.#setTabIndex(this.#stop, -1);
    this.#stop = item;
    if (item) this.#setTabIndex(item, 0);
  }

  /**
   * An item's links to source are the next stops after it.
   * @param {HTMLElement} item
   * @param {number} index
   */
  #setTabIndex(item, index) {
    for (const one of [item, ...item.querySelectorAll("[data-path]")])
      one.setAttribute("tabindex", String(index));
  }
}
