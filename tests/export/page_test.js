// The HTML report in a browser, driven by the mouse and the keyboard alone.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { painted, startBrowser } from "./browser.js";

const browser = await startBrowser();
if (!browser) {
  console.log("skipped: needs Chromium and playwright-core, which scripts/get-viewers installs");
  process.exit(77);
}
const folder = mkdtempSync(join(tmpdir(), "gpuprof-page-"));
execFileSync(join(dirname(process.env.GPUPROF), "write_samples"), [folder]);
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const gpuprof = (...words) => execFileSync(process.env.GPUPROF, words, { stdio: "pipe" });
const report = (name, view) =>
  JSON.parse(gpuprof("report", capture(name), "--view", view, "--format", "json"));

function capture(name) {
  const stored = fileURLToPath(new URL(`../data/${name}.gpuprof`, import.meta.url));
  return existsSync(stored) ? stored : join(folder, `${name}.gpuprof`);
}

/** A test of the page for these captures and flags. It may log nothing, and request nothing. */
function pageTest(title, words, body) {
  test(title, async () => {
    const file = join(folder, "page.html");
    const names = words[0].split(" ").map(capture);
    gpuprof("export", ...names, "-o", file, ...words.slice(1));
    const page = await browser.newPage({ viewport: { width: 1400, height: 1600 } });
    page.setDefaultTimeout(120_000);
    const noise = [];
    const address = pathToFileURL(file).href;
    page.on("console", (message) => noise.push(message.text()));
    page.on("pageerror", (error) => noise.push(error.stack));
    page.on("dialog", (dialog) => noise.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url() === address || noise.push(request.url()));
    await page.goto(address);
    assert.deepEqual(noise, []);
    assert.equal(await page.locator("#loading").count(), 0);
    await painted(page);
    await body(page);
    await painted(page);
    await page.close();
    assert.deepEqual(noise, []);
  });
}

async function viewOf(page) {
  await painted(page);
  const { start, end } = await page.locator("#visible").evaluate((shown) => ({ ...shown.dataset }));
  return { start: Number(start), end: Number(end), length: end - start };
}

/** The place of a time on the screen, on the ruler. The names of the tracks take 200 pixels. */
async function placeOf(page, time) {
  const box = await page.locator("#canvas").boundingBox();
  const view = await viewOf(page);
  return {
    x: box.x + 200 + ((time - view.start) / view.length) * (box.width - 204),
    y: box.y + 12,
    box,
  };
}

/** Moves the pointer down the tracks at that time, until the tooltip matches. */
async function hoverOver(page, time, pattern) {
  const { x, box } = await placeOf(page, time);
  for (let y = box.y + 34; y < box.y + box.height; y += 9) {
    await page.mouse.move(x, y);
    const tooltip = await page
      .locator("#tooltip")
      .evaluate((tip) => (tip.hidden ? "" : tip.innerText));
    if (pattern.test(tooltip)) return { x, y, tooltip };
  }
  assert.fail(`no event at ${time} matches ${pattern}`);
}

const pixelAt = (page, { x, y }) =>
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

const cells = (page, rows = "#panels tbody tr") =>
  page
    .locator(rows)
    .evaluateAll((lines) => lines.map((line) => [...line.cells].map((cell) => cell.textContent)));
const column = async (page, index) => (await cells(page)).map((row) => row[index]);
const text = (page, selector) => page.locator(selector).innerText();
const openTab = (page, name) => page.getByRole("tab", { name }).click();
const sortBy = (page, name) => page.locator("#panels th").getByRole("button", { name }).click();
const near = (value, wanted, within) =>
  assert.ok(Math.abs(value - wanted) <= within, `${value} is not ${wanted}`);

pageTest("it opens on the verdict and the advice of a real run", ["format-1"], async (page) => {
  await page.locator("#process").selectOption({ index: 1 });
  const verdict = await text(page, "#verdict");
  assert.match(verdict, /vector_add_cuda[^]*Mixed[^]*Copies[^]*cudaMemcpy[^]*Many small copies/);
  await page.locator(".finding").first().getByRole("button", { name: "Show" }).click();
  assert.equal(await text(page, "#matches"), "23 matches");
});

