// The HTML report's answers, against the command's reports on the same real programs.
import assert from "node:assert/strict";
import { join } from "node:path";

import {
  cells,
  column,
  focusedText,
  hoverOver,
  markedRow,
  near,
  openTab,
  pageTest,
  pixelAt,
  press,
  rowWith,
  sameTime,
  savedRows,
  shownTab,
  text,
  viewOf,
} from "./page_driver.js";
import { captures, folder, gpuprof, jobOnTwoHosts, lateRanks, report } from "./page_samples.js";

pageTest("it opens on the verdict and the advice of a real run", ["format-1"], async (page) => {
  await page.locator("#process").selectOption({ index: 2 });
  const verdict = await text(page, "#verdict");
  assert.match(verdict, /vector_add_cuda[^]*Mixed[^]*Copies[^]*cudaMemcpy[^]*Many small copies/);
  await page.locator(".finding").first().getByRole("button", { name: "Show" }).click();
  assert.equal(await text(page, "#matches"), "23 matches");
});

pageTest("the headline's share is the first part of its bar", ["h100-vector-add"], async (page) => {
  const { bounds, causes, window_ns: whole } = report("h100-vector-add", "critical-path");
  const share = bounds[0].total_ns / whole;
  // The copies themselves are a small part of what they cost.
  assert.ok(
    bounds[0].bound === "copy" && causes.find(({ kind }) => kind === "copy").total_ns < whole / 10,
  );
  const percent = `${(100 * share).toFixed(1)}%`;
  assert.ok((await text(page, "#verdict")).includes(`take ${percent} of the critical path`));
  assert.ok((await text(page, "#bounds")).startsWith(`copies and their calls ${percent}`));
  const bar = page.locator("#verdict .bar");
  near(
    (await bar.locator("span").first().boundingBox()).width / (await bar.boundingBox()).width,
    share,
    0.01,
  );
});

pageTest("a name in the verdict leads to its own kind of event", ["counters"], async (page) => {
  await page.locator(".longest").getByRole("button", { name: "saxpy" }).click();
  assert.equal(await text(page, "#matches"), "1 match");
  assert.equal(await shownTab(page), "Device work");
});

pageTest("after a long start-up, the verdict is on the steady state", ["jax"], async (page) => {
  assert.equal(await text(page, "#verdict h2"), "Launch-bound in the steady state");
  const shares = (said) => said.match(/[\d.]+% of the (start-up|steady state)/g).slice(0, 3);
  assert.deepEqual(
    shares((await page.locator(".finding > p:first-child").allTextContents()).join()),
    shares(gpuprof("report", ...captures("jax"), "--view", "advice")),
  );
  await page.getByRole("button", { name: "Zoom to the steady state" }).click();
  assert.ok((await viewOf(page)).length < 30e6);
});

pageTest("the steps are the report's, and lead to the slowest", ["jax"], async (page) => {
  const { steps, differences } = report("jax", "steps");
  await openTab(page, "Steps");
  assert.deepEqual(
    (await savedRows(page)).map((row) => [
      row.Step,
      row["Duration (ns)"],
      row["GPU busy (ns)"],
      row.Kernels,
    ]),
    steps.map((row) => [row.index, row.duration_ns, row.gpu_busy_ns, row.kernels]),
  );
  assert.equal(await page.locator(".step-plot button").count(), steps.length);
  const slowest = steps.reduce((one, other) => (other.duration_ns > one.duration_ns ? other : one));
  await page
    .locator("#steps p")
    .getByRole("button", { name: `step ${slowest.index}, at` })
    .click();
  const view = await viewOf(page);
  assert.ok(view.start < slowest.start_ns && view.end > slowest.start_ns + slowest.duration_ns);
  assert.ok(view.length < 1.3 * slowest.duration_ns);
  assert.equal((await markedRow(page))[0], String(slowest.index));
  sameTime(
    await text(page, "#steps .longest .figure >> nth=0"),
    differences[0].time_ns - differences[0].usual_ns,
  );

  await page.locator(".step-plot [aria-current]").focus();
  await press(page, "ArrowRight", "Enter");
  assert.equal((await markedRow(page))[0], String(slowest.index + 1));
  const heightOf = async (step) =>
    (
      await page
        .locator(".step-whole")
        .nth(step.index - 1)
        .boundingBox()
    ).height;
  near(
    (await heightOf(steps[20])) / (await heightOf(steps[30])),
    steps[20].duration_ns / steps[30].duration_ns,
    0.05,
  );
});

