// The HTML report's timeline.
import assert from "node:assert/strict";

import { painted } from "./browser.js";
import {
  cells,
  column,
  dragOnRuler,
  enlargeTimeline,
  hoverOver,
  markedRow,
  near,
  openTab,
  pageTest,
  pixelAt,
  placeOf,
  press,
  rowWith,
  sameTime,
  savedRows,
  shownTab,
  text,
  viewOf,
} from "./page_driver.js";
import { report } from "./page_samples.js";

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
  await press(page, "d");
  near((await viewOf(page)).start, before.start + before.length / 10, 1);
  await press(page, "w");
  near((await viewOf(page)).length, before.length / 1.4, 1);
  await press(page, "0");
  await page.getByRole("button", { name: "Zoom in" }).click();
  assert.deepEqual(await viewOf(page), { start: 1500, end: 4500, length: 3000 });
});

pageTest(
  "an event is drawn at its time, and leads to its row and its launch",
  ["tangled"],
  async (page) => {
    await openTab(page, "Scopes");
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
    assert.equal((await markedRow(page))[0], "[CUDA memcpy DtoH]");
    await page.locator("#details").getByRole("button", { name: "cudaMemcpy" }).click();
    assert.equal((await markedRow(page))[0], "cudaMemcpy");
    await press(page, "f");
    near((await viewOf(page)).length, 500 / 0.8, 1);

    await press(page, "0");
    await enlargeTimeline(page);
    const queued = await hoverOver(page, 900, /^queued: /);
    await page.mouse.click(100, queued.y);
    assert.match((await hoverOver(page, 2860, /^queued: odd/)).tooltip, /duration\s+2\.110 µs/);
    assert.match((await hoverOver(page, 1700, /^dram__bytes/)).tooltip, /value\s+100\.5/);
    assert.match((await hoverOver(page, 1700, /^Allocated memory/)).tooltip, /4\.000 KiB/);
  },
);

pageTest("a row marks its events, and dims the others", ["tangled"], async (page) => {
  const copy = await hoverOver(page, 4590, /^\[CUDA memcpy DtoH\][^]*size/);
  const even = await hoverOver(page, 1200, /^even[^]*grid/);
  await openTab(page, "Device work");
  await painted(page);
  const before = await pixelAt(page, even);
  await rowWith(page, "even").click();
  await painted(page);
  assert.equal(await text(page, "#matches"), "10 matches");
  near((await pixelAt(page, even))[0], before[0], 60);
  assert.ok((await pixelAt(page, copy))[2] > 200);
  await openTab(page, "Events");
  assert.deepEqual(await column(page, 2), Array(10).fill("even"));

  await openTab(page, "Scopes");
  await rowWith(page, "helper").click();
  await openTab(page, "Events");
  assert.deepEqual(await column(page, 2), ["helper", "cudaFree"]);
  await rowWith(page, "cudaFree").click();
  assert.match(await text(page, "#details"), /^cudaFree[^]*outer \/ helper/);
});

pageTest("a range adds up what lies in it", ["tangled"], async (page) => {
  await dragOnRuler(page, 3500, 5200);
  const rows = (await cells(page)).map((row) => row.slice(0, 4));
  assert.deepEqual(rows.slice(0, 3), [
    ["[CUDA memcpy DtoH]", "copy_dtoh", "1", "300 ns"],
    ["node", "kernel", "3", "0 ns"],
    ["cudaMemcpy", "call", "1", "500 ns"],
  ]);
  near(parseFloat(rows.find((row) => row[0] === "outer")[3]), 1.5, 0.01);
  await press(page, "Escape");
  assert.match(await text(page, "#panels"), /Drag on the ruler/);
});