pageTest("the wheel, a drag, keys and buttons move the view", ["tangled"], async (page) => {
  assert.deepEqual(await viewOf(page), { start: 0, end: 6000, length: 6000 });
  const { x, y } = await placeOf(page, 1500);
  await page.mouse.move(x, y + 60);
  await page.mouse.wheel(0, -400);
  await page.waitForFunction(() => document.getElementById("visible").dataset.start > 0);
  const zoomed = await viewOf(page);
  assert.ok(zoomed.length < 3000);
  near((await placeOf(page, 1500)).x, x, 4);

  await page.mouse.down();
  await page.mouse.move(x - 200, y + 60, { steps: 4 });
  await page.mouse.up();
  near((await placeOf(page, 1500)).x, x - 200, 5);

  const before = await viewOf(page);
  await page.keyboard.press("d");
  near((await viewOf(page)).start, before.start + before.length / 10, 1);
  await page.keyboard.press("w");
  near((await viewOf(page)).length, before.length / 1.4, 1);
  await page.keyboard.press("0");
  await page.getByRole("button", { name: "Zoom in" }).click();
  assert.deepEqual(await viewOf(page), { start: 1500, end: 4500, length: 3000 });
});

pageTest(
  "an event is drawn at its time, and leads to its row and its launch",
  ["tangled"],
  async (page) => {
    const copy = await hoverOver(page, 4590, /^\[CUDA memcpy DtoH\][^]*size/);
    assert.match(
      copy.tooltip,
      /duration\s+300 ns\s+start\s+4\.300 µs\s+size\s+1\.000 MiB[^]*scope\s+outer/,
    );
    assert.deepEqual(await pixelAt(page, copy), [0xf0, 0xb2, 0x3a]);
    assert.deepEqual(
      await pixelAt(page, { ...copy, x: (await placeOf(page, 4650)).x }),
      [255, 255, 255],
    );

    await page.mouse.click(copy.x, copy.y);
    assert.equal((await cells(page, "#panels [aria-current]"))[0][0], "[CUDA memcpy DtoH]");
    await page.locator("#details").getByRole("button", { name: "cudaMemcpy" }).click();
    assert.equal((await cells(page, "#panels [aria-current]"))[0][0], "cudaMemcpy");
    await page.keyboard.press("f");
    near((await viewOf(page)).length, 500 / 0.8, 1);

    await page.keyboard.press("0");
    assert.match((await hoverOver(page, 2860, /^queued: odd/)).tooltip, /duration\s+2\.110 µs/);
    assert.match((await hoverOver(page, 1700, /^dram__bytes/)).tooltip, /value\s+100\.5/);
    assert.match((await hoverOver(page, 1700, /^Allocated memory/)).tooltip, /4\.000 KiB/);
  },
);

pageTest("a row marks its events, and dims the others", ["tangled"], async (page) => {
  const copy = await hoverOver(page, 4590, /^\[CUDA memcpy DtoH\][^]*size/);
  const even = await hoverOver(page, 1200, /^even[^]*grid/);
  await page.mouse.move(0, 0);
  await painted(page);
  const before = await pixelAt(page, even);
  await page.locator("#panels tbody tr", { hasText: "even" }).click();
  await painted(page);
  assert.equal(await text(page, "#matches"), "10 matches");
  near((await pixelAt(page, even))[0], before[0], 60);
  assert.ok((await pixelAt(page, copy))[2] > 200);
  await openTab(page, "Events");
  assert.deepEqual(await column(page, 2), Array(10).fill("even"));

  await openTab(page, "Scopes");
  await page.locator("#panels tbody tr", { hasText: "helper" }).click();
  await openTab(page, "Events");
  assert.deepEqual(await column(page, 2), ["helper", "cudaFree"]);
  await page.locator("#panels tbody tr").last().click();
  assert.match(await text(page, "#details"), /^cudaFree[^]*outer \/ helper/);
});

pageTest("search visits each match once, in order of time", ["tangled"], async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("ODE");
  assert.equal(await text(page, "#matches"), "3 matches");
  await openTab(page, "Events");
  const visit = async (key) => {
    await page.locator("#search").press(key);
    return page.locator("#panels [aria-current]").evaluate((row) => row.sectionRowIndex);
  };
  const visited = [];
  for (const key of ["Enter", "Enter", "Enter", "Enter", "Shift+Enter", "Shift+Enter"])
    visited.push(await visit(key));
  assert.deepEqual(visited, [0, 1, 2, 0, 2, 1]);
  const view = await viewOf(page);
  assert.ok(view.start < 4100 && view.end > 4100 && view.length < 6000);
  await page.locator("#search").fill("nothing of that name");
  assert.equal(await text(page, "#matches"), "0 matches");
});

