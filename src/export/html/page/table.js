// A table that sorts, filters, resizes its columns and saves itself. It shows a page of its rows at
// a time.

import { csvOf } from "./csv.js";
import { fill, linkButton, make } from "./dom.js";
import { FocusGroup, movesAlong } from "./focus.js";
import { announce, saveCsv } from "./outside.js";
import { counted, countText } from "./units.js";

/** @import { Child } from "./dom.js" */
/**
 * Rows are numbers, such as positions of groups or events.
 * @typedef {object} Column
 * @property {string} title
 * @property {number} width In pixels. A wide column also shares the room that is left.
 * @property {(row: number) => Child} show
 * @property {(row: number) => string | number | null | undefined} [value] It is sorted and saved.
 * @property {(row: number) => number} [key] A quicker way to sort than by a text.
 * @property {(row: number) => string} [searchText] In lower case, if filters need more than `value`.
 * @property {string} [unit] Of `value`.
 * @property {"text" | "wide"} [style] Numbers have none.
 * @property {boolean} [rises] Whether it first sorts upwards, as text does.
 * @property {string} [hint]
 */
/**
 * @typedef {object} TableOptions
 * @property {string} id Its name in the address, and that of its file.
 * @property {Column[]} columns
 * @property {(isFlat: boolean) => number[]} rows A tree is flat while it is sorted or filtered.
 * @property {(row: number) => void} [onChoose]
 * @property {(row: number, key: string) => boolean} [onKey] Returns whether it took the key.
 * @property {(text: string) => (row: number) => boolean} [matcher] The text is in lower case.
 * @property {Child[]} [tools]
 * @property {string} [noun] What a row is.
 */
/** @typedef {{filter: string, sort: number}} Arrangement `sort` counts from 1, and is negative downwards. */

const pageSize = 200;
const narrowestColumn = 40;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * By the tables' ids. They outlive the tables, which are made again for another process.
 * @type {Map<string, Arrangement>}
 */
export const arrangements = new Map();
/** @type {Map<string, number>} */
const draggedWidths = new Map();

/**
 * The alphabetical rank of each text, for use as a column's sort key.
 * @param {string[]} texts
 */
export function ranksOf(texts) {
  const ranks = new Uint32Array(texts.length);
  const order = [...texts.keys()].sort((a, b) => collator.compare(texts[a], texts[b]));
  order.forEach((index, rank) => (ranks[index] = rank));
  return ranks;
}

export class Table {
  #body = make("tbody");
  #count = make("output", { className: "muted" });
  #pager = make("span");
  #filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  /** @type {number[]} */
  #rows = [];
  #first = 0;
  #current = -1;
  #query = "";
  #options;
  #arrangement;
  #heads;
  #table;
  #rowFocus;
  #scroller;

