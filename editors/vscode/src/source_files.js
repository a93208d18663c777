// Finds the source file that a profile names, which may have been recorded on another machine.
const { stat } = require("node:fs/promises");
const path = require("node:path");

/** @param {string} file */
const partsOf = (file) =>
  path.posix
    .normalize(file)
    .split("/")
    .filter((part) => part !== "" && part !== "..");

/** @param {string} file */
const isFile = (file) =>
  stat(file).then(
    (found) => found.isFile(),
    () => false,
  );

/**
 * How many names the two paths have in common at their ends.
 * @param {string[]} parts
 * @param {string} file
 */
function commonEnding(parts, file) {
  const other = partsOf(file);
  let count = 0;
  while (count < parts.length && parts.at(-1 - count) === other.at(-1 - count)) count++;
  return count;
}

/**
 * Resolves to `file` if one file is surely the recorded one, and otherwise to those that may be.
 * @param {string} recorded
 * @param {string[]} roots The workspace's folders, and the profile's own.
 * @param {(glob: string) => Promise<string[]>} search Lists the workspace's files that match.
 * @returns {Promise<{ file?: string, candidates: string[] }>}
 */
async function findSource(recorded, roots, search) {
  if (path.isAbsolute(recorded) && (await isFile(recorded)))
    return { file: path.normalize(recorded), candidates: [] };

  const parts = partsOf(recorded);
  const name = parts.at(-1);
  if (!name) return { candidates: [] };
  // A library's utils.py is not the project's, so there a folder's name must match too.
  const isLibrary = /\/((site|dist)-packages|lib\/python[\d.]+|include)\//.test(recorded);
  for (let count = parts.length; count >= (isLibrary ? 2 : 1); count--) {
    for (const root of roots) {
      const file = path.join(root, ...parts.slice(-count));
      if (await isFile(file)) return { file, candidates: [] };
    }
  }

  const found = await search(`**/${name.replace(/[^\w.-]/g, "*")}`);
  const best = Math.max(1, ...found.map((file) => commonEnding(parts, file)));
  const candidates = found.filter((file) => commonEnding(parts, file) === best).sort();
  const isSure = candidates.length === 1 && (best > 1 || parts.length === 1);
  return isSure ? { file: candidates[0], candidates: [] } : { candidates };
}

module.exports = { findSource };
