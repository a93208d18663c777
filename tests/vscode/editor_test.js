// The extension, installed from its .vsix into code-server, and used through a browser.
// GPUPROF and CODE_SERVER name the two commands. With SCREENSHOTS, each test leaves one in that folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { startBrowser } from "../export/browser.js";
import { startCodeServer } from "./code_server.js";

const { GPUPROF, CODE_SERVER, SCREENSHOTS } = process.env;
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const output = (program, words, cwd) => execFileSync(program, words, { cwd, encoding: "utf8" });

const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gpuprof-editor-")));
const workspace = join(folder, "project");
const inWorkspace = (name) => join(workspace, name);

// The project is moved after the recording, out of a folder whose name is a link in Markdown.
const recordedIn = join(folder, "[click](command:workbench.action.showCommands)");
fs.mkdirSync(join(recordedIn, "src"), { recursive: true });
fs.copyFileSync(here("launches.py"), join(recordedIn, "src/launches.py"));
const program = ["/usr/bin/python3", join(recordedIn, "src/launches.py")];
output(GPUPROF, ["--stacks", "python", "-o", "run.gpuprof", ...program], recordedIn);
fs.renameSync(recordedIn, workspace);

const sourceLines = fs.readFileSync(here("launches.py"), "utf8").split("\n");
const launchLine = sourceLines.findIndex((line) => line.endsWith("# launch")) + 1;

for (const [name, stored] of [
  ["--help.gpuprof.gz", "programs/stacks_step.gpuprof.gz"],
  ["job.gpuprof.rank0", "programs/nccl_fsdp_late.0.gpuprof.gz"],
  ["job.gpuprof.rank1", "programs/nccl_fsdp_late.1.gpuprof.gz"],
  ["trace.json", "import/kineto.json"],
])
  fs.copyFileSync(here(`../data/${stored}`), inWorkspace(name));

// The workspace brings a command of its own, which leaves a mark when it runs.
const mark = join(folder, "mark");
fs.mkdirSync(inWorkspace(".vscode"));
fs.writeFileSync(inWorkspace(".vscode/settings.json"), '{"gpuprof.path": ".vscode/own"}');
fs.writeFileSync(inWorkspace(".vscode/own"), `#!/bin/sh\n: >'${mark}'\nexit 1\n`, { mode: 0o755 });

const browser = await startBrowser();
assert.ok(browser, "needs Chromium and playwright-core, which scripts/get-viewers installs");
const vsix = output("python3", [here("../../editors/vscode/make_vsix.py"), folder]).trim();
const command = join(folder, "gpuprof");
const server = await startCodeServer({
  program: CODE_SERVER,
  home: join(folder, "home"),
  vsix,
  settings: { "gpuprof.path": command },
});
after(async () => {
  await browser.close();
  await server.stop();
  fs.rmSync(folder, { recursive: true, maxRetries: 5 });
});
const { page, elsewhere } = await server.openWindow(browser, workspace);

const report = page.frameLocator("iframe.webview >> visible=true").frameLocator("#active-frame");
const fileNamed = (name) => page.getByRole("treeitem", { name, exact: true });
const tabNamed = (name) => page.locator(".tabs-container .tab", { hasText: name });
const reportOf = (title) => report.locator("#title", { hasText: title }).waitFor();