pageTest("a double click fits a selection, and keeps it", ["tangled"], async (page) => {
  await dragOnRuler(page, 3500, 4700);
  const totals = await cells(page);
  // On the ruler, on empty space in the queue, and on the copy.
  const { y: queue } = await hoverOver(page, 4590, /^\[CUDA memcpy DtoH\][^]*size/);
  for (const [time, y] of [
    [3700, (await placeOf(page, 0)).y],
    [3700, queue],
    [4500, queue],
  ]) {
    await press(page, "0");
    await page.mouse.dblclick((await placeOf(page, time)).x, y);
    near((await viewOf(page)).length, 1200 / 0.8, 15);
    assert.deepEqual(await cells(page), totals);
  }
  await page.mouse.dblclick((await placeOf(page, 4500)).x, queue);
  near((await viewOf(page)).length, 300 / 0.8, 1);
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

pageTest(
  "a scope has its device time, and is projected onto its queue",
  ["rank1"],
  async (page) => {
    const host = await hoverOver(page, 2500, /^step[^]*Host/);
    assert.match(host.tooltip, /duration\s+3\.000 µs.*\s+device time\s+17\.00 µs in 1 operation/);
    const projected = await hoverOver(page, 20_000, /^step[^]*Stream 7 scopes/);
    assert.match(projected.tooltip, /duration\s+17\.00 µs[^]*start\s+5\.000 µs/);
    await page.mouse.click(projected.x, projected.y);
    await press(page, "l");
    assert.match(
      await text(page, "#details"),
      /^step[^]*start\s+1\.000 µs\s+on the device\s+Stream 7/,
    );
  },
);

pageTest(
  "a real step's projections span its work, also that of autograd's thread",
  ["train_operators"],
  async (page) => {
    const { scopes } = report("train_operators", "scopes");
    const backward = scopes.find((row) => row.path.join("/") === "step/backward");
    await page.locator("#search").fill("backward");
    await openTab(page, "Events");
    const calls = (await savedRows(page)).filter((row) => row.Name === "backward");
    assert.equal(calls.length, backward.calls);
    const sums = { device: 0, span: 0 };
    for (const call of calls) {
      await press(page, "Escape", "0");
      const middle = call["Start (ns)"] + call["Duration (ns)"] / 2;
      const { x, y } = await hoverOver(page, middle, /^backward[^]*device time[^]*Host/);
      await page.mouse.click(x, y);
      await press(page, "l");
      const details = await text(page, "#details");
      assert.match(details, /^backward[^]*Stream 7 scopes/);
      sums.span += Number(/\(([\d,]+) ns\)/.exec(details)[1].replaceAll(",", ""));
      sums.device += Number(/device time\s+([\d.]+) ms/.exec(details)[1]);
    }
    assert.equal(sums.span, backward.gpu_span_ns);
    sameTime(`${sums.device} ms`, backward.gpu_ns);
  },
);

pageTest("each call of a scope has its own detail", ["train_operators"], async (page) => {
  await page.locator("#search").fill("[768, 50257]]");
  await openTab(page, "Events");
  const products = (await column(page, 2)).filter((name) => name.startsWith("aten::mm "));
  assert.equal(new Set(products).size, 3);
});

pageTest(
  "many threads leave the device in view, and idle queues take one line",
  ["jax"],
  async (page) => {
    await press(page, "t", "ArrowDown");
    assert.match(await text(page, "#details"), /track\s+Stream 14/);
    assert.equal(await page.locator("#tracks").evaluate((tracks) => tracks.scrollTop), 0);
    await hoverOver(page, 3e9, /, Host/);
  },
);

pageTest("dark follows the system, and the button", ["rank0"], async (page) => {
  const corner = async () => {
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
    await press(page, "Enter");
    assert.ok((await viewOf(page)).start <= 560);
  },
);

pageTest("losses are announced", ["tangled"], async (page) => {
  assert.match(await text(page, "#banners"), /incomplete/);
  await page.locator("#banners").getByRole("button").click();
  assert.equal(await shownTab(page), "Notes");
  assert.match(await text(page, "#notes"), /1 pending/);
});

pageTest("windows that kept only totals are announced", ["format-1-run"], async (page) => {
  assert.match(await text(page, "#banners"), /only totals/);
  for (let index = 0; index < (await page.locator("#process option").count()); index++) {
    await page.locator("#process").selectOption({ index });
    assert.doesNotMatch(await text(page, "#verdict"), /No time was recorded/);
  }
});