pageTest("a range adds up what lies in it", ["tangled"], async (page) => {
  const [from, to] = [await placeOf(page, 3500), await placeOf(page, 5200)];
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 3 });
  await page.mouse.up();
  const rows = (await cells(page)).map((row) => row.slice(0, 4));
  assert.deepEqual(rows.slice(0, 3), [
    ["[CUDA memcpy DtoH]", "copy_dtoh", "1", "300 ns"],
    ["node", "kernel", "3", "0 ns"],
    ["cudaMemcpy", "call", "1", "500 ns"],
  ]);
  near(parseFloat(rows.find((row) => row[0] === "outer")[3]), 1.5, 0.01);
  await page.keyboard.press("Escape");
  assert.match(await text(page, "#panels"), /Drag on the ruler/);
});

pageTest("tables sort both ways, with the unknown last", ["tangled"], async (page) => {
  const copy = "[CUDA memcpy DtoH]";
  assert.deepEqual(await column(page, 0), ["even", "odd", copy, "node", "unfinished"]);
  await sortBy(page, "Max");
  assert.deepEqual(await column(page, 0), [copy, "even", "odd", "node", "unfinished"]);
  await sortBy(page, "Max");
  assert.deepEqual(await column(page, 0), ["node", "even", "odd", copy, "unfinished"]);
  await sortBy(page, "Name");
  assert.deepEqual(await column(page, 0), [copy, "even", "node", "odd", "unfinished"]);

  await openTab(page, "Events");
  await page.getByLabel("Type").selectOption("call");
  await sortBy(page, "Duration");
  assert.deepEqual((await column(page, 2)).slice(0, 3), ["cudaMemcpy", "cudaMalloc", "cudaFree"]);
  await page.getByLabel("Type").selectOption("");
  await page.getByLabel("Filter").fill("unfin");
  assert.deepEqual((await cells(page))[0].slice(0, 3), ["pending", "-", "unfinished"]);
  assert.match(await text(page, "#banners"), /incomplete/);
  assert.match(await text(page, "#notes"), /1 pending/);
});

pageTest("the critical path is the report's", ["simulated"], async (page) => {
  const onPath = report("simulated", "critical-path").segments.filter(
    (one) => one.kind === "kernel",
  );
  await page.getByLabel("Critical path only").check();
  await openTab(page, "Events");
  await page.getByLabel("Type").selectOption("operation");
  const kernels = (await column(page, 2)).filter((name) => !name.startsWith("["));
  assert.ok(kernels.length > 0);
  assert.deepEqual(
    kernels,
    onPath.map((one) => one.name),
  );
});

for (const flags of [[], ["--max-events", "100"]]) {
  pageTest(
    `tables and histograms are exact ${flags.join(" ")}`,
    ["simulated", ...flags],
    async (page) => {
      const { gpu_activities: expected, completeness } = report("simulated", "summary");
      const rows = (await cells(page)).map((row) => [row[0], Number(row[3])]);
      assert.deepEqual(
        rows,
        expected.map((row) => [row.name, row.calls]),
      );
      const counted = await page
        .locator(".histogram")
        .evaluateAll((all) =>
          all.map((bars) => [...bars.children].reduce((sum, bar) => sum + parseInt(bar.title), 0)),
        );
      assert.deepEqual(
        counted,
        expected.map((row) => row.calls),
      );

      await openTab(page, "Events");
      const listed = parseInt(await text(page, "#panels output"));
      assert.equal(/timeline is coarser/.test(await text(page, "#banners")), flags.length > 0);
      if (flags.length === 0) assert.equal(listed, completeness.kept);
      else
        assert.ok(
          listed <= 100 && (await column(page, 2)).some((name) => /and \d+ more/.test(name)),
        );
    },
  );
}

