// How long the HTML report takes to open, and to redraw at each zoom, in headless Chromium without
// a GPU. Usage: node benchmarks/page_benchmark.js BIN_FOLDER [EVENTS]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { painted, startBrowser } from "../tests/export/browser.js";

const [bin, events = "1000000"] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "gpuprof-page-"));
const [capture, file] = [join(folder, "run.gpuprof"), join(folder, "run.html")];
execFileSync(join(bin, "analysis_benchmark"), ["--write", events, capture]);
let started = performance.now();
execFileSync(join(bin, "gpuprof"), ["export", capture, "-o", file]);
const seconds = () => ((performance.now() - started) / 1000).toFixed(2);
console.log(`export: ${seconds()} s, ${(statSync(file).size / 1e6).toFixed(1)} MB`);

/** Reading a pixel makes the browser finish what it has put off, so that is timed too. */
function timeFrames() {
  const request = requestAnimationFrame;
  window.frameTimes = [];
  window.requestAnimationFrame = (paint) =>
    request(() => {
      const start = performance.now();
      paint();
      document.getElementById("canvas").getContext("2d").getImageData(0, 0, 1, 1);
      window.frameTimes.push(performance.now() - start);
    });
}

const browser = await startBrowser();
if (!browser) throw new Error("run scripts/get-viewers first");
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
await page.addInitScript(timeFrames);
started = performance.now();
await page.goto(pathToFileURL(file).href);
await page.waitForFunction(() => document.getElementById("visible").dataset.end);
await painted(page);
const openTime = seconds();
await page.getByRole("tab", { name: "Notes" }).click();
console.log(`open: ${openTime} s, ${await page.locator("#notes p").first().innerText()}`);
// The timeline gets the whole window, which is the most there can be to draw.
for (const key of ["z", "z"]) await page.keyboard.press(key);

/** Each step's longest frame, from the whole run down to 10 ns. */
async function zoomIn(title) {
  await page.locator("#canvas").press("0");
  const times = [];
  for (let length = Infinity; length > 10.5;) {
    await painted(page);
    await page.evaluate(() => (window.frameTimes = []));
    await page.keyboard.press("w");
    await painted(page);
    times.push(await page.evaluate(() => Math.max(...window.frameTimes)));
    length = await page.locator("#visible").evaluate(({ dataset }) => dataset.end - dataset.start);
  }
  times.sort((a, b) => a - b);
  const [median, longest] = [times[times.length >> 1], times.at(-1)];
  console.log(
    `${title}: ${times.length} zooms, median ${median.toFixed(1)} ms, longest ${longest.toFixed(1)} ms`,
  );
}

await zoomIn("redraw");
started = performance.now();
await page.locator("#search").fill("launch");
await painted(page);
console.log(`search: ${seconds()} s, ${await page.locator("#matches").innerText()}`);
await zoomIn("redraw with a search");
await page.keyboard.press("Escape");
await page.keyboard.press("z");
for (const name of ["Steps", "Scopes", "Flame graph", "Events"]) {
  started = performance.now();
  await page.getByRole("tab", { name }).click();
  await painted(page);
  console.log(`the tab ${name}: ${seconds()} s`);
}
await browser.close();
rmSync(folder, { recursive: true });
