// Headless Chromium, for the tests and the benchmark of the HTML report.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Null if Chromium or its driver is not installed. */
export async function startBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);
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
