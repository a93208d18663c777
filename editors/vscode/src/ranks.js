// The files of one job's ranks.

/**
 * Those of a folder's names that differ from `name` only in the number after "rank", in order.
 * @param {string} name
 * @param {string[]} names
 */
function ranksOf(name, names) {
  /** @param {string} one */
  const withoutRank = (one) => one.replace(/(rank[-_]?)\d+/g, "$1/");
  return names
    .filter((other) => withoutRank(other) === withoutRank(name))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
}

module.exports = { ranksOf };
