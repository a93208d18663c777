// What the HTML report offers to an editor or a notebook that shows it in a frame.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { focusedText, openTab, pageTest, press, shownTab, text } from "./page_driver.js";
import { lateRanks, report } from "./page_samples.js";

/** Returns a function that activates a link by keyboard, and returns what the editor was told. */
async function actAsEditor(page) {
  await page.evaluate(() =>
    document.addEventListener("gpuprof:open-source", (open) => {
      open.preventDefault();
      window.opened = open.detail;
    }),
  );
  return async (selector) => {
    const link = page.locator(`${selector} [data-path]`).first();
    await link.press("Enter");
    const { path, line } = await link.evaluate((one) => ({ ...one.dataset }));
    assert.deepEqual(await page.evaluate(() => window.opened), { path, line: Number(line) });
    assert.equal(await page.locator("#status").isVisible(), false);
    return `${path}:${line}`;
  };
}

pageTest(
  "an editor is told of lines in stacks and in the flame graph",
  ["stacks_step"],
  async (page) => {
    const [{ file }] = report("stacks_step", "stacks").call_sites;
    const open = await actAsEditor(page);
    await page.locator("#search").fill("tanh_kernel");
    await press(page, "Enter");
    assert.equal(await open("#details dl"), `${file}:10`);
    assert.equal(await open("#stack > .frame:last-of-type"), `${file}:18`);
    await press(page, "l");
    assert.match(await text(page, "#details"), /^cudaLaunchKernel/);
    assert.equal(await open("#stack > .frame"), `${file}:10`);

    await openTab(page, "Flame graph");
    await page.locator(".flame").first().focus();
    await press(page, "ArrowDown", "Tab");
    assert.equal(await focusedText(page), "stacks_step.py:22");
    const frames = await page.locator(".flame").count();
    assert.equal(await open(".flame"), `${file}:22`);
    assert.equal(await page.locator(".flame").count(), frames);
  },
);

pageTest("and of the lines of findings", [lateRanks], async (page) => {
  const { straggler_file: file, straggler_line: line } = report(lateRanks, "collectives");
  const open = await actAsEditor(page);
  assert.equal(await open(".straggler"), `${file}:${line}`);
  assert.equal(await open(".finding:has-text('wait for rank 2')"), `${file}:${line}`);
});

pageTest("without an editor, a line is copied", ["pc_samples"], async (page) => {
  const [{ file, line }] = report("pc_samples", "source").lines;
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await openTab(page, "Source lines");
  await page.locator("#panels tbody tr").first().focus();
  await press(page, "Tab", "Enter");
  await page.getByText(`Copied ${file}:${line}`).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${file}:${line}`);
});

pageTest("an editor that takes a table stops the download", ["tangled"], async (page) => {
  const downloads = [];
  page.on("download", (file) => downloads.push(file.suggestedFilename()));
  await page.evaluate(() => {
    const take = (save) => {
      save.preventDefault();
      window.saved = save.detail;
    };
    document.addEventListener("gpuprof:save", take, { once: true });
  });
  for (const tab of ["Scopes", "API calls"]) {
    await openTab(page, tab);
    await page.getByRole("button", { name: "Save as CSV" }).click();
  }
  if (downloads.length === 0) await page.waitForEvent("download");
  assert.deepEqual(downloads, ["api-calls.csv"]);
  const saved = await page.evaluate(() => window.saved);
  assert.equal(saved.name, "scopes.csv");
  assert.match(saved.text, /^"Name",.*\n"outer",1,4900,/);
});

pageTest("the page works where the history does not", ["tangled"], async (page) => {
  await page.evaluate(() => {
    history.pushState = history.replaceState = () => {
      window.refusals = (window.refusals ?? 0) + 1;
      throw new DOMException("refused", "SecurityError");
    };
  });
  await openTab(page, "Scopes");
  await page.waitForFunction(() => window.refusals);
  await openTab(page, "Events");
  assert.equal(await shownTab(page), "Events");

  // As in a notebook. Its page's Back must not step through the report.
  const source = readFileSync(new URL(page.url()), "utf8");
  await page.goto("about:blank");
  const entries = await page.evaluate((srcdoc) => {
    const frame = Object.assign(document.createElement("iframe"), {
      sandbox: "allow-scripts",
      srcdoc,
      width: 1200,
      height: 650,
    });
    document.body.append(frame);
    return history.length;
  }, source);
  const frame = page.frameLocator("iframe");
  await frame.getByRole("tab", { name: "Device work" }).click();
  await frame.locator("#panels tbody tr").first().click();
  assert.equal(await frame.locator("#matches").innerText(), "10 matches");
  assert.equal(await page.evaluate(() => history.length), entries);
});

pageTest("VS Code's theme wins over the system's", ["rank0"], async (page) => {
  for (const [system, classes, paper] of [
    ["light", "vscode-dark", 20],
    ["light", "vscode-high-contrast", 20],
    ["dark", "vscode-light", 255],
    ["dark", "vscode-high-contrast vscode-high-contrast-light", 255],
  ]) {
    await page.emulateMedia({ colorScheme: system });
    await page.evaluate((names) => (document.body.className = names), classes);
    const colour = await page
      .locator("#report")
      .evaluate((all) => getComputedStyle(all).backgroundColor);
    assert.equal(parseInt(colour.slice(4)), paper, classes);
  }
});
