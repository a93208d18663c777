// The kinds of column that the tables share.

import { shareBar } from "./dom.js";
import { bytesText, countText, metricText, percentText, timeText } from "./units.js";

/** @import { Names } from "./names.js" */
/** @import { Column } from "./table.js" */
/** @import { Maybe } from "./units.js" */
/** @typedef {(title: string, value: (row: number) => Maybe, more?: Partial<Column>) => Column} NumberColumn */

/**
 * With room for the title, and the arrow of a sorted column.
 * @param {string} title
 * @param {number} least
 */
const widthFor = (title, least) => Math.max(least, 8 * title.length + 26);

/**
 * @param {(value: Maybe) => string} text
 * @param {number} width
 * @param {string} [unit]
 * @returns {NumberColumn}
 */
const numberColumn = (text, width, unit) => (title, value, more) => ({
  title,
  width: widthFor(title, width),
  unit,
  value,
  show: (row) => text(value(row)),
  ...more,
});

export const timeColumn = numberColumn(timeText, 82, "ns");
export const countColumn = numberColumn(countText, 72);
export const bytesColumn = numberColumn(bytesText, 84, "B");
export const metricColumn = numberColumn(metricText, 76);

/** @type {NumberColumn} */
export const shareColumn = (title, share, more) => ({
  title,
  width: widthFor(title, 76),
  unit: "%",
  value: (row) => {
    const known = share(row);
    return typeof known === "number" && Number.isFinite(known) ? 100 * known : null;
  },
  show: (row) => {
    const known = share(row);
    return typeof known === "number" && Number.isFinite(known)
      ? shareBar(known, percentText(known))
      : "-";
  },
  ...more,
});

/** @type {(title: string, width: number, value: (row: number) => string | null | undefined, more?: Partial<Column>) => Column} */
export const textColumn = (title, width, value, more) => ({
  title,
  width,
  style: "text",
  value,
  show: (row) => value(row) ?? "-",
  ...more,
});

/**
 * Shows the short name, and saves the full one.
 * @param {Names} names
 * @param {(row: number) => string} name
 * @param {(row: number) => string | undefined} [tint]
 * @returns {Column}
 */
export const nameColumn = (names, name, tint) => ({
  title: "Name",
  width: 330,
  style: "wide",
  value: name,
  searchText: (row) => names.searchText(name(row)),
  show: (row) => names.element(name(row), tint?.(row)),
});
