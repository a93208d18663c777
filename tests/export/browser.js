// Headless Chromium, for the tests and the benchmark of the HTML report.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of the first of these programs that is installed. */
export const findProgram = (...names) =>
  process.env.PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);

/** Null if Chromium or its driver is not installed. */
export async function startBrowser() {
  const executablePath = findProgram("chromium", "google-chrome");
  const driver = await import("playwright-core").catch(() => null);
  if (!executablePath || !driver) return null;
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  return driver.chromium.launch({ executablePath, args });
}

/** Resolves once what was asked for has been painted. */
export const painted = (page) =>
  page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
