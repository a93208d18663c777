// One tab with the report of some files.
const { statSync, unwatchFile, watchFile } = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { programFor, run } = require("./command.js");
const { callTimes, sampledTimes } = require("./line_times.js");
const { failurePage, messagePage, withBridge } = require("./page.js");
const { findSource } = require("./source_files.js");

const pollMs = 1000;

const workspaceFolders = () => (vscode.workspace.workspaceFolders ?? []).map((f) => f.uri.fsPath);

class Report {
  #panel;
  #files;
  #onChange;
  #running = new AbortController();
  /** @type {Promise<import("./line_times.js").LineTime[]> | undefined} */
  #lineTimes;
  #isShown = false;
  /** When the newest of the files was written. */
  recordedMs = 0;

  /**
   * @param {vscode.WebviewPanel} panel
   * @param {string[]} files
   * @param {() => void} onChange Called when the line times have changed.
   */
  constructor(panel, files, onChange) {
    this.#panel = panel;
    this.#files = files;
    this.#onChange = onChange;
    panel.webview.options = { enableScripts: true, localResourceRoots: [] };

    // Polling also sees a file that a cluster's node writes over NFS. A capture that is still being
    // streamed is read again only once it has stopped growing.
    /** @type {NodeJS.Timeout | undefined} */
    let settling;
    const onWrite = () => {
      clearTimeout(settling);
      settling = setTimeout(() => this.#load(), 2 * pollMs);
    };
    for (const file of files) watchFile(file, { interval: pollMs }, onWrite);

    const listeners = [
      panel.webview.onDidReceiveMessage((message) =>
        this.#answer(message).catch((error) => this.#notify(error.message)),
      ),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration("gpuprof.path")) this.#load();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.#isShown || this.#load()),
    ];
    panel.onDidDispose(() => {
      this.#running.abort();
      clearTimeout(settling);
      for (const file of files) unwatchFile(file, onWrite);
      for (const listener of listeners) listener.dispose();
    });
    this.#load();
  }

  /** The profile is read for these only once a source file is in view. */
  async lineTimes() {
    if (!this.#isShown) return [];
    const { signal } = this.#running;
    /** @param {string} name */
    const view = async (name) =>
      JSON.parse(await this.#run(["report", "--view", name, "--format", "json"], signal));
    const read = async () => [
      ...callTimes(await view("stacks")),
      ...sampledTimes(await view("source")),
    ];
    return (this.#lineTimes ??= read().catch((error) => {
      if (!signal.aborted) this.#notify(`Source lines cannot show their times. ${error.message}`);
      return [];
    }));
  }

  /** @param {string} recorded */
  findSource(recorded) {
    const roots = [...workspaceFolders(), path.dirname(this.#files[0])];
    return findSource(recorded, roots, async (glob) =>
      (await vscode.workspace.findFiles(glob, undefined, 1000)).map((uri) => uri.fsPath),
    );
  }

  /**
   * @param {string[]} words
   * @param {AbortSignal} signal
   */
  #run(words, signal) {
    const setting = vscode.workspace.getConfiguration("gpuprof").inspect("path");
    const program = programFor(/** @type {{}} */ (setting ?? {}), {
      isTrusted: vscode.workspace.isTrusted,
      folder: workspaceFolders()[0],
    });
    return run(program, words, this.#files, signal);
  }

  async #load() {
    this.#running.abort();
    const { signal } = (this.#running = new AbortController());
    this.#isShown = false;
    this.#lineTimes = undefined;
    this.#panel.webview.html = messagePage("Reading the profile…");
    try {
      const page = withBridge(await this.#run(["export", "--to", "html", "-o", "-"], signal));
      if (signal.aborted) return;
      this.recordedMs = Math.max(...this.#files.map((file) => statSync(file).mtimeMs));
      this.#panel.webview.html = page;
      this.#isShown = true;
    } catch (error) {
      if (signal.aborted) return;
      this.#panel.webview.html = failurePage(/** @type {Error} */ (error).message);
    }
    this.#onChange();
  }

  /** @param {string} notice */
  #notify(notice) {
    this.#panel.webview.postMessage({ notice });
  }

  /** @param {Record<string, unknown>} message What the page has posted. */
  async #answer({ type, path: file, line, name, text }) {
    if (type === "open-source") await this.#openSource(String(file), Number(line) || 1);
    if (type === "retry") await this.#load();
    if (type === "save") await this.#save(String(name), String(text));
  }

  /**
   * @param {string} recorded
   * @param {number} line
   */
  async #openSource(recorded, line) {
    const { file, candidates } = await this.findSource(recorded);
    if (!file && candidates.length === 0) {
      return this.#notify(
        `${recorded} is not on this machine, and the workspace has no file of that name. ` +
          "Add the folder with its source to the workspace.",
      );
    }
    const placeHolder = `The profile has ${recorded}. Which file is that here?`;
    const chosen = file ?? (await vscode.window.showQuickPick(candidates, { placeHolder }));
    if (!chosen) return;
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(chosen));
    if (line > document.lineCount)
      return this.#notify(`${chosen} has no line ${line}, so it is not the version that ran.`);
    const target = document.lineAt(Math.max(line, 1) - 1);
    const start = target.range.start.with({ character: target.firstNonWhitespaceCharacterIndex });
    await vscode.window.showTextDocument(document, {
      // A window that is already split keeps the report in view. Splitting it would crowd both.
      viewColumn: vscode.window.visibleTextEditors[0]?.viewColumn,
      selection: new vscode.Range(start, start),
    });
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  async #save(name, text) {
    const proposed = path.join(path.dirname(this.#files[0]), path.basename(name));
    const chosen = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.file(proposed) });
    if (chosen) await vscode.workspace.fs.writeFile(chosen, Buffer.from(text));
  }
}

module.exports = { Report };
