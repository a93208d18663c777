// Runs the gpuprof command.
const { execFile } = require("node:child_process");
const { hostname } = require("node:os");
const path = require("node:path");

const maxOutputMiB = 256;

/**
 * The program to run. Only a trusted workspace may choose it, or supply it.
 * @param {{ globalValue?: string, workspaceValue?: string }} setting
 * @param {{ isTrusted: boolean, folder?: string }} workspace
 */
function programFor(setting, { isTrusted, folder }) {
  const program = (isTrusted && setting.workspaceValue) || setting.globalValue || "gpuprof";
  if (path.isAbsolute(program) || !program.includes("/")) return program;
  if (isTrusted && folder) return path.join(folder, program);
  throw new Error(
    `The setting gpuprof.path is the relative path ${program}, which needs a trusted workspace. ` +
      "Trust this one, or give an absolute path.",
  );
}

/**
 * Resolves to the command's standard output. Rejects with an Error that a user can act on.
 * @param {string} program
 * @param {string[]} words The subcommand and its flags.
 * @param {string[]} files
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
function run(program, words, files, signal) {
  // No shell reads these, and an absolute path cannot be taken for a flag.
  const all = [...words, ...files.map((file) => path.resolve(file))];
  return new Promise((resolve, reject) => {
    execFile(program, all, { signal, maxBuffer: maxOutputMiB << 20 }, (error, stdout, stderr) => {
      if (error) reject(new Error(explain(error, program, stderr)));
      else resolve(stdout);
    }).stdin?.end();
  });
}

/**
 * @param {import("node:child_process").ExecFileException} error
 * @param {string} program
 * @param {string} stderr
 */
function explain(error, program, stderr) {
  if (error.code === "ENOENT" || error.code === "EACCES") {
    const problem = error.code === "ENOENT" ? "was not found" : "cannot be run";
    return (
      `The command ${program} ${problem} on ${hostname()}. Install gpuprof there, for example ` +
      "with pip from its wheel, or give its path in the setting gpuprof.path."
    );
  }
  if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
    return (
      `The report is over ${maxOutputMiB} MiB. Export a part of it with gpuprof export ` +
      "--start and --end, and open that in a browser."
    );
  }
  return stderr.trim() || `${program} failed with ${error.signal ?? error.code}.`;
}

module.exports = { programFor, run };
