// Getting around the HTML report: the address, the search, the keyboard, and a laptop's window.
import assert from "node:assert/strict";

import {
  cells,
  column,
  dragOnRuler,
  focusedText,
  markedRow,
  near,
  openTab,
  pageTest,
  press,
  rowWith,
  shownTab,
  sortBy,
  text,
  viewOf,
} from "./page_driver.js";

const addressHas = (page, pattern) =>
  page.waitForFunction((source) => RegExp(source).test(location.hash), pattern.source);

async function stateOf(page) {
  const { start, end } = await viewOf(page);
  return {
    view: [Math.round(start), Math.round(end)],
    tab: await shownTab(page),
    search: await page.locator("#search").inputValue(),
    matches: await text(page, "#matches"),
    details: await page.locator("#details").textContent(),
    rows: await cells(page),
  };
}

pageTest("a reload and a link restore the view", ["tangled"], async (page) => {
  await dragOnRuler(page, 900, 3000);
  await press(page, "f", "/", "e", "v", "Enter", "Enter");
  await openTab(page, "Events");
  await page.getByLabel("Filter").fill("outer");
  await sortBy(page, "Start");
  await sortBy(page, "Start");
  await addressHas(page, /sort.events=-1/);
  const state = await stateOf(page);
  assert.deepEqual([state.tab, state.search, state.matches], ["Events", "ev", "2 of 10"]);
  assert.ok(state.view[1] - state.view[0] < 3000 && state.rows.length === 10);

  await page.reload();
  assert.deepEqual(await stateOf(page), state);
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  assert.deepEqual(await stateOf(page), state);
  await openTab(page, "Selection");
  assert.match(await text(page, "#panels"), /2\.\d+ µs from (8|9)\d\d ns/);
});

pageTest(
  "Back undoes one thing at a time, and Forward does it again",
  ["tangled"],
  async (page) => {
    const states = [await stateOf(page)];
    for (const [act, written] of [
      [() => openTab(page, "Device work"), /device-work/],
      [() => rowWith(page, "odd").click(), /row=/],
      [() => press(page, "w"), /view=/],
    ]) {
      await act();
      await addressHas(page, written);
      states.push(await stateOf(page));
    }
    for (const state of states.slice(0, -1).reverse()) {
      await page.goBack();
      assert.deepEqual(await stateOf(page), state);
    }
    await page.goForward();
    assert.deepEqual(await stateOf(page), states[1]);
  },
);

pageTest(
  "the address holds any name as text, and nonsense in it is ignored",
  ["names"],
  async (page) => {
    const [home, first] = [page.url(), await stateOf(page)];
    for (const name of [
      "</script><img src=x onerror=alert(1)>",
      "größe 😀 ]]> &amp;",
      "%41 x=[ 1 ]",
      " # padded ",
    ]) {
      await page.locator("#search").fill(name);
      await page.waitForFunction(
        (wanted) => new URLSearchParams(location.hash.slice(1)).get("search") === wanted,
        name,
      );
      await page.reload();
      assert.equal(await page.locator("#search").inputValue(), name);
      assert.equal(await text(page, "#matches"), "3 matches");
    }
    await page.goto(
      `${home}#tab=constructor&event=1e9&row=99999&process=7&view=9_1&selection=x&operator=no&sort.scopes=99&%`,
    );
    assert.deepEqual(await stateOf(page), first);
    await openTab(page, "Scopes");
    assert.equal((await cells(page)).length, 12);
    assert.equal(await page.locator("img").count(), 0);
  },
);

pageTest(
  "search counts its matches, and visits each once in order of time",
  ["tangled"],
  async (page) => {
    await openTab(page, "Events");
    await press(page, "/", "O", "D", "E");
    assert.equal(await text(page, "#matches"), "3 matches");
    for (const [key, number] of [
      ["Enter", 1],
      ["Enter", 2],
      ["Enter", 3],
      ["Enter", 1],
      ["Shift+Enter", 3],
      ["Shift+Enter", 2],
    ]) {
      await press(page, key);
      assert.equal(await text(page, "#matches"), `${number} of 3`);
      const marked = page.locator("#panels tr[aria-current]");
      assert.equal(await marked.evaluate((row) => row.sectionRowIndex), number - 1);
    }
    const view = await viewOf(page);
    assert.ok(view.start < 4100 && view.end > 4100 && view.length < 6000);
    await page.locator("#search").fill("nothing of that name");
    assert.equal(await text(page, "#matches"), "0 matches");
  },
);

pageTest(
  "search starts where the view is, and shows its match in the window",
  ["tangled"],
  async (page) => {
    await page.goto(`${page.url()}#view=1950_2500`);
    await page.locator("#search").fill("even");
    await press(page, "Enter");
    assert.equal(await text(page, "#matches"), "6 of 10");
    assert.deepEqual(await viewOf(page), { start: 1950, end: 2500, length: 550 });

    // This one is on the last thread, below what the timeline has room for.
    await page.locator("#search").fill("cudaFree");
    await press(page, "Enter");
    const { x, y, height } = await page.locator("#tracks").boundingBox();
    assert.ok(y > 0 && y + height < 720);
    assert.ok((await page.locator("#tracks").evaluate((tracks) => tracks.scrollTop)) > 0);
    const tooltips = [];
    for (let down = 30; down < height; down += 12) {
      await page.mouse.move(x + 200 + (1076 * 300) / 550, y + down);
      tooltips.push(await page.locator("#tooltip").textContent());
    }
    assert.ok(tooltips.some((tooltip) => tooltip.startsWith("cudaFree")));
  },
);