pageTest(
  "operators are added up as in the report, and by their shapes",
  ["train_operators"],
  async (page) => {
    const expected = report("train_operators", "scopes", "--flat").flat_scopes;
    await openTab(page, "Operators");
    const rows = await savedRows(page);
    assert.deepEqual(
      rows
        .map((row) => [row.Name, row.Calls, row.Kernels, row["GPU (ns)"], row["Own GPU (ns)"]])
        .sort(),
      expected.map((row) => [row.name, row.calls, row.kernels, row.gpu_ns, row.own_gpu_ns]).sort(),
    );
    assert.deepEqual([rows[0].Name, rows[0].Calls, rows[0].Kernels], ["aten::mm", 57, 57]);
    await rowWith(page, "aten::mm").click();
    assert.match(
      await text(page, "#details"),
      /by shapes.*\s+10\.12 ms\s+\[\[4096, 768\], \[768, 50257\]\]/i,
    );
    await openTab(page, "Events");
    await page.getByLabel("Type").selectOption("operation");
    const work = await savedRows(page);
    assert.equal(
      work.reduce((sum, row) => sum + row["Duration (ns)"], 0),
      rows[0]["GPU (ns)"],
    );
  },
);

const flame = (page, hasText) => page.locator(".flame", { hasText }).first();
const flameShare = async (page, name) =>
  (await flame(page, name).boundingBox()).width /
  (await page.locator(".flames").boundingBox()).width;

pageTest(
  "the flame graph divides device time by scope, and zooms",
  ["train_operators"],
  async (page) => {
    const { scopes } = report("train_operators", "scopes");
    const timeOf = (path) => scopes.find((row) => row.path.join("/") === path).gpu_ns;
    await openTab(page, "Flame graph");
    near(await flameShare(page, /^backward/), timeOf("step/backward") / timeOf("step"), 0.003);
    await flame(page, /^All device time/).focus();
    await press(page, "ArrowDown", "ArrowDown", "ArrowRight");
    assert.match(await focusedText(page), /^forward/);
    sameTime(await text(page, "#flame-graph output"), timeOf("step/forward"));
    await press(page, "Enter");
    near(await flameShare(page, /^forward/), 1, 0.003);
    await flame(page, "tn_align1").click();
    assert.equal(await text(page, "#matches"), "3 matches");
    await flame(page, /^All device time/).click();
    assert.ok((await flameShare(page, /^forward/)) < 0.5);
  },
);

pageTest(
  "with stacks, the flame graph has the lines of the stacks view",
  ["stacks_step"],
  async (page) => {
    const sites = report("stacks_step", "stacks").call_sites;
    const whole = sites.reduce((sum, site) => sum + site.gpu_ns, 0);
    await openTab(page, "Flame graph");
    for (const line of [5, 10, 21])
      near(
        await flameShare(page, RegExp(`stacks_step.py:${line}\\D`)),
        sites.find((site) => site.line === line).gpu_ns / whole,
        0.003,
      );
    const own = await page.locator(".flame").count();
    await page.getByLabel("Frames").selectOption("all");
    assert.ok((await page.locator(".flame").count()) > 2 * own);
  },
);

pageTest(
  "a chosen kernel has its stack, and a backward one its forward operator's",
  ["stacks_step"],
  async (page) => {
    await page.locator("#search").fill("tanh_backward_kernel");
    await press(page, "Enter");
    assert.match(
      await text(page, "#details"),
      /line\s+stacks_step.py:10 in forward[^]*backward work/,
    );
    assert.deepEqual(
      await page.locator("#stack > .frame", { hasText: "stacks_step" }).allTextContents(),
      ["stacks_step.py:10 in forward", "stacks_step.py:18 in <module>"],
    );
    await page.locator("#stack summary").first().click();
    assert.ok(await page.locator("#stack details .frame").first().isVisible());
    await page.getByText("Full name").click();
    assert.match(
      await text(page, "#details .full-name"),
      /void at::native::vectorized_elementwise_kernel</,
    );
  },
);

