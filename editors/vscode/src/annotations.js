// Shows the line times of the report that was last looked at, in every visible editor.
const { stat } = require("node:fs/promises");
const path = require("node:path");
const vscode = require("vscode");
const { asCodeBlock } = require("./line_times.js");

/** @typedef {InstanceType<typeof import("./report.js").Report>} Report */

/**
 * @param {Report} report
 * @param {vscode.TextDocument} document
 */
async function decorationsOf(report, document) {
  // Unsaved edits may have moved the lines.
  if (document.uri.scheme !== "file" || document.isDirty) return [];
  const file = document.uri.fsPath;
  const named = (await report.lineTimes()).filter(
    (time) => path.basename(time.file) === path.basename(file),
  );
  /** @type {vscode.DecorationOptions[]} */
  const decorations = [];
  for (const recorded of new Set(named.map((time) => time.file))) {
    if ((await report.findSource(recorded)).file !== file) continue;
    const isNewer = (await stat(file)).mtimeMs > report.recordedMs;
    for (const { line, text, details } of named.filter((time) => time.file === recorded)) {
      if (line > document.lineCount) continue;
      const { end } = document.lineAt(line - 1).range;
      const contentText = text + (isNewer ? " · the file is newer than the profile" : "");
      decorations.push({
        range: new vscode.Range(end, end),
        renderOptions: { after: { contentText } },
        hoverMessage: new vscode.MarkdownString(asCodeBlock([`${recorded}:${line}`, ...details])),
      });
    }
  }
  return decorations;
}

class Annotations {
  /** @type {Report[]} The one that was last looked at comes first. */
  #reports = [];
  #refreshes = 0;
  #style = vscode.window.createTextEditorDecorationType({
    after: {
      margin: "0 0 0 2em",
      fontStyle: "italic",
      color: new vscode.ThemeColor("editorInfo.foreground"),
    },
  });

  /** @param {vscode.Disposable[]} subscriptions */
  constructor(subscriptions) {
    const refresh = () => this.refresh();
    subscriptions.push(
      this.#style,
      vscode.window.onDidChangeVisibleTextEditors(refresh),
      vscode.workspace.onDidChangeConfiguration(refresh),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === "file") refresh();
      }),
    );
  }

  /** @param {Report} report */
  show(report) {
    this.#reports = [...new Set([report, ...this.#reports])];
    this.refresh();
  }

  /** @param {Report} report */
  forget(report) {
    this.#reports = this.#reports.filter((other) => other !== report);
    this.refresh();
  }

  async refresh() {
    const refresh = ++this.#refreshes;
    const isOn = vscode.workspace.getConfiguration("gpuprof").get("lineTimes");
    const report = isOn ? this.#reports[0] : undefined;
    for (const editor of vscode.window.visibleTextEditors) {
      const decorations = report ? await decorationsOf(report, editor.document) : [];
      if (refresh !== this.#refreshes) return;
      editor.setDecorations(this.#style, decorations);
    }
  }
}

module.exports = { Annotations };
