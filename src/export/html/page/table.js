// A table that sorts by any column, and shows a page of its rows at a time.

import { fill, linkButton, make } from "./dom.js";
import { countText } from "./units.js";

/** @import { Child } from "./dom.js" */
/**
 * Rows are numbers, such as positions of groups or events.
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: number) => Child} show
 * @property {(row: number) => number | null | undefined} [key] Without one, it does not sort.
 * @property {"text" | "wide"} [style] Numbers have none.
 * @property {boolean} [rises] Whether it first sorts upwards, as text does.
 * @property {string} [hint]
 */

const pageSize = 200;

/**
 * The alphabetical rank of each text, for use as a column's sort key.
 * @param {string[]} texts
 */
export function ranksOf(texts) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const ranks = new Uint32Array(texts.length);
  const order = [...texts.keys()].sort((a, b) => compare(texts[a], texts[b]));
  order.forEach((index, rank) => (ranks[index] = rank));
  return ranks;
}

/** @type {(title: string, show: Column["show"], key?: Column["key"]) => Column} */
export const textColumn = (title, show, key) => ({ title, style: "text", show, key });

export class Table {
  #body = make("tbody");
  #pager = make("div", { className: "toolbar" });
  /** @type {Uint32Array} */
  #given = new Uint32Array();
  /** @type {Uint32Array} */
  #rows = new Uint32Array();
  #first = 0;
  #current = -1;
  /** 1 or -1, or 0 for the given order. */
  #direction = 0;
  #sorted = -1;

  /**
   * @param {Column[]} columns
   * @param {(row: number) => void} onChoose
   */
  constructor(columns, onChoose) {
    this.columns = columns;
    this.onChoose = onChoose;
    this.heads = columns.map(({ title, key, style, hint }, index) =>
      make(
        "th",
        { className: style ?? "", title: hint ?? "" },
        key ? linkButton(title, () => this.sortBy(index)) : title,
      ),
    );
    const head = make("thead", {}, make("tr", {}, ...this.heads));
    this.scroller = make("div", { className: "rows" }, make("table", {}, head, this.#body));
    this.element = make("div", {}, this.scroller, this.#pager);
  }

  get isSorted() {
    return this.#direction !== 0;
  }

  /** @param {ArrayLike<number>} rows */
  setRows(rows) {
    this.#given = Uint32Array.from(rows);
    this.#sort();
  }

  /**
   * Sorts by a column. A second call reverses the order, and a third restores the original one.
   * @param {number} column
   */
  sortBy(column) {
    const { style, rises } = this.columns[column];
    const usual = style || rises ? 1 : -1;
    const before = column === this.#sorted ? this.#direction : 0;
    this.#direction = before === 0 ? usual : before === usual ? -usual : 0;
    this.#sorted = column;
    this.heads.forEach((head, index) => {
      const order = this.#direction > 0 ? "ascending" : "descending";
      head.ariaSort = index === column && this.isSorted ? order : null;
    });
    this.#sort();
  }

  /**
   * Highlights a row and scrolls to it. Pass -1 for none.
   * @param {number} row
   */
  mark(row) {
    this.#current = row;
    const position = this.#rows.indexOf(row);
    const first = position - (position % pageSize);
    if (position >= 0 && first !== this.#first) this.#showPage(first);
    [...this.#body.rows].forEach((line, index) => {
      const isCurrent = this.#first + index === position;
      line.ariaCurrent = isCurrent ? "true" : null;
      if (!isCurrent) return;
      const { scroller } = this;
      const above = line.offsetTop - scroller.scrollTop;
      if (above < 20 || above > scroller.clientHeight - 20)
        scroller.scrollTop = line.offsetTop - 100;
    });
  }

  #sort() {
    const given = this.#given;
    const key = this.columns[this.#sorted]?.key;
    this.#rows = given;
    if (key && this.isSorted) {
      // What is not known comes last in both directions.
      const keys = new Float64Array(given.length);
      given.forEach((row, index) => {
        const value = key(row);
        keys[index] = typeof value === "number" ? value * this.#direction : Number.MAX_VALUE;
      });
      const order = Array.from(given.keys()).sort((a, b) => keys[a] - keys[b]);
      this.#rows = given.map((_, index) => given[order[index]]);
    }
    this.#showPage(0);
  }

  /** @param {number} row */
  #lineOf(row) {
    const cells = this.columns.map(({ show, style }) => {
      const cell = make("td", { className: style ?? "" }, show(row));
      if (style === "wide") cell.title = cell.textContent.slice(0, 2000);
      return cell;
    });
    const line = make("tr", { ariaCurrent: row === this.#current ? "true" : null }, ...cells);
    line.tabIndex = 0;
    line.onclick = () => this.onChoose(row);
    line.onkeydown = (key) => {
      if (key.key === "Enter") this.onChoose(row);
    };
    return line;
  }

  /** @param {number} first */
  #showPage(first) {
    const count = this.#rows.length;
    const page = [...this.#rows.subarray(first, first + pageSize)].map((row) => this.#lineOf(row));
    this.#first = first;
    fill(this.#body, page);
    this.scroller.scrollTop = 0;
    /**
     * @param {string} text
     * @param {number} to
     */
    const turn = (text, to) =>
      make("button", { disabled: to < 0 || to >= count, onclick: () => this.#showPage(to) }, text);
    this.#pager.hidden = count <= pageSize;
    fill(this.#pager, [
      turn("Previous", first - pageSize),
      turn("Next", first + pageSize),
      `${countText(first + 1)} to ${countText(first + page.length)} of ${countText(count)}`,
    ]);
  }
}