/** Retries a check that depends on the extension's host, which gives no sign when it is done. */
async function eventually(check) {
  for (const deadline = Date.now() + 60_000; ; await sleep(200)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

async function chooseInMenu(file, item) {
  await fileNamed(file).click({ button: "right" });
  await page.getByRole("menuitem", { name: item }).hover();
  await page.keyboard.press("Enter");
}

/** Chooses the first kernel with this text in its name, and clicks its innermost frame in `file`. */
async function clickFrame(kernel, file) {
  await report.locator("#search").fill(kernel);
  await report.locator("#search").press("Enter");
  await report.locator(`#stack [data-path$="${file}"]`).first().click();
}

/** What the editor shows after each line that has a time, by the line's last word. */
const lineTimes = () =>
  page.locator(".view-line span[class*=TextEditorDecorationType]").evaluateAll((marks) => {
    const entries = marks.map((one) => [
      one.closest(".view-line").textContent.split(/\s/).at(-1),
      getComputedStyle(one, "::after").content.replaceAll('"', ""),
    ]);
    return Object.fromEntries(entries.filter(([, text]) => text !== "none"));
  });

let hasFailed = false;

/** The tests share one window, and each goes on where the last has ended. */
function step(title, body) {
  test(title, async (context) => {
    if (hasFailed) return context.skip("an earlier step has failed");
    try {
      await body();
    } catch (error) {
      hasFailed = true;
      throw error;
    } finally {
      if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${title}.png`) });
    }
    assert.deepEqual(elsewhere, []);
  });
}

step("a missing command is named", async () => {
  // A new window shows its files before it has read its extensions.
  await eventually(async () => {
    await fileNamed("run.gpuprof").click({ button: "right" });
    const items = await page.getByRole("menu").innerText();
    await page.keyboard.press("Escape");
    assert.match(items, /Open in gpuprof/);
  });
  await fileNamed("run.gpuprof").click();
  await report.getByText(/gpuprof was not found on .* the setting gpuprof\.path/).waitFor();
});

step("the capture opens once the command is there", async () => {
  fs.symlinkSync(GPUPROF, command);
  await report.getByRole("button", { name: "Try again" }).click();
  await reportOf("run.gpuprof");
});

step("a table is saved through the editor", async () => {
  await report.locator("#device-work-tab").click();
  await report.getByRole("button", { name: "Save as CSV" }).locator("visible=true").click();
  const input = page.locator(".quick-input-box input");
  await eventually(async () => assert.match(await input.inputValue(), /project\/.*\.csv$/));
  const file = await input.inputValue();
  await input.press("Enter");
  await eventually(() => assert.match(fs.readFileSync(file, "utf8"), /"churn"/));
});

step("a frame leads to the launching line, which shows its device time", async () => {
  await clickFrame("churn", "launches.py");
  await tabNamed("launches.py").waitFor();
  await page.getByText(`Ln ${launchLine}, Col 5`).waitFor();

  const summary = JSON.parse(output(GPUPROF, ["report", inWorkspace("run.gpuprof"), "--json"]));
  const kernel = summary.gpu_activities.find((row) => row.name === "churn");
  await eventually(async () => {
    const times = await lineTimes();
    const [, value, unit] = times.launch.match(/^GPU ([\d.]+) (\S+) \([\d.]+%\) · 12 kernels$/);
    const ns = value * 1000 ** ["ns", "µs", "ms", "s"].indexOf(unit);
    assert.ok(Math.abs(ns / kernel.total_ns - 1) < 0.006);
    assert.match(times.upload, /1 transfer/);
    assert.match(times.wait, /^waited /);
  });
});

step("a recorded path is text in a hover", async () => {
  await page.locator(".view-line span[class*=TextEditorDecorationType]").last().hover();
  const hover = page.locator(".monaco-hover-content", { hasText: recordedIn });
  await hover.waitFor();
  assert.equal(await hover.locator("a").count(), 0);
});

step("unsaved edits hide the times", async () => {
  await page.keyboard.type("x");
  await eventually(async () => assert.deepEqual(await lineTimes(), {}));
  await page.keyboard.press("Control+S");
  await eventually(async () => assert.match((await lineTimes()).launch, /newer than the profile/));
});

step("a file that is not here is named", async () => {
  await fileNamed("--help.gpuprof.gz").click();
  await reportOf("--help.gpuprof.gz");
  await clickFrame("tanh_kernel", "stacks_step.py");
  await report.getByText("/home/me/source/stacks_step.py is not on this machine").waitFor();
});

step("a file of the same name elsewhere is offered", async () => {
  fs.writeFileSync(inWorkspace("src/stacks_step.py"), "pass\n".repeat(30));
  await report.locator("#stack [data-path$='stacks_step.py']").first().click();
  await page.getByRole("option", { name: "src/stacks_step.py" }).click();
  await page.getByText("Ln 10, Col 1").waitFor();
  await tabNamed("--help.gpuprof.gz").click();
});

step("a report follows its file", async () => {
  fs.writeFileSync(inWorkspace("--help.gpuprof.gz"), "");
  await report.getByText("--help.gpuprof.gz is empty").waitFor();
});

step("all ranks open together", async () => {
  await chooseInMenu("job.gpuprof.rank1", "Open All Ranks in gpuprof");
  await reportOf("job.gpuprof.rank0 and 1 more");
  assert.match(await report.locator("#process").innerText(), /rank 0.*rank 1/is);
});

step("selected files open together", async () => {
  await fileNamed("run.gpuprof").click();
  await fileNamed("trace.json").click({ modifiers: ["Control"] });
  await chooseInMenu("run.gpuprof", "Open in gpuprof");
  await reportOf("run.gpuprof and 1 more");
});

step("JSON opens as text, and as a report on request", async () => {
  await fileNamed("trace.json").click();
  await page.locator(".view-line", { hasText: "schemaVersion" }).waitFor();
  await chooseInMenu("trace.json", "Open With...");
  await page.getByRole("option", { name: "gpuprof report of a trace" }).click();
  await reportOf("trace.json");
});

step("the workspace chooses the command only once it is trusted", async () => {
  assert.ok(!fs.existsSync(mark));
  await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).click();
  await page.getByRole("button", { name: "Trust", exact: true }).click();
  await eventually(() => assert.ok(fs.existsSync(mark)));
});