pageTest("source lines have their samples and stalls", ["pc_samples"], async (page) => {
  const { lines, kernels } = report("pc_samples", "source");
  await openTab(page, "Source lines");
  assert.deepEqual((await cells(page))[0].slice(0, 6), [
    "known",
    "lines_program.cu:19",
    "62.1%",
    "500,097",
    "earlier arithmetic",
    "75.0%",
  ]);
  await page.getByLabel("Also those under 1%").check();
  assert.deepEqual(
    (await savedRows(page)).map((row) => [row.Kernel, row.Line, row.Samples, row["Main stall"]]),
    lines.map((row) => [row.kernel, `${row.file}:${row.line}`, row.samples, row.stall]),
  );
  await openTab(page, "Roofs and stalls");
  assert.deepEqual(
    await column(page, 2),
    kernels.map((kernel) => kernel.stall),
  );
  await rowWith(page, "gather").click();
  assert.match(
    await text(page, "#details"),
    /fewer and wider[^]*99\.7%\s+lines_program.cu:29 memory queue full/,
  );
});

pageTest(
  "a line's text is shown as text, and an instruction has no link",
  ["sampled"],
  async (page) => {
    await openTab(page, "Source lines");
    const [line, instruction] = await cells(page);
    assert.deepEqual(
      [line[1], line[4], line[6]],
      ['scale "<1>".cu:2', "global memory", 'out[i] = in[i] < 0 ? "</script><img src=x>" : 0;'],
    );
    assert.equal(instruction[1], "+0x10");
    const paths = await page
      .locator("#panels [data-path]")
      .evaluateAll((all) => all.map((link) => link.dataset.path));
    assert.deepEqual(paths, [join(folder, 'scale "<1>".cu')]);
    assert.match(await text(page, "#panels .toolbar"), /without the 3 least sampled lines/);
  },
);

pageTest(
  "with counters, it opens on the heaviest kernels, their roofs and their stalls",
  ["train_counters"],
  async (page) => {
    assert.equal(await text(page, "#banners"), "");
    assert.equal(
      await text(page, "#verdict h2"),
      "The heaviest kernel reaches 8.8% of its tensor roof",
    );
    for (const tab of ["Device work", "Roofs and stalls"]) {
      await openTab(page, tab);
      assert.match(
        (await column(page, 0)).slice(0, 3).join(),
        /tn_align1,.*nn_align1,.*nt_align1$/,
      );
    }
    assert.deepEqual((await cells(page))[0].slice(1, 6), [
      "3.353 ms",
      "tensor",
      "≥ 8.8%",
      "global memory",
      "41.8%",
    ]);

    await openTab(page, "Roofline");
    const boxes = await page
      .locator("#roofline .number")
      .evaluateAll((numbers) => numbers.map((one) => one.getBoundingClientRect().toJSON()));
    assert.equal(boxes.length, 12);
    const isApart = (a, b) =>
      a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
    for (const box of boxes)
      assert.ok(boxes.every((other) => other === box || isApart(box, other)));
    assert.ok(boxes.every((box) => box.bottom < 720));
    await openTab(page, "Notes");
    assert.match(await text(page, "#notes"), /kernels_replayed/);
    assert.doesNotMatch(await text(page, "#notes"), /incomplete/);
  },
);

pageTest("the roofline and the top-down tree", ["counted"], async (page) => {
  await openTab(page, "Roofs and stalls");
  assert.deepEqual(
    (await cells(page)).map((row) => row.slice(2, 4)),
    [
      ["dram", "83.3%"],
      ["fp32", "88.9%"],
    ],
  );
  await rowWith(page, "stream").click();
  const tree = page.locator("#details > .branches");
  assert.equal(await tree.locator(".dominant").innerText(), "long scoreboard 80.0%");
  const [leaf, whole] = [await tree.locator(".dominant").boundingBox(), await tree.boundingBox()];
  near(leaf.width / whole.width, 0.8, 0.01);
  await openTab(page, "Roofline");
  assert.equal(await page.locator("#roofline .roof").count(), 4);
  await page.locator('[data-kernel="chain"] .mark').first().click();
  assert.match(await text(page, "#details"), /^chain[^]*88\.9% of fp32/);
});

