// A code-server of a test's own, on loopback, with the extension installed from its .vsix.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";

const quietSettings = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** All that it writes goes into `home`. */
export async function startCodeServer({ program, home, vsix, settings }) {
  const password = randomUUID();
  const env = {
    HOME: home,
    PATH: [dirname(program), "/usr/bin", "/bin"].join(delimiter),
    PASSWORD: password,
    EXTENSIONS_GALLERY: "{}", // no marketplace
  };
  const flags = [
    ...["--user-data-dir", home, "--extensions-dir", join(home, "extensions")],
    ...["--disable-telemetry", "--disable-update-check", "--disable-proxy"],
  ];
  mkdirSync(join(home, "User"), { recursive: true });
  writeFileSync(
    join(home, "User/settings.json"),
    JSON.stringify({ ...quietSettings, ...settings }),
  );
  execFileSync(program, [...flags, "--install-extension", vsix], { env });

  // It gets a process group, so that its children end with it.
  const server = spawn(program, [...flags, "--bind-addr", "127.0.0.1:0"], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  const address = await new Promise((resolve, reject) => {
    createInterface(server.stdout).on("line", (line) => {
      const found = line.match(/listening on (http:\/\/127\.0\.0\.1:\d+)/);
      if (found) resolve(found[1]);
    });
    ended.then(() => reject(new Error("code-server ended before it listened")));
  });

  /** A window on the folder. Its `elsewhere` lists the requests for other hosts, which it refused. */
  async function openWindow(browser, folder) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
    context.setDefaultTimeout(60_000);
    const elsewhere = [];
    await context.route(
      (url) => url.origin !== address,
      (route) => elsewhere.push(route.request().url()) && route.abort(),
    );
    await context.request.post(`${address}/login`, { form: { password } });
    const page = await context.newPage();
    await page.goto(`${address}/?folder=${encodeURIComponent(folder)}`);
    return { page, elsewhere };
  }

  async function stop() {
    process.kill(-server.pid);
    await ended;
  }
  return { openWindow, stop };
}
