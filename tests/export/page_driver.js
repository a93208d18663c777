// What the tests of the HTML report in Chromium share. They use only the mouse and the keyboard.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { painted, startBrowser } from "./browser.js";
import { exportPage } from "./page_samples.js";

const browser = await startBrowser();
if (!browser) {
  console.log("skipped: needs Chromium and playwright-core, which scripts/get-viewers installs");
  process.exit(77);
}
after(() => browser.close());

/**
 * A test of the page for these captures and flags, in a laptop's window. The page may log nothing,
 * and request nothing.
 */
export function pageTest(title, words, body) {
  test(title, async () => {
    const address = exportPage(...words);
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(60_000);
    const noise = [];
    page.on("console", (message) => noise.push(message.text()));
    page.on("pageerror", (error) => noise.push(error.stack));
    page.on("dialog", (dialog) => noise.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(address) || noise.push(request.url()));
    try {
      await page.goto(address);
      assert.deepEqual(noise, []);
      assert.equal(await page.locator("#loading").count(), 0);
      await painted(page);
      await body(page);
      await painted(page);
    } finally {
      await page.close();
    }
    assert.deepEqual(noise, []);
  });
}

export async function viewOf(page) {
  await painted(page);
  const { start, end } = await page.locator("#visible").evaluate((shown) => ({ ...shown.dataset }));
  return { start: Number(start), end: Number(end), length: end - start };
}

/** The place of a time on the screen, on the ruler. The names of the tracks take 200 pixels. */
export async function placeOf(page, time) {
  const view = await viewOf(page);
  const box = await page.locator("#canvas").boundingBox();
  return {
    x: box.x + 200 + ((time - view.start) / view.length) * (box.width - 204),
    y: box.y + 12,
    box,
  };
}

/** Moves the pointer down the tracks at that time, until the tooltip matches. */
export async function hoverOver(page, time, pattern) {
  const { x, box } = await placeOf(page, time);
  for (let y = box.y + 32; y < box.y + box.height; y += 11) {
    await page.mouse.move(x, y);
    const tooltip = await page
      .locator("#tooltip")
      .evaluate((tip) => (tip.hidden ? "" : tip.innerText));
    if (pattern.test(tooltip)) return { x, y: y + 1, tooltip };
  }
  assert.fail(`no event at ${time} matches ${pattern}`);
}

export async function dragOnRuler(page, start, end) {
  const [from, to] = [await placeOf(page, start), await placeOf(page, end)];
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 3 });
  await page.mouse.up();
}

export const pixelAt = (page, { x, y }) =>
  page.locator("#canvas").evaluate(
    (canvas, [x, y]) => {
      const box = canvas.getBoundingClientRect();
      // Through a copy, since the browser warns of a canvas that is read often.
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(canvas, Math.ceil(box.x - x), Math.ceil(box.y - y));
      return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    },
    [x, y],
  );

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Gives the timeline the whole window. */
export const enlargeTimeline = (page) => press(page, "z", "z");

export const cells = (page, rows = "#panels tbody tr") =>
  page
    .locator(rows)
    .evaluateAll((lines) => lines.map((line) => [...line.cells].map((cell) => cell.textContent)));
export const column = async (page, index) => (await cells(page)).map((row) => row[index]);
export const markedRow = async (page) => (await cells(page, "#panels tr[aria-current]"))[0];
export const rowWith = (page, hasText) => page.locator("#panels tbody tr", { hasText }).first();
export const text = (page, selector) => page.locator(selector).innerText();
export const focusedText = (page) => page.evaluate(() => document.activeElement.textContent);
export const openTab = (page, name) => page.getByRole("tab", { name, exact: true }).click();
export const shownTab = (page) => page.getByRole("tab", { selected: true }).innerText();
export const sortBy = (page, name) =>
  page.locator("#panels th").getByRole("button", { name }).click();
export const near = (value, wanted, within) =>
  assert.ok(Math.abs(value - wanted) <= within, `${value} is not ${wanted}`);

/** The nanoseconds of a time as the page writes it. */
export function nanoseconds(written) {
  const [, number, unit] = /([\d.]+)\s(ns|µs|ms|s)/.exec(written);
  return Number(number) * 1000 ** ["ns", "µs", "ms", "s"].indexOf(unit);
}

/** The page writes four digits of a time. */
export const sameTime = (written, ns) => near(nanoseconds(written), ns, ns / 1000);

/** Saves a table as an editor would, and returns its rows as objects with the titles as keys. */
export async function savedRows(page, table = "#panels") {
  await page.evaluate(() =>
    document.addEventListener("gpuprof:save", (save) => {
      save.preventDefault();
      window.saved = save.detail.text;
    }),
  );
  await page.locator(table).getByRole("button", { name: "Save as CSV" }).click();
  const lines = (await page.evaluate(() => window.saved)).trimEnd().split("\n");
  const [titles, ...rows] = lines.map((line) =>
    [...`,${line}`.matchAll(/,(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(([, quoted, bare]) =>
      quoted !== undefined ? quoted.replaceAll('""', '"') : bare ? Number(bare) : null,
    ),
  );
  return rows.map((row) => Object.fromEntries(titles.map((title, at) => [title, row[at]])));
}
