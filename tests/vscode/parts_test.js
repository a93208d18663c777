// The parts of the VS Code extension that need no editor.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import command from "../../editors/vscode/src/command.js";
import times from "../../editors/vscode/src/line_times.js";
import pages from "../../editors/vscode/src/page.js";
import ranks from "../../editors/vscode/src/ranks.js";
import sources from "../../editors/vscode/src/source_files.js";

const gpuprof = process.env.GPUPROF;
const folder = fs.mkdtempSync(join(tmpdir(), "gpuprof-vscode-"));
after(() => fs.rmSync(folder, { recursive: true }));

const recording = (name) =>
  fileURLToPath(new URL(`../data/programs/${name}.gpuprof.gz`, import.meta.url));
const view = async (name, file) =>
  JSON.parse(await command.run(gpuprof, ["report", "--view", name, "--format", "json"], [file]));

test("only a trusted workspace chooses or supplies the command", () => {
  const setting = { globalValue: "/opt/gpuprof", workspaceValue: "bin/gpuprof" };
  const [trusted, untrusted] = [true, false].map((isTrusted) => ({ isTrusted, folder: "/repo" }));
  assert.equal(command.programFor(setting, trusted), "/repo/bin/gpuprof");
  assert.equal(command.programFor(setting, untrusted), "/opt/gpuprof");
  assert.equal(command.programFor({ workspaceValue: "/tmp/x" }, untrusted), "gpuprof");
  assert.throws(() => command.programFor({ globalValue: "bin/gpuprof" }, untrusted), /trusted/);
});

test("a file's name is neither a flag nor a shell's input", async () => {
  process.chdir(folder);
  for (const name of ["--help", "-", "a b;$(touch made)'\".gpuprof", "[a,b]"]) {
    fs.copyFileSync(recording("stacks_step"), name);
    assert.equal((await view("stacks", name)).call_sites.length, 7);
  }
  assert.ok(!fs.existsSync("made"));
});

test("a failure says what to do, or gives the command's own reason", async () => {
  await assert.rejects(command.run(join(folder, "absent"), [], []), /not found on .*gpuprof\.path/);
  fs.writeFileSync(join(folder, "empty.gpuprof"), "");
  await assert.rejects(command.run(join(folder, "empty.gpuprof"), [], []), /cannot be run/);
  await assert.rejects(view("stacks", join(folder, "empty.gpuprof")), /empty\.gpuprof is empty/);
});

test("the report keeps its policy, which lets the bridge run", async () => {
  const words = ["export", "--to", "html", "-o", "-"];
  const page = await command.run(gpuprof, words, [recording("stacks_step")]);
  const [head] = pages.withBridge(page).split("</head>");
  assert.match(head, /default-src 'none'; script-src 'unsafe-inline';.*acquireVsCodeApi/s);
  assert.throws(() => pages.withBridge("usage: other"), /gpuprof\.path/);
  assert.ok(!pages.messagePage("<img src=x>").includes("<img"));
});

test("lines that launched work or waited have their figures", async () => {
  const lines = times.callTimes(await view("stacks", recording("stacks_step")));
  const textAt = (line) => lines.find((one) => one.line === line).text;
  assert.equal(textAt(14), "GPU 11.3 µs (42.0%) · 6 kernels");
  assert.equal(textAt(21), "GPU 2.05 µs (7.6%) · 2 kernels · waited 33.3 µs");
  assert.equal(textAt(17), "waited 62.6 µs");
  assert.deepEqual(times.callTimes(await view("stacks", recording("mlp"))), []);
});

test("several functions on one line are added up", () => {
  const site = { file: "a.cu", line: 3, name: "k", kernels: 1, operations: 2, waits: 0 };
  const call_sites = [600, 399_999_400].map((gpu_ns) => ({ ...site, gpu_ns }));
  const texts = times.callTimes({ call_sites }).map((line) => line.text);
  assert.deepEqual(texts, ["GPU 400 ms (100.0%) · 2 kernels · 2 transfers"]);
});

test("a line inside a kernel has its part of the kernel's time, and its stall", async () => {
  const lines = times.sampledTimes(await view("source", recording("pc_samples")));
  assert.equal(
    lines.find((one) => one.line === 29).text,
    "GPU about 32.9 ms · 99.7% of its kernel · memory queue full",
  );
});

test("no name can leave a hover's code block", () => {
  const block = times.asCodeBlock(["a\n\n[b](command:c)", "```\r[d](https://e)"]);
  assert.equal(block, "    a  [b](command:c)\n    ``` [d](https://e)");
});

test("a job's ranks are found by their names, in order", () => {
  const job = ["a.gpuprof.rank10", "a.gpuprof.rank2", "a.gpuprof", "b.gpuprof.rank1"];
  assert.deepEqual(ranks.ranksOf(job[0], job), [job[1], job[0]]);
  const traces = ["run1-rank-0.json", "run1-rank-1.json", "run2-rank-0.json"];
  assert.deepEqual(ranks.ranksOf(traces[1], traces), traces.slice(0, 2));
});

test("a recorded path is mapped into the workspace, but never by a guess", async () => {
  const root = join(folder, "workspace");
  const names = ["utils.py", "src/utils.py", "lib/model/net.py", "a/k.cu", "b/k.cu", "c/[x].py"];
  const files = names.map((name) => join(root, name));
  for (const file of files) {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, "");
  }
  const find = (recorded) =>
    sources.findSource(recorded, [root], async (glob) => {
      assert.match(glob, /^\*\*\/[\w.*-]+$/);
      return files.filter((file) => basename(file) === basename(recorded));
    });
  for (const [recorded, name] of [
    [files[1], "src/utils.py"],
    ["/cluster/me/project/src/utils.py", "src/utils.py"],
    ["/cluster/me/project/utils.py", "utils.py"],
    ["../build/../src/utils.py", "src/utils.py"],
    ["/env/site-packages/model/net.py", "lib/model/net.py"],
    ["[x].py", "c/[x].py"],
  ])
    assert.equal((await find(recorded)).file, join(root, name), recorded);

  assert.deepEqual(await find("/cluster/k.cu"), { candidates: files.slice(3, 5) });
  assert.deepEqual(await find("/cluster/net.py"), { candidates: [files[2]] });
  assert.equal((await find("/env/site-packages/torch/utils.py")).file, undefined);
  for (const recorded of ["/cluster/absent.py", "/dev/null", root, "/", ""])
    assert.deepEqual(await find(recorded), { candidates: [] }, recorded);
});