pageTest("search filters the tables, and Esc ends it", ["tangled"], async (page) => {
  await openTab(page, "Device work");
  await press(page, "/", "o", "d");
  assert.deepEqual(await column(page, 0), ["odd", "node"]);
  assert.match(await text(page, "#panels output"), /2 of 5 rows/);
  await rowWith(page, "node").click();
  assert.deepEqual(
    [await column(page, 0), await text(page, "#matches")],
    [["odd", "node"], "3 matches"],
  );
  await press(page, "/", "d", "Escape");
  assert.equal(await page.locator("#search").inputValue(), "odd");
  await press(page, "Escape");
  assert.equal(await page.locator("#search").inputValue(), "");
  assert.equal(await text(page, "#matches"), "");
  assert.equal((await cells(page)).length, 5);
});

pageTest("keys choose an event, go to its launch, and select time", ["tangled"], async (page) => {
  const details = () => text(page, "#details");
  await press(page, "t", "ArrowDown");
  assert.match(await details(), /^even[^]*start\s+2\.800 µs/);
  await press(page, ".", ",", "Tab", "Tab");
  assert.equal(await focusedText(page), "cudaLaunchKernel");
  await press(page, "Enter");
  assert.match(await details(), /^cudaLaunchKernel[^]*start\s+760 ns/);
  await press(page, "l");
  assert.match(await details(), /^even/);

  const selection = () => page.locator("#panels .toolbar button.link").innerText();
  await press(page, "m");
  assert.equal(await selection(), "250 ns from 2.800 µs");
  await press(page, ",", "[");
  assert.equal(await selection(), "550 ns from 2.500 µs");
  await press(page, "Escape", "0", "t", "Shift+ArrowRight", "Shift+ArrowRight");
  assert.equal(await selection(), "480 ns from 3.000 µs");
  await press(page, "Shift+ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft");
  assert.equal(await selection(), "240 ns from 2.760 µs");
  assert.deepEqual((await column(page, 0)).sort(), ["even", "odd", "outer", "outer / range"]);
});

pageTest("keys go through the tracks, and fold them", ["rank0"], async (page) => {
  const height = async () => (await page.locator("#tracks").boundingBox()).height;
  const before = await height();
  await press(page, "t", "ArrowDown", "ArrowDown");
  assert.match(await text(page, "#details"), /^step[^]*Stream 7 scopes/);
  await press(page, "ArrowUp", "ArrowUp", "x");
  assert.ok((await height()) < before - 30);
  await press(page, "x");
  assert.equal(await height(), before);
});

pageTest(
  "the tabs and a table are one stop each, and arrows move in them",
  ["train_operators"],
  async (page) => {
    await press(page, "b", "ArrowRight", "ArrowRight");
    assert.equal(await shownTab(page), "Device work");
    await press(page, "Tab", "Tab", "Tab");
    assert.equal(await focusedText(page), "Name");
    await press(
      page,
      "ArrowRight",
      "ArrowRight",
      "ArrowRight",
      "Enter",
      "Tab",
      "ArrowDown",
      "Enter",
    );
    const rows = await cells(page);
    assert.ok(rows.length > 50 && Number(rows[0][3]) > Number(rows.at(-1)[3]));
    assert.deepEqual(await markedRow(page), rows[1]);
    await press(page, "Shift+Tab");
    assert.equal(await focusedText(page), "Calls");

    // The list of events has many pages.
    await openTab(page, "Events");
    await press(page, "Escape");
    await page.locator("#panels tbody tr").first().focus();
    await press(page, "End", "ArrowDown", "Enter");
    assert.match(await text(page, "#panels .toolbar"), /201 to 400/);
    assert.deepEqual(await markedRow(page), (await cells(page))[0]);
    await press(page, "?");
    assert.match(await text(page, "#keys"), /Select a stretch of time/);
  },
);

pageTest(
  "a laptop's window holds the timeline, the verdict and the first finding",
  ["train_operators"],
  async (page) => {
    for (const part of ["#canvas", "#verdict h2", "#verdict .longest", ".finding >> nth=0"]) {
      const { y, height } = await page.locator(part).boundingBox();
      assert.ok(y >= 0 && y + height <= 720, part);
    }
    for (const tab of await page.getByRole("tab").all()) {
      await tab.click();
      const size = () => [
        document.documentElement.scrollWidth,
        document.documentElement.scrollHeight,
      ];
      assert.deepEqual(await page.evaluate(size), [1280, 720]);
    }
    const { y, height } = await page.locator("#splitter").boundingBox();
    await page.mouse.move(640, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(640, y + height / 2 - 100);
    await page.mouse.up();
    await press(page, "ArrowDown");
    near((await page.locator("#splitter").boundingBox()).y, y - 60, 1);
  },
);
