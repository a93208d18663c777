// The HTML report's tables: their figures and names, and sorting, filtering, resizing and saving.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import {
  cells,
  column,
  hoverOver,
  near,
  openTab,
  pageTest,
  press,
  rowWith,
  savedRows,
  sortBy,
  text,
} from "./page_driver.js";
import { captures, gpuprof, report } from "./page_samples.js";

const widthOf = async (page, selector) =>
  (await page.locator(selector).first().boundingBox()).width;

pageTest("tables sort both ways, with the unknown last", ["tangled"], async (page) => {
  const copy = "[CUDA memcpy DtoH]";
  await openTab(page, "Device work");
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
});

for (const flags of [[], ["--max-events", "100"]]) {
  pageTest(
    `tables and histograms are exact ${flags.join(" ")}`,
    ["simulated", ...flags],
    async (page) => {
      const { gpu_activities: expected, completeness } = report("simulated", "summary");
      await openTab(page, "Device work");
      assert.deepEqual(
        (await savedRows(page)).map((row) => [row.Name, row.Calls, row["Time (ns)"]]),
        expected.map((row) => [row.name, row.calls, row.total_ns]),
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
  "kernels' names are short and distinct, and a click gives the full one",
  ["train_operators"],
  async (page) => {
    await openTab(page, "Device work");
    const names = await column(page, 0);
    assert.equal(new Set(names).size, names.length);
    assert.match(
      names.slice(0, 3).join(),
      /^cutlass_\w+_tn_align1,cutlass_\w+_nn_align1,cutlass_\w+_nt_align1$/,
    );
    const cutOff = (part) =>
      page
        .locator(`#panels tbody tr:nth-child(-n+3) ${part}`)
        .evaluateAll((parts) => parts.map((one) => one.scrollWidth > one.clientWidth));
    assert.deepEqual(await cutOff(".name-front"), [false, false, false]);

    // The pane of details takes room only while it has some, and the names then keep their ends.
    assert.equal(await widthOf(page, "#panels"), 1280);
    await rowWith(page, "tn_align1").click();
    const [{ name }] = report("train_operators", "summary").gpu_activities;
    assert.equal(await text(page, "#details .full-name"), name);
    assert.deepEqual(await cutOff(".name-front"), [true, true, true]);
    assert.ok((await widthOf(page, "#panels .name-end")) > 120);
    await page.getByRole("button", { name: "Close" }).click();
    assert.equal(await widthOf(page, "#panels"), 1280);

    // A name is found as it is shown, and by what only the full one has.
    const shortened = names.find((one) => one.startsWith("vectorized_elementwise_kernel<"));
    await page.getByLabel("Filter").fill(shortened);
    assert.deepEqual(await column(page, 0), [shortened]);
    await page.getByLabel("Filter").fill("align1::Params");
    assert.deepEqual(await column(page, 0), names.slice(0, 3));
  },
);

pageTest("a click beside a column's title sorts too", ["tangled"], async (page) => {
  await openTab(page, "Device work");
  const head = page.locator("#panels th:visible").first();
  const { width, height } = await head.boundingBox();
  await head.click({ position: { x: width - 20, y: height / 2 } });
  assert.equal(await head.getAttribute("aria-sort"), "ascending");
});

pageTest("columns resize by a drag and by keys", ["tangled"], async (page) => {
  await openTab(page, "Device work");
  const name = await widthOf(page, "#panels th");
  const { x, y } = await page.locator("#panels .grip").first().boundingBox();
  await page.mouse.move(x + 3, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 303, y + 5, { steps: 2 });
  await page.mouse.up();
  near(await widthOf(page, "#panels td"), name + 300, 1);
  const share = await widthOf(page, "#panels th:nth-child(2)");
  await page.locator("#panels th").getByRole("button", { name: "Share" }).press("Shift+ArrowRight");
  near(await widthOf(page, "#panels td:nth-child(2)"), share + 40, 1);
  near(await widthOf(page, "#panels td"), name + 300, 1);
});

pageTest(
  "scopes fold, and a filter looks through all of them",
  ["train_operators"],
  async (page) => {
    const all = report("train_operators", "scopes").scopes.map(
      (row) => row.path.join(" / ") || "(no scope)",
    );
    await openTab(page, "Scopes");
    assert.ok((await cells(page)).length <= 40 && all.length > 200);
    assert.deepEqual(
      (await savedRows(page)).map((row) => row.Name),
      all,
    );
    await page.getByRole("button", { name: "Fold all", exact: true }).click();
    const outermost = await column(page, 0);
    assert.deepEqual(
      outermost,
      all.filter((path) => !path.includes(" / ")),
    );
    await rowWith(page, "step").getByRole("button").click();
    assert.deepEqual((await column(page, 0)).slice(0, 3), ["step", "data", "forward"]);
    await press(page, "ArrowDown", "ArrowRight");
    assert.match((await column(page, 0))[2], /^aten::/);
    await press(page, "ArrowUp", "ArrowLeft");
    assert.deepEqual(await column(page, 0), outermost);

    await page.getByLabel("Filter").fill("aten::mm");
    assert.deepEqual(
      await column(page, 0),
      all.filter((path) => path.includes("aten::mm")),
    );
    await press(page, "Escape");
    assert.deepEqual(await column(page, 0), outermost);
  },
);

pageTest(
  "names stay text",
  ["names", "--title", "</title><script>alert(2)</script>"],
  async (page) => {
    const attack = "</script><img src=x onerror=alert(1)>";
    assert.equal(await page.title(), "</title><script>alert(2)</script> · gpuprof");
    for (const tab of [
      "Device work",
      "API calls",
      "Scopes",
      "Operators",
      "Flame graph",
      "Events",
    ]) {
      await openTab(page, tab);
      const names = await page
        .locator("#panels .name")
        .evaluateAll((all) => all.map((name) => name.title));
      for (const name of [
        attack,
        "<!--<script>",
        "line\\nend\\r\\x1b[2J",
        "größe 😀 ]]> &amp;",
        "bad\\xff",
      ])
        assert.ok(names.includes(name), `${name} in ${tab}`);
    }
    await hoverOver(page, 14_500, /<img[^]*grid/);
    await openTab(page, "Roofline");
    assert.ok((await page.locator("#roofline svg").textContent()).includes(attack));
    assert.equal(await page.locator("img").count(), 0);
  },
);

pageTest(
  "a saved table quotes names as the command does, and has only the filtered rows",
  ["names"],
  async (page) => {
    const download = async () => {
      const [file] = await Promise.all([
        page.waitForEvent("download"),
        page.getByRole("button", { name: "Save as CSV" }).click(),
      ]);
      assert.equal(file.suggestedFilename(), "device-work.csv");
      return readFileSync(await file.path(), "utf8")
        .trimEnd()
        .split("\n");
    };
    await openTab(page, "Device work");
    const [titles, ...lines] = await download();
    assert.match(titles, /^"Name","Share \(%\)","Time \(ns\)","Calls",/);
    const own = gpuprof("report", ...captures("names"), "--format", "csv");
    assert.equal(lines.length, 12);
    for (const line of lines) assert.ok(own.includes(`,${/^"([^"]|"")*"/.exec(line)[0]}\n`), line);

    await page.getByLabel("Filter").fill("cmd");
    assert.match(
      (await download()).slice(1).join("\n"),
      /^"'=cmd\|'\/C calc'!A0",8\.3+\d*,1009,1,[\d,]*$/,
    );
  },
);
