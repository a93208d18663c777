// The ways of opening a report, which package.json declares.
const { readdir } = require("node:fs/promises");
const path = require("node:path");
const vscode = require("vscode");
const { Annotations } = require("./annotations.js");
const { messagePage } = require("./page.js");
const { ranksOf } = require("./ranks.js");
const { Report } = require("./report.js");

// Without this, a report would lose its zoom and selection behind another tab.
const webviewOptions = { retainContextWhenHidden: true };

/** @param {vscode.ExtensionContext} context */
function activate({ subscriptions }) {
  const annotations = new Annotations(subscriptions);

  /**
   * @param {vscode.WebviewPanel} panel
   * @param {vscode.Uri[]} uris
   */
  function showIn(panel, uris) {
    if (uris.some((uri) => uri.scheme !== "file")) {
      panel.webview.html = messagePage("gpuprof reads only files on a disk. Save a copy first.");
      return;
    }
    const files = uris.map((uri) => uri.fsPath);
    const report = new Report(panel, files, () => annotations.refresh());
    panel.onDidChangeViewState(() => panel.active && annotations.show(report));
    panel.onDidDispose(() => annotations.forget(report));
    annotations.show(report);
    // The next file that is opened would replace a preview tab, and so take the line times away.
    if (panel.active) vscode.commands.executeCommand("workbench.action.keepEditor");
  }

  /** @param {vscode.Uri[] | undefined} uris */
  function openTogether(uris) {
    if (!uris?.length) return;
    const more = uris.length > 1 ? ` and ${uris.length - 1} more` : "";
    const title = path.basename(uris[0].fsPath) + more;
    const column = vscode.ViewColumn.Active;
    showIn(vscode.window.createWebviewPanel("gpuprof.files", title, column, webviewOptions), uris);
  }

  /**
   * The explorer passes the clicked file and the selection. The command palette passes nothing.
   * @param {vscode.Uri} [clicked]
   * @param {vscode.Uri[]} [selected]
   */
  async function open(clicked, selected) {
    if (clicked) return openTogether(selected?.length ? selected : [clicked]);
    const title = "Open captures or traces";
    openTogether(await vscode.window.showOpenDialog({ title, canSelectMany: true }));
  }

  /** @param {vscode.Uri} [clicked] */
  async function openRanks(clicked) {
    const rank = clicked ?? (await vscode.window.showOpenDialog({ title: "Open any rank" }))?.[0];
    if (!rank) return;
    const { dir, base } = path.parse(rank.fsPath);
    const names = ranksOf(base, await readdir(dir));
    openTogether(names.map((name) => vscode.Uri.file(path.join(dir, name))));
  }

  /** @type {vscode.CustomReadonlyEditorProvider} */
  const provider = {
    openCustomDocument: (uri) => ({ uri, dispose() {} }),
    resolveCustomEditor: ({ uri }, panel) => showIn(panel, [uri]),
  };
  subscriptions.push(
    vscode.window.registerCustomEditorProvider("gpuprof.report", provider, { webviewOptions }),
    vscode.window.registerCustomEditorProvider("gpuprof.otherFile", provider, { webviewOptions }),
    vscode.commands.registerCommand("gpuprof.open", open),
    vscode.commands.registerCommand("gpuprof.openRanks", openRanks),
  );
}

module.exports = { activate };
