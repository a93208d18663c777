// Headless Firefox, driven through WebDriver BiDi. Playwright needs a Firefox of its own making.
// Node 20 has WebSocket only with --experimental-websocket.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { findProgram } from "./browser.js";

const keyCodes = {
  Tab: "\uE004",
  Enter: "\uE007",
  Shift: "\uE008",
  Escape: "\uE00C",
  ArrowRight: "\uE014",
  ArrowDown: "\uE015",
};

class Firefox {
  /** What the page logged, and what it requested besides itself. */
  noise = [];
  #pending = new Map();
  #lastId = 0;
  #address = "";

  constructor(child, socket) {
    Object.assign(this, { child, socket });
    socket.onmessage = ({ data }) => {
      const { id, method, params, ...reply } = JSON.parse(data);
      if (method === "log.entryAdded") this.noise.push(params.text);
      const url = params?.request?.url;
      // Firefox loads the page's empty icon, and a font of its own for the arrow of a list.
      if (url && !url.startsWith(this.#address) && !/^data:(,$|font\/)/.test(url))
        this.noise.push(url);
      this.#pending.get(id)?.(reply);
    };
  }

  async send(method, params) {
    const id = ++this.#lastId;
    this.socket.send(JSON.stringify({ id, method, params }));
    const { result, error, message } = await new Promise((done) => this.#pending.set(id, done));
    if (error) throw new Error(`${method}: ${message}`);
    return result;
  }

  /** Opens the address in a new tab of a laptop's size. */
  async open(url) {
    this.#address = url.split("#")[0];
    const { context } = await this.send("browsingContext.create", { type: "tab" });
    this.context = context;
    await this.send("browsingContext.setViewport", {
      context,
      viewport: { width: 1280, height: 720 },
    });
    const events = ["log.entryAdded", "network.beforeRequestSent"];
    await this.send("session.subscribe", { events, contexts: [context] });
    await this.send("browsingContext.navigate", { context, url, wait: "complete" });
  }

  /** Calls the function in the page, once that has painted. Arguments and results are JSON. */
  async evaluate(action, ...values) {
    const expression = `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))
      .then(() => (${action})(...${JSON.stringify(values)})).then((value) => JSON.stringify(value ?? null))`;
    const target = { context: this.context };
    const { result, exceptionDetails } = await this.send("script.evaluate", {
      expression,
      target,
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
    return JSON.parse(result.value);
  }

  async until(condition, ...values) {
    while (!(await this.evaluate(condition, ...values)));
  }

  text(selector) {
    return this.evaluate((wanted) => document.querySelector(wanted).innerText, selector);
  }

  box(selector) {
    return this.evaluate(
      (wanted) => document.querySelector(wanted).getBoundingClientRect(),
      selector,
    );
  }

  #act(type, actions) {
    return this.send("input.performActions", {
      context: this.context,
      actions: [{ type, id: type, actions }],
    });
  }

  /** Presses the button at the first point, and lets it go at the last. */
  drag(...points) {
    const [first, ...rest] = points.map(([x, y]) => ({
      type: "pointerMove",
      x: Math.round(x),
      y: Math.round(y),
    }));
    return this.#act("pointer", [
      first,
      { type: "pointerDown", button: 0 },
      ...rest,
      { type: "pointerUp", button: 0 },
    ]);
  }

  async click(selector) {
    const { x, y, width, height } = await this.box(selector);
    await this.drag([x + Math.min(width / 2, 60), y + height / 2]);
  }

  wheel(x, y, deltaY) {
    return this.#act("wheel", [{ type: "scroll", x, y, deltaX: 0, deltaY }]);
  }

  /** Each is a letter, a key's name, or such as "Shift+ArrowRight". */
  press(...chords) {
    const actions = chords.flatMap((chord) => {
      const values = chord.split("+").map((key) => keyCodes[key] ?? key);
      return [
        ...values.map((value) => ({ type: "keyDown", value })),
        ...values.reverse().map((value) => ({ type: "keyUp", value })),
      ];
    });
    return this.#act("key", actions);
  }

  async close() {
    const ended = once(this.child, "exit");
    await this.send("browser.close", {});
    await ended;
  }
}

/** Null if Firefox is not installed. Its profile and its downloads go into the folder. */
export async function startFirefox(folder) {
  const program = findProgram("firefox-esr", "firefox");
  if (!program) return null;
  const profile = join(folder, "firefox");
  mkdirSync(profile);
  const preferences = {
    "browser.download.folderList": 2,
    "browser.download.dir": folder,
    // So that Firefox cannot call its own services.
    "network.dns.disabled": true,
    "network.proxy.type": 0,
  };
  const lines = Object.entries(preferences).map(
    (pair) => `user_pref(${pair.map((one) => JSON.stringify(one))});\n`,
  );
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const words = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"];
  const child = spawn(program, words, { stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => child.kill());
  const address = await new Promise((done, fail) => {
    let said = "";
    child.stderr.on("data", (text) => {
      const found = /BiDi listening on (\S+)\n/.exec((said += text));
      if (found) done(found[1]);
    });
    child.on("exit", () => fail(new Error(`Firefox ended: ${said}`)));
  });
  const socket = new WebSocket(`${address}/session`);
  await once(socket, "open");
  const firefox = new Firefox(child, socket);
  await firefox.send("session.new", { capabilities: {} });
  return firefox;
}
