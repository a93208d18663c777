// The main uses of the HTML report, in Firefox. The other page tests go into depth, in Chromium.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { startFirefox } from "./firefox.js";
import { exportPage, folder, lateRanks, report } from "./page_samples.js";

const firefox = await startFirefox(folder);
if (!firefox) {
  console.log("skipped: needs Firefox, which scripts/test-firefox installs");
  process.exit(77);
}
after(() => firefox.close());

/** The page may log nothing, and request nothing. */
function firefoxTest(title, names, body) {
  test(title, { timeout: 300_000 }, async () => {
    await firefox.open(exportPage(names));
    assert.equal(await firefox.evaluate(() => document.getElementById("loading")), null);
    await body();
    await firefox.evaluate(() => null);
    assert.deepEqual(firefox.noise.splice(0), []);
  });
}

const firstCells = () =>
  firefox.evaluate(() =>
    [...document.querySelectorAll("#panels tbody tr")].map((row) => row.cells[0].textContent),
  );
const viewLength = () =>
  firefox.evaluate(() => {
    const { start, end } = document.getElementById("visible").dataset;
    return end - start;
  });

test("a message and a request would be noticed", { timeout: 300_000 }, async () => {
  await firefox.open(
    "data:text/html,<script>console.warn('noise')</script><img src='data:,other'>",
  );
  await firefox.evaluate(() => null);
  assert.deepEqual([...new Set(firefox.noise.splice(0))].sort(), ["data:,other", "noise"]);
});

for (const names of [
  "train_operators",
  "train_counters",
  "pc_samples",
  "stacks_step",
  lateRanks,
  "names",
]) {
  firefoxTest(`every tab opens, and fits the window: ${names.split(" ")[0]}`, names, async () => {
    for (const id of await firefox.evaluate(() =>
      [...document.querySelectorAll("[role=tab]")].map((tab) => tab.id),
    )) {
      await firefox.click(`#${id}`);
      const state = () => {
        const { scrollWidth, scrollHeight } = document.documentElement;
        const hasText = document.getElementById("panels").textContent.length > 20;
        return [
          document.querySelector("[aria-selected=true]").id,
          hasText,
          scrollWidth,
          scrollHeight,
        ];
      };
      assert.deepEqual(await firefox.evaluate(state), [id, true, 1280, 720]);
    }
  });
}

firefoxTest("the timeline is painted, and follows the mouse", "tangled", async () => {
  const { y, width } = await firefox.box("#canvas");
  const xOf = (time) => 200 + ((width - 204) * time) / 6000;
  const copy = [xOf(4590), y + 73];
  const pixel = (left, top) => [
    ...document.getElementById("canvas").getContext("2d").getImageData(left, top, 1, 1).data,
  ];
  assert.deepEqual(await firefox.evaluate(pixel, copy[0], 73), [0xf0, 0xb2, 0x3a, 255]);
  await firefox.drag(copy);
  assert.match(await firefox.text("#details"), /memcpy DtoH[^]*300 ns/);
  await firefox.drag([xOf(3500), y + 12], [xOf(4000), y + 12], [xOf(5200), y + 12]);
  assert.deepEqual((await firstCells()).slice(0, 3), ["[CUDA memcpy DtoH]", "node", "cudaMemcpy"]);
  await firefox.wheel(600, Math.round(y) + 60, -400);
  await firefox.until(() => document.getElementById("visible").dataset.start > 0);
  assert.ok((await viewLength()) < 3000);
});

firefoxTest("keys choose, select and search", "tangled", async () => {
  await firefox.press("t", "ArrowDown", "l");
  assert.match(await firefox.text("#details"), /^cudaLaunchKernel/);
  await firefox.press("Escape", "0", "Shift+ArrowRight", "Shift+ArrowRight");
  assert.equal(await firefox.text("#panels .toolbar button.link"), "480 ns from 3.000 µs");
  await firefox.click("#device-work-tab");
  await firefox.press("/", "o", "d", "Enter", "Enter");
  assert.deepEqual(
    [await firefox.text("#matches"), await firstCells()],
    ["2 of 13", ["odd", "node"]],
  );
  await firefox.press("Escape");
  assert.equal(await firefox.text("#matches"), "2 of 13");
  await firefox.press("Escape");
  assert.deepEqual([await firefox.text("#matches"), (await firstCells()).length], ["", 5]);
});

firefoxTest("the address survives a reload, and Back works", "train_operators", async () => {
  const { context } = firefox;
  const whole = await viewLength();
  await firefox.click("#steps-tab");
  await firefox.until(() => location.hash === "#tab=steps");
  await firefox.click("#steps p button");
  await firefox.until(() => location.hash.includes("view="));
  await firefox.send("browsingContext.reload", { context, wait: "complete" });
  assert.ok((await viewLength()) < whole / 2);
  assert.match(await firefox.text(".step-plot + .footnote"), /GPU busy/);
  await firefox.send("browsingContext.traverseHistory", { context, delta: -1 });
  await firefox.until(() => location.hash === "#tab=steps");
  assert.equal(await viewLength(), whole);
});

firefoxTest(
  "names are told apart, columns resize, and a table is saved",
  "train_operators",
  async () => {
    await firefox.click("#device-work-tab");
    assert.match(
      (await firstCells()).slice(0, 3).join(),
      /^cutlass\w+tn_align1,\w+nn_align1,\w+nt_align1$/,
    );
    const [{ width }, { x, y }] = [
      await firefox.box("#panels td"),
      await firefox.box("#panels .grip"),
    ];
    await firefox.drag([x + 3, y + 5], [x + 50, y + 5], [x + 103, y + 5]);
    assert.ok(Math.abs((await firefox.box("#panels td")).width - width - 100) <= 2);

    await firefox.click("#panels .toolbar > button:last-child");
    const file = join(folder, "device-work.csv");
    const [{ name }] = report("train_operators", "summary").gpu_activities;
    while (!existsSync(file) || !readFileSync(file, "utf8")) await setTimeout(50);
    assert.ok(readFileSync(file, "utf8").split("\n")[1].startsWith(`"${name}",`));
  },
);

firefoxTest("the straggler is named, and its line is offered to an editor", lateRanks, async () => {
  assert.match(await firefox.text(".straggler"), /^Straggler: rank 2/);
  await firefox.evaluate(() =>
    document.addEventListener("gpuprof:open-source", (open) => {
      open.preventDefault();
      window.opened = open.detail;
    }),
  );
  await firefox.click(".straggler [data-path]");
  const { straggler_file: path, straggler_line: line } = report(lateRanks, "collectives");
  assert.deepEqual(await firefox.evaluate(() => window.opened), { path, line });
});
