// Runs inside the report's page, and passes its requests to the extension.
/* global acquireVsCodeApi */
{
  // @ts-expect-error: the editor defines this in a webview.
  const editor = acquireVsCodeApi();

  // The editor's styles for plain pages would change the report's margins and colours.
  document.getElementById("_defaultStyles")?.remove();

  // The editor's own notifications would turn parts of a recorded path into links and commands.
  const notice = document.createElement("p");
  notice.id = "editor-notice";
  notice.setAttribute("role", "alert");
  notice.style.cssText =
    "position: fixed; z-index: 100; inset: auto 16px 16px; margin: 0; padding: 10px 14px;" +
    "border: 1px solid; border-radius: 6px; background: Canvas; overflow-wrap: anywhere";
  addEventListener("message", ({ data }) => {
    if (typeof data?.notice !== "string") return;
    notice.textContent = data.notice;
    document.body.append(notice);
  });
  addEventListener("keydown", () => notice.remove());
  addEventListener("pointerdown", ({ target }) => target === notice || notice.remove());

  for (const type of ["open-source", "save"]) {
    document.addEventListener(`gpuprof:${type}`, (event) => {
      event.preventDefault();
      editor.postMessage({ .../** @type {CustomEvent} */ (event).detail, type });
    });
  }
}