pageTest("the straggler is named, and the ranks are compared", [lateRanks], async (page) => {
  const job = report(lateRanks, "collectives");
  assert.equal(job.straggler_rank, 2);
  assert.match(
    await text(page, "#verdict"),
    /^Straggler: rank 2[^]*mostly in collectives[^]*The other ranks wait for rank 2/,
  );
  await openTab(page, "Ranks");
  assert.deepEqual(
    (await savedRows(page, "#ranks-table")).map((row) => [
      row["Compute (ns)"],
      row["Communication (ns)"],
      row["Waiting (ns)"],
    ]),
    job.ranks.map((rank) => [rank.compute_ns, rank.communication_ns, rank.wait_ns]),
  );
  assert.deepEqual(
    (await savedRows(page, "#collectives-table")).map((row) => [
      row.Collective,
      row["Size (B)"],
      row["Waiting (ns)"],
      row["Bus B/s"],
    ]),
    job.collectives.map((row) => [row.name, row.bytes, row.wait_ns, row.bus_bytes_per_second]),
  );
  const [most] = await savedRows(page, "#side-by-side-table");
  assert.deepEqual([most.Name, most["Most in"]], ["step / input", "rank 2"]);
});

pageTest("the notes say why launched work did not start", ["nccl_fsdp_late.0"], async (page) => {
  await openTab(page, "Notes");
  assert.match(await text(page, "#notes"), /work_held_up/);
});

pageTest("work without a stack says how to get one", ["jax"], async (page) => {
  await openTab(page, "Device work");
  await page.locator("#panels tbody tr:visible").first().click();
  await page.locator("#next").click();
  assert.match(await text(page, "#details"), /record with --stacks/);
});

pageTest("the tables follow the chosen rank", [lateRanks], async (page) => {
  await openTab(page, "Device work");
  for (const [index, names] of [
    [2, lateRanks.split(" ")[1]],
    [0, lateRanks],
  ]) {
    await page.locator("#process").selectOption({ index });
    assert.deepEqual(
      (await savedRows(page)).map((row) => [row.Name, row.Calls, row["Time (ns)"]]),
      report(names, "summary").gpu_activities.map((row) => [row.name, row.calls, row.total_ns]),
    );
  }
  await page.locator("#process").selectOption("rank 3");
  await page.waitForFunction(() => location.hash.includes("process"));
  await page.reload();
  await openTab(page, "Events");
  assert.ok((await column(page, 3)).every((track) => track.startsWith("rank 3: ")));
});

for (const flags of [[], ["--scope", "step", "--pass", "2"]]) {
  pageTest(
    `all ranks fit the timeline, and their waits are marked ${flags.join(" ")}`,
    [lateRanks, ...flags],
    async (page) => {
      await page.goto(`${page.url()}#view=92000000_140000000`);
      for (const rank of [0, 1, 3]) {
        const wait = await hoverOver(
          page,
          118e6,
          RegExp(`^waits for rank 2[^]*inside\\s+ncclDevKernel[^]*process\\s+rank ${rank}`),
        );
        assert.deepEqual(await pixelAt(page, { x: wait.x, y: wait.y }), [0xf4, 0x77, 0x7c]);
      }
      const transfer = await hoverOver(page, 124.5e6, /^ncclDevKernel[^]*process\s+rank 2/);
      assert.deepEqual(await pixelAt(page, transfer), [0xb5, 0x92, 0xf0]);
    },
  );
}

