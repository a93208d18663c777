// The page of `gpuprof diff --format html`, in a browser.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { startBrowser } from "../export/browser.js";

const browser = await startBrowser();
if (!browser) {
  console.log("skipped: needs Chromium and playwright-core, which scripts/get-viewers installs");
  process.exit(77);
}
const folder = mkdtempSync(join(tmpdir(), "gpuprof-diff-"));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const data = (name) => fileURLToPath(new URL(`../data/${name}`, import.meta.url));

function saved(name, content) {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

/** A trace in PyTorch's format, with one launch of the kernel for each duration. */
function trace(file, name, microseconds, blocks = () => 1) {
  const traceEvents = microseconds.map((dur, index) => {
    const args = { device: 0, stream: 7, correlation: index + 1, grid: [blocks(dur), 1, 1] };
    return { ph: "X", cat: "kernel", name, pid: 0, tid: 7, ts: 1e4 * (index + 1), dur, args };
  });
  return saved(file, { traceEvents });
}

/** A test of the page for these arguments. It may log nothing, request nothing, and must fit. */
function diffTest(title, words, status, body) {
  test(title, async () => {
    const done = spawnSync(process.env.GPUPROF, ["diff", ...words(), "--format", "html"]);
    assert.equal(done.status, status, String(done.stderr));
    const file = join(folder, "page.html");
    writeFileSync(file, done.stdout);
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    const noise = [];
    const address = pathToFileURL(file).href;
    page.on("console", (message) => noise.push(message.text()));
    page.on("pageerror", (error) => noise.push(error.stack));
    page.on("request", (request) => request.url() === address || noise.push(request.url()));
    await page.goto(address);
    await body(page);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    await page.close();
    assert.deepEqual(noise, []);
  });
}

/** The left and right edges of each element, in pixels. */
const edgesOf = (locator) =>
  locator.evaluateAll((all) =>
    all.map((one) => one.getBoundingClientRect()).map(({ left, right }) => ({ left, right })),
  );

const planted = () => [data("gate-base.gpuprof"), data("gate-planted.gpuprof")];

diffTest(
  "the verdict and the slower row come first, and the rest unfold",
  planted,
  1,
  async (page) => {
    assert.equal(
      await page.locator("#verdict").innerText(),
      "Regression: 1 row is over 5% slower.",
    );
    assert.match(await page.locator("#tally").innerText(), /^1 slower · \d+ same$/);
    const shown = page.locator("article:visible");
    assert.equal(await shown.count(), 1);
    assert.match(await shown.innerText(), /brief.*slower.*18\.944us → 20\.768us, \+9\.6%/s);
    const box = await shown.boundingBox();
    assert.ok(box.y + box.height < 720);

    const summary = page.locator("#unchanged > summary");
    for (let presses = 0; presses < 5; presses++) {
      if (await summary.evaluate((one) => one === document.activeElement)) break;
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    assert.equal(await shown.count(), await page.locator("article").count());
    assert.ok((await shown.count()) > 3);
  },
);

diffTest("the page follows the light or dark scheme", planted, 1, async (page) => {
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    const style = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return Number(style.match(/\d+/)[0]);
  };
  assert.ok((await brightness("light")) > 200 && (await brightness("dark")) < 50);
});

const twoPeaks = () => [
  trace("base.json", "k", [...Array(30).fill(100), ...Array(3).fill(200)]),
  trace("new.json", "k", [...Array(30).fill(200), ...Array(15).fill(300)]),
];

diffTest("both sides are drawn on one axis", twoPeaks, 1, async (page) => {
  const chart = page.locator("#changed figure").first();
  const base = await edgesOf(chart.locator(".base rect"));
  const current = await edgesOf(chart.locator(".new rect"));
  assert.deepEqual([base.length, current.length], [2, 2]);
  assert.deepEqual(base[1], current[0]);
  const width = base[0].right - base[0].left;
  assert.ok(
    Math.abs(base[1].left - base[0].left - (current[1].left - current[0].left)) < 2 * width,
  );
  const heights = await chart
    .locator(".new rect")
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().height));
  assert.ok(Math.abs(heights[0] - 2 * heights[1]) <= 2);
  const [median] = await edgesOf(chart.locator(".base .median"));
  assert.ok(Math.abs(median.left - base[0].left) < 1.5 * width);
  assert.equal(await chart.locator("circle").count(), 0);
});

function folders() {
  return [100, 300].map((time) => {
    mkdirSync(join(folder, `runs-${time}`));
    for (let run = 0; run < 5; run++)
      trace(`runs-${time}/${run}.json`, "k", Array(9).fill(time + run));
    return join(folder, `runs-${time}`);
  });
}

diffTest("each run of a folder is a dot", folders, 1, async (page) => {
  const base = await edgesOf(page.locator("#changed .base circle"));
  const current = await edgesOf(page.locator("#changed .new circle"));
  assert.deepEqual([base.length, current.length], [5, 5]);
  assert.ok(base.at(-1).right < current[0].left);
});

const nvbench = () => [data("import/nvbench.json"), data("import/nvbench.json")];

diffTest("a file with only statistics gets no histogram", nvbench, 0, async (page) => {
  assert.equal(await page.locator("article:visible").count(), 0);
  await page.locator("#unchanged > summary").click();
  assert.match(await page.locator("figcaption").first().innerText(), /Neither side has a distrib/);
  assert.equal(await page.locator("rect").count(), 0);
});

const markup = `</summary><img src="x" onerror="alert(1)">&amp;"'`;
const longName = `void ns::kernel<${"Argument, ".repeat(40)}${markup}>(float*, int)`;
const named = () => [100, 200].map((us) => trace(`<i>${us}.json`, longName, Array(9).fill(us)));

diffTest("a name is short, and in full and as text after a click", named, 1, async (page) => {
  const name = page.locator("#changed .name");
  assert.ok((await name.innerText()).length <= 80);
  await name.locator("summary").click();
  assert.equal(await name.locator("code").innerText(), longName);
  assert.match(await page.locator("header").innerText(), /<i>100\.json → .*<i>200\.json/);
  assert.equal(await page.locator("img, i").count(), 0);
});

const twoSizes = () =>
  [100, 200].map((us) => {
    const times = [...Array(20).fill(20), ...Array(9).fill(us)];
    return trace(`sizes-${us}.json`, "void ns::scale(float*)", times, (dur) => (dur > 20 ? 64 : 2));
  });

diffTest("a short name keeps the launch size", twoSizes, 1, async (page) => {
  assert.match(await page.locator("#changed .name").innerText(), /^scale with \(64 1 1\)/);
});