  /** @param {TableOptions} options */
  constructor(options) {
    const { id, columns, tools = [] } = options;
    this.#options = options;
    this.#arrangement = arrangements.get(id) ?? { filter: "", sort: 0 };
    arrangements.set(id, this.#arrangement);
    this.#heads = columns.map((column, index) => this.#headOf(column, index));
    const head = make("thead", {}, make("tr", {}, ...this.#heads));
    this.#table = make("table", { className: "sized" }, head, this.#body);
    this.#scroller = make("div", { className: "rows" }, this.#table);
    const save = make("button", { type: "button", onclick: () => this.#save() }, "Save as CSV");
    const spacer = make("span", { className: "spacer" });
    const bar = [this.#filter, this.#count, ...tools, spacer, this.#pager, save];
    this.element = make(
      "div",
      { className: "table", id: `${id}-table` },
      make("div", { className: "toolbar" }, ...bar),
      this.#scroller,
    );
    new FocusGroup(head, "button", movesAlong("ArrowLeft", "ArrowRight")).reset();
    this.#rowFocus = new FocusGroup(this.#body, "tr", (key, at, lines) =>
      this.#moveFocus(key, at, lines),
    );
    this.#filter.value = this.#arrangement.filter;
    this.#filter.oninput = () => this.#arrange({ filter: this.#filter.value });
    this.#filter.onkeydown = ({ key }) => {
      if (key === "Escape") this.#arrange({ filter: (this.#filter.value = "") });
    };
    this.#fitWidths();
  }

  get isFlat() {
    return this.#arrangement.sort !== 0 || this.#arrangement.filter !== "" || this.#query !== "";
  }

  /**
   * Lists the rows again.
   * @param {string} [query] The page's search, which filters as the table's own box does.
   */
  list(query = this.#query) {
    this.#query = query;
    const all = this.#options.rows(this.isFlat);
    this.#rows = this.#sorted(this.#filtered(all));
    const whole = counted(all.length, this.#options.noun ?? "row");
    this.#count.value =
      (this.#rows.length < all.length ? `${countText(this.#rows.length)} of ${whole}` : whole) +
      (query ? `, with “${query}”` : "");
    this.#heads.forEach((head, index) => {
      const { sort } = this.#arrangement;
      head.ariaSort = Math.abs(sort) !== index + 1 ? null : sort > 0 ? "ascending" : "descending";
    });
    this.#showPage(0);
    return this;
  }

  /**
   * Lists the rows again if the page's search has changed.
   * @param {string} query
   */
  search(query) {
    if (query !== this.#query) this.list(query);
  }

  /**
   * Lists the rows again, and keeps this one where it is.
   * @param {number} row
   */
  listAround(row) {
    const { scrollTop } = this.#scroller;
    const line = this.list().#turnTo(row);
    this.#scroller.scrollTop = scrollTop;
    line?.focus();
  }

  /**
   * Highlights a row and scrolls to it. Pass -1 for none.
   * @param {number} row
   */
  mark(row) {
    const isNew = row !== this.#current;
    this.#current = row;
    if (!isNew) return;
    const marked = this.#turnTo(row);
    for (const line of this.#body.rows) line.ariaCurrent = line === marked ? "true" : null;
    if (!marked) return;
    this.#rowFocus.setStop(marked);
    const scroller = this.#scroller;
    const above = marked.offsetTop - scroller.scrollTop;
    if (above < 20 || above > scroller.clientHeight - 20)
      scroller.scrollTop = marked.offsetTop - scroller.clientHeight / 2;
  }

  /**
   * Shows the row's page, and returns its line.
   * @param {number} row
   */
  #turnTo(row) {
    const position = row < 0 ? -1 : this.#rows.indexOf(row);
    if (position < 0) return undefined;
    const first = position - (position % pageSize);
    if (first !== this.#first) this.#showPage(first);
    return this.#body.rows[position - first];
  }

  /** @param {Partial<Arrangement>} changed */
  #arrange(changed) {
    Object.assign(this.#arrangement, changed);
    this.list();
    this.element.dispatchEvent(new Event("arrange", { bubbles: true }));
  }

  /** @param {number[]} rows */
  #filtered(rows) {
    const { columns, matcher } = this.#options;
    const texts = columns.filter((column) => column.style && column.value);
    /** @param {string} text */
    const inAnyText = (text) => (/** @type {number} */ row) =>
      texts.some(({ value, searchText }) =>
        (searchText?.(row) ?? String(value?.(row) ?? "").toLowerCase()).includes(text),
      );
    for (const text of [this.#arrangement.filter, this.#query])
      if (text) rows = rows.filter((matcher ?? inAnyText)(text.toLowerCase()));
    return rows;
  }

  /** @param {number[]} rows */
  #sorted(rows) {
    const { sort } = this.#arrangement;
    const { key, value } = this.#options.columns[Math.abs(sort) - 1] ?? {};
    if (!value) return rows;
    const values = rows.map((row) => (key ?? value)(row));
    const ranks = values.some((one) => typeof one === "string") && ranksOf(values.map(String));
    // What is not known comes last in both directions.
    const keys = new Float64Array(rows.length);
    values.forEach((one, index) => {
      const isKnown = one !== null && one !== undefined;
      keys[index] = isKnown
        ? Math.sign(sort) * Number(ranks ? ranks[index] : one)
        : Number.MAX_VALUE;
    });
    return [...rows.keys()].sort((a, b) => keys[a] - keys[b]).map((index) => rows[index]);
  }

  #save() {
    const { id, columns, rows } = this.#options;
    const text = csvOf(columns, this.#sorted(this.#filtered(rows(true))));
    if (text) saveCsv(`${id}.csv`, text);
    else announce("The table is too large to save. Filter it, or use gpuprof export --to sqlite.");
  }

  /**
   * @param {Column} column
   * @param {number} index
   */
  #headOf({ title, value, style, hint, rises }, index) {
    // The first click sorts, the second reverses the order, and the third restores the original.
    const usual = (style || rises ? 1 : -1) * (index + 1);
    const button = linkButton(title, () => {
      const { sort } = this.#arrangement;
      if (value) this.#arrange({ sort: sort === usual ? -usual : sort === -usual ? 0 : usual });
    });
    const grip = make("span", { className: "grip", title: "Drag to resize" });
    const head = make("th", { className: style ?? "", title: hint ?? title }, button, grip);
    head.onclick = ({ target }) => target === head && button.click();
    /** @param {number} width */
    const resize = (width) => {
      // The wide columns keep their widths, so that the dragged edge follows the pointer.
      this.#options.columns.forEach((other, at) => {
        if (other.style === "wide")
          draggedWidths.set(this.#keyOf(other), this.#heads[at].offsetWidth);
      });
      draggedWidths.set(
        this.#keyOf(this.#options.columns[index]),
        Math.max(narrowestColumn, width),
      );
      this.#fitWidths();
    };
    grip.onpointerdown = (down) => {
      down.preventDefault();
      const width = head.offsetWidth;
      grip.setPointerCapture(down.pointerId);
      grip.onpointermove = (move) => resize(width + move.clientX - down.clientX);
      grip.onlostpointercapture = () => (grip.onpointermove = null);
    };
    button.onkeydown = ({ key, shiftKey }) => {
      const change = { ArrowLeft: -40, ArrowRight: 40 }[key];
      if (shiftKey && change) resize(head.offsetWidth + change);
    };
    return head;
  }

  /** @param {Column} column */
  #keyOf(column) {
    return `${this.#options.id} ${column.title}`;
  }

  #fitWidths() {
    let sum = 0;
    let hasFreeColumn = false;
    this.#options.columns.forEach((column, index) => {
      const dragged = draggedWidths.get(this.#keyOf(column));
      const isFree = column.style === "wide" && dragged === undefined;
      this.#heads[index].style.width = isFree ? "auto" : `${dragged ?? column.width}px`;
      sum += dragged ?? column.width;
      hasFreeColumn ||= isFree;
    });
    this.#table.style.width = hasFreeColumn ? `max(100%, ${sum}px)` : `${sum}px`;
  }

  /**
   * @param {string} key
   * @param {number} at
   * @param {HTMLElement[]} lines
   */
  #moveFocus(key, at, lines) {
    if (this.#options.onKey?.(this.#rows[this.#first + at], key)) return -1;
    const to = movesAlong("ArrowUp", "ArrowDown")(key, at, lines);
    if (to !== undefined && !lines[to]) this.#turnTo(this.#rows[this.#first + to] ?? -1)?.focus();
    return to;
  }

  /** @param {number} row */
  #lineOf(row) {
    const { columns, onChoose } = this.#options;
    const cells = columns.map(({ show, style }) => {
      const cell = make("td", { className: style ?? "" }, show(row));
      if (style) cell.title = cell.textContent.slice(0, 2000);
      return cell;
    });
    const line = make("tr", { ariaCurrent: row === this.#current ? "true" : null }, ...cells);
    line.onclick = () => onChoose?.(row);
    line.onkeydown = ({ key, target }) => {
      if (key === "Enter" && target === line) onChoose?.(row);
    };
    return line;
  }

  /** @param {number} first */
  #showPage(first) {
    const count = this.#rows.length;
    const page = this.#rows.slice(first, first + pageSize).map((row) => this.#lineOf(row));
    this.#first = first;
    fill(this.#body, page);
    this.#rowFocus.reset();
    this.#scroller.scrollTop = 0;
    /** @type {(text: string, ariaLabel: string, to: number) => HTMLElement} */
    const turn = (text, ariaLabel, to) => {
      const onclick = () => {
        this.#showPage(to);
        this.#body.rows[0].focus();
      };
      return make("button", { disabled: to < 0 || to >= count, ariaLabel, onclick }, text);
    };
    this.#pager.hidden = count <= pageSize;
    fill(this.#pager, [
      turn("‹", "Previous page", first - pageSize),
      ` ${countText(first + 1)} to ${countText(first + page.length)} `,
      turn("›", "Next page", first + pageSize),
    ]);
  }
}