pageTest(
  "the marked waits add up to the report's",
  ["nccl_fsdp_late.0 nccl_fsdp_late.1"],
  async (page) => {
    const { ranks } = report("nccl_fsdp_late.0 nccl_fsdp_late.1", "collectives");
    const read = async () => {
      const details = await page.locator("#details").textContent();
      const time = /^waits for .*?duration(?:[^(]*\(([\d,]+) ns|(\d+) ns)/.exec(details);
      return { details, ns: time && Number((time[1] ?? time[2]).replaceAll(",", "")) };
    };
    // Unfolds rank 0, and walks along each of its tracks of waits, from the start.
    await press(page, "t", "ArrowDown", "x");
    let sum = 0;
    while (
      !(await read()).details.includes("Host") &&
      !(await read()).details.includes("processrank 1")
    ) {
      await press(page, "0", "ArrowDown");
      if ((await read()).ns === null) continue;
      for (let before; before !== (await read()).details; await press(page, ","))
        before = (await read()).details;
      for (let before, now; before !== (now = await read()).details; await press(page, ".")) {
        sum += now.ns;
        before = now.details;
      }
    }
    assert.equal(sum, ranks[0].wait_ns);
  },
);

pageTest(
  "hosts whose clocks disagree are aligned by their collectives",
  [jobOnTwoHosts()],
  async (page) => {
    await page.locator("#search").fill("AllReduce");
    await openTab(page, "Events");
    await page.getByLabel("Type").selectOption("operation");
    const kernels = await savedRows(page);
    const endsIn = (rank) =>
      kernels
        .filter((row) => row.Track.startsWith(`rank ${rank}:`))
        .map((row) => row["Start (ns)"] + row["Duration (ns)"]);
    assert.equal(endsIn(0).length, 4);
    // The clocks are seconds apart, and a step takes 10 ms.
    endsIn(0).forEach((end, step) => near(endsIn(15)[step], end, 500_000));

    await press(page, "Escape");
    await openTab(page, "Ranks");
    const rows = await savedRows(page, "#side-by-side-table");
    const input = rows.find((row) => row.Name === "step / input");
    assert.equal(input["Most in"], "rank 5");
    assert.ok(input["Most (ns)"] > 2 * input["Median (ns)"]);
  },
);

pageTest("without collectives, the busiest process is explained", ["rank0 rank1"], async (page) => {
  assert.match(await text(page, "#verdict"), /^In rank 1/);
  const first = await hoverOver(page, 14_000, /^stencil[^]*rank 0[^]*grid/);
  const second = /^stencil[^]*start\s+12\.000 µs[^]*rank 1[^]*grid/;
  const { y } = await hoverOver(page, 14_000, second);
  await page.mouse.click(100, first.y);
  assert.ok((await hoverOver(page, 14_000, second)).y > y);
  await openTab(page, "Ranks");
  await page.getByLabel("What to compare").selectOption("Device work");
  assert.deepEqual(await cells(page, "#side-by-side-table tbody tr"), [
    ["stencil", "10.00 µs", "17.00 µs", "7.000 µs", "rank 1"],
  ]);
});

pageTest("a section without data takes one line", ["empty"], async (page) => {
  assert.match(await text(page, "#banners"), /no windows/);
  assert.equal(await page.locator("#tabs .empty").count(), 13);
  for (const tab of await page.locator("#tabs .empty").all()) {
    await tab.click();
    const { height } = await page.locator("#panels > *").boundingBox();
    assert.ok(height > 0 && height < 25, await tab.innerText());
  }
  await press(page, "t", "ArrowDown", ".", "l", "x", "m", "f", "Shift+ArrowRight");
});

pageTest(
  "HSA's calls and packets have tracks, and are no device work",
  ["packets"],
  async (page) => {
    await hoverOver(page, 1600, /hsa_signal_store_screlease/);
    await hoverOver(page, 4000, /^packet: barrier-AND[^]*HSA queue 2/);
    await hoverOver(page, 2000, /^queued packet: barrier-AND/);
    await hoverOver(page, 7000, /^packet: scale/);
    await openTab(page, "Device work");
    const rows = await cells(page);
    assert.equal(rows.length, 1);
    assert.ok(rows[0].includes("scale") && rows[0].includes("1"), String(rows));
  },
);
