// The captures that the tests of the HTML report open, and the command's reports on them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const folder = mkdtempSync(join(tmpdir(), "gpuprof-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
execFileSync(join(dirname(process.env.GPUPROF), "write_samples"), [folder]);

/** Simulates a job on two hosts whose clocks disagree, in which rank 5 is late. */
export function jobOnTwoHosts() {
  execFileSync(join(dirname(process.env.GPUPROF), "simulate_job"), [folder, "16", "4", "2"]);
  return Array.from({ length: 16 }, (_, rank) => `job.rank${rank}`).join(" ");
}

/** Four ranks under FSDP, of which rank 2 is late in the scope step/input. */
export const lateRanks = [0, 1, 2, 3].map((rank) => `nccl_fsdp_late_of_four.${rank}`).join(" ");

export const gpuprof = (...words) =>
  execFileSync(process.env.GPUPROF, words, { stdio: "pipe", encoding: "utf8", maxBuffer: 1e9 });

/** The files of some names with spaces between them: stored captures, or made-up ones. */
export const captures = (names) =>
  names.split(" ").map((name) => {
    const stored = [`../data/${name}.gpuprof`, `../data/programs/${name}.gpuprof.gz`]
      .map((path) => fileURLToPath(new URL(path, import.meta.url)))
      .find(existsSync);
    return stored ?? join(folder, `${name}.gpuprof`);
  });

export const report = (names, view, ...flags) =>
  JSON.parse(gpuprof("report", ...captures(names), "--view", view, "--format", "json", ...flags));

const pages = new Map();

/** Returns the page's address. */
export function exportPage(names, ...flags) {
  const key = JSON.stringify([names, flags]);
  if (!pages.has(key)) {
    const file = join(folder, `${pages.size}.html`);
    gpuprof("export", ...captures(names), "-o", file, ...flags);
    pages.set(key, pathToFileURL(file).href);
  }
  return pages.get(key);
}