pageTest(
  "names stay text",
  ["names", "--title", "</title><script>alert(2)</script>"],
  async (page) => {
    const attack = "</script><img src=x onerror=alert(1)>";
    assert.equal(await page.title(), "</title><script>alert(2)</script> · gpuprof");
    for (const tab of ["Device work", "API calls", "Scopes"]) {
      await openTab(page, tab);
      const names = await column(page, 0);
      for (const name of [
        attack,
        "<!--<script>",
        "line\\nend\\r\\x1b[2J",
        "größe 😀 ]]> &amp;",
        "bad\\xff",
      ]) {
        assert.ok(names.includes(name), `${name} in ${tab}`);
      }
    }
    await hoverOver(page, 14_500, /^<\/script><img[^]*grid/);
    assert.ok((await page.locator("#roofline svg").textContent()).includes(attack));
    assert.equal(await page.locator("img").count(), 0);
  },
);

pageTest(
  "ranks stand side by side, and the slowest is explained",
  ["rank0 rank1"],
  async (page) => {
    assert.match(await text(page, "#verdict"), /^rank 1/);
    const first = await hoverOver(page, 14_000, /^stencil[^]*rank 0[^]*grid/);
    const second = await hoverOver(
      page,
      14_000,
      /^stencil[^]*start\s+12\.000 µs[^]*rank 1[^]*grid/,
    );
    await page.mouse.click(first.x, (await placeOf(page, 0)).y + 26);
    assert.ok((await hoverOver(page, 14_000, /^stencil[^]*rank 1[^]*grid/)).y < second.y);
    assert.match(await text(page, "#roofline"), /GPUPROF_WORK/);
    assert.match(await text(page, "#top-down"), /--metrics top_down/);
  },
);

pageTest("the roofline and the top-down tree", ["counted"], async (page) => {
  assert.equal(await page.locator("#roofline .roof").count(), 4);
  assert.deepEqual(
    (await cells(page, "#roofline tbody tr")).map((row) => row[5]),
    ["83.3% of dram", "88.9% of fp32"],
  );
  const tree = page.locator(".tree").first();
  assert.equal(await tree.locator(".dominant").innerText(), "long scoreboard 80.0%");
  const [leaf, whole] = [await tree.locator(".dominant").boundingBox(), await tree.boundingBox()];
  near(leaf.width / whole.width, 0.8, 0.01);
  await page.locator('[data-kernel="chain"] .mark').first().click();
  assert.equal((await cells(page, "#panels [aria-current]"))[0][0], "chain");
});

pageTest("dark follows the system, and the button", ["rank0"], async (page) => {
  const corner = async () => {
    await painted(page);
    const { box } = await placeOf(page, 0);
    return (await pixelAt(page, { x: box.x + 5, y: box.y + 10 }))[0];
  };
  await page.emulateMedia({ colorScheme: "dark" });
  await page.getByRole("button", { name: "Light" }).waitFor();
  assert.ok((await corner()) < 50);
  await page.getByRole("button", { name: "Light" }).click();
  assert.equal(await corner(), 255);
});

pageTest("a filter is announced", ["windows", "--scope", "helper", "--pass", "2"], async (page) => {
  assert.match(await text(page, "#banners"), /Only the scope helper, pass 2/);
  assert.deepEqual(await viewOf(page), { start: 8100, end: 8400, length: 300 });
  await openTab(page, "Device work");
  assert.match(await text(page, "#panels"), /No device work/);
});

pageTest(
  "a launch from before the chosen time can be reached",
  ["tangled", "--start", "2us", "--end", "3us"],
  async (page) => {
    assert.deepEqual(await viewOf(page), { start: 2000, end: 3000, length: 1000 });
    await page.locator("#search").fill("cudaLaunchKernel");
    await page.keyboard.press("Enter");
    assert.ok((await viewOf(page)).start <= 560);
  },
);

pageTest("a name in the verdict leads to its own kind of event", ["counters"], async (page) => {
  await page.locator(".longest").getByRole("button", { name: "saxpy" }).click();
  assert.equal(await text(page, "#matches"), "1 match");
  assert.equal(await page.getByRole("tab", { selected: true }).innerText(), "Device work");
});

pageTest("a profile of nothing says so", ["empty"], async (page) => {
  assert.match(await text(page, "#banners"), /no windows/);
  for (const tab of ["API calls", "Scopes", "Events", "Selection"]) await openTab(page, tab);
});

pageTest("windows that kept only totals are announced", ["format-1-run"], async (page) => {
  assert.match(await text(page, "#banners"), /only totals/);
  for (let index = 0; index < (await page.locator("#process option").count()); index++) {
    await page.locator("#process").selectOption({ index });
    assert.doesNotMatch(await text(page, "#verdict"), /No time was recorded/);
  }
});
