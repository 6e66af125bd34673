// Follows a report from its figures down to single calls and dispatches, by mouse and by keyboard.
const assert = require("node:assert/strict");
const { assertEqual, checkSums, readFigure } = require("./sums.cjs");

const listOf = (page, title) => page.locator(`#drill .list[aria-label="${title}"]`);

// Does what changes the address, and waits for the new view.
async function changeView(page, act) {
  await page.evaluate(() => void (window.changed = new Promise((done) => addEventListener("hashchange", () => setTimeout(done), { once: true }))));
  await act();
  await page.evaluate(() => window.changed);
}
const goTo = (page, hash) => changeView(page, () => page.evaluate((hash) => (location.hash = hash), hash));

// Opens the first row of a list, whose figure must be that of the view that opens.
async function openFirst(page, title, open = (link) => link.click()) {
  const row = listOf(page, title).locator("tbody tr:has(a)").first();
  const amount = Number(await row.locator("td.figure").getAttribute("data-amount"));
  await changeView(page, () => open(row.locator("a").first()));
  const view = await checkSums(page);
  assertEqual(view.amount, amount, `${view.address} against its row in ${title}`);
  return view;
}

// `visit` is called in each view on the way down.
async function checkWayToACall(page, visit) {
  const cause = page.locator(".lead .split li > p").filter({ hasText: "tool results" }).first();
  const shown = readFigure(await cause.locator("b").innerText());
  await changeView(page, () => cause.locator("a").click());
  const views = [await checkSums(page)];
  assert(Math.abs(views[0].amount - shown.value) <= shown.slack, "a cause has the figure that the summary gave it");
  await visit("cause");
  for (const [title, level] of [["Sessions", "session"], ["Prompts", "prompt"], ["Calls", "call"]]) {
    views.push(await openFirst(page, title));
    await visit(level);
  }
  assert.match(views.at(-1).text, /What this call paid for/);

  await page.reload();
  assert.deepEqual((await checkSums(page)).tiles, views.at(-1).tiles, "an address that is sent opens the same view");
  for (const { address, tiles } of views.slice(0, -1).reverse()) {
    await changeView(page, () => page.goBack());
    const view = await checkSums(page);
    assert.deepEqual([view.address, view.tiles], [address, tiles], "Back returns to the level above");
  }
  await changeView(page, () => page.goBack());
  assert(await cause.isVisible(), "Back ends at the summary");
}

// Every link of the summary opens a view that adds up, and that has the figure which stood beside the link.
async function checkEveryLink(page) {
  const links = await page.locator('#summary a[href*="="]').evaluateAll((links) => links.map((link) => ({
    hash: link.getAttribute("href"),
    beside: link.closest(".split p, tr")?.querySelector("b, .item > span, td.figure")?.textContent ?? (link.closest("svg") ? link.ariaLabel.replace(/^.*: /, "") : ""),
    isOfOthers: link.textContent.startsWith("other (") || link.ariaLabel?.startsWith("other ("),
  })));
  assert(links.length > 5, "the summary has links");
  for (const { hash, beside, isOfOthers } of new Map(links.map((link) => [link.hash, link])).values()) {
    await goTo(page, hash);
    const [view, shown] = [await checkSums(page), !isOfOthers && readFigure(beside)];
    const agrees = ({ text }) => {
      const own = readFigure(text);
      return own && Math.abs(own.value - shown.value) <= own.slack + shown.slack;
    };
    assert(!shown || view.tiles.some(agrees), `${view.address} has ${beside}, but shows ${JSON.stringify(view.tiles)}`);
    for (const title of ["By item", "Sessions", "Prompts", "Calls"]) {
      if (await listOf(page, title).locator("tbody a").count()) await openFirst(page, title, (link) => link.evaluate((link) => link.click()));
    }
  }
  await goTo(page, "");
  return links.length;
}

async function checkLongList(page) {
  await goTo(page, "cause=tool+results");
  const items = listOf(page, "By item");
  const count = () => items.locator("tbody tr").count();
  const before = await count();
  await items.getByRole("button", { name: /^Other/ }).press("Enter");
  assert((await count()) > before, "Other opens");
  await checkSums(page);
  const name = await items.locator("tbody tr:has(a) a").last().innerText();
  await items.getByRole("searchbox").fill(name.toUpperCase());
  assert((await count()) < before && (await items.locator("tbody a").allInnerTexts()).includes(name), "a search finds the last row");
  await changeView(page, () => items.locator("tbody a").first().click());
  await changeView(page, () => page.goBack());
  assert.equal(await items.getByRole("searchbox").inputValue(), name.toUpperCase(), "Back keeps the search");
  await items.getByRole("searchbox").fill("");
  await goTo(page, "");
}

// On a session's view.
async function checkTimeline(page) {
  const [canvas, readout] = [page.locator(".canvas"), page.locator(".readout")];
  assert.match(await canvas.textContent(), /Prompts.*Context.*\d\d:\d\d/s, "the timeline has prompts, the context and times of day");
  const jump = await readout.innerText();
  assert.match(jump, /Entered: .* tokens, <?\$[\d.,]+ from then on/, "the largest jump says what entered, and what it cost");
  const [cursor, box] = [await page.locator(".cursor").boundingBox(), await canvas.boundingBox()];
  await canvas.press("End");
  assert.notEqual(await readout.innerText(), jump);
  await canvas.hover({ position: { x: cursor.x + cursor.width / 2 - box.x, y: 100 } });
  assert.match(await readout.innerText(), /Entered: /, "pointing at a jump says what entered");

  await canvas.press("Home");
  await canvas.press("ArrowRight");
  assert.match(await readout.innerText(), /^Call 2 /);
  await changeView(page, () => canvas.press("Enter"));
  await checkSums(page);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Call 2", "the keyboard opens a call, and the focus follows");
  await changeView(page, () => page.goBack());
  assert(await canvas.evaluate((canvas) => canvas === document.activeElement), "Back returns the focus");
}

async function checkKeyboard(page) {
  const tabTo = async (link) => {
    for (let presses = 0; !(await link.evaluate((link) => link === document.activeElement)); presses++) {
      assert(presses < 80, "Tab reaches the link");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  await changeView(page, () => tabTo(page.locator(".lead .split a").first()));
  await openFirst(page, "Sessions", tabTo);
  await checkTimeline(page);
  await goTo(page, "");
}

async function checkFleet(page, visit) {
  const finding = page.locator('[id="dispatch/repeated-failures"]');
  const agent = (await finding.locator("li p").first().innerText()).split(" ")[0];
  await changeView(page, () => finding.getByRole("link", { name: "What is behind it" }).first().click());
  await checkSums(page);
  await visit("agent");
  const failed = listOf(page, "Dispatches by outcome").locator("tbody tr").filter({ hasText: "failed" });
  const count = Number(await failed.locator("td.figure").innerText());
  await changeView(page, () => failed.locator("a").click());
  assert.equal(await listOf(page, "Dispatches").locator("tbody tr").count(), count, "each failed dispatch is listed");
  const row = listOf(page, "Dispatches").locator("tbody tr").first();
  assert.match(await row.innerText(), new RegExp(`${agent}.*\\d\\d:\\d\\d.*failed \\(exit \\d+\\).*\\.ndjson:\\d+`, "s"), "a dispatch has its time, outcome and log line");
  await changeView(page, () => row.locator("a").click());
  assert.match((await checkSums(page)).text, /Log line\s+\S+\.ndjson:\d+/);
  await visit("dispatch");
  await goTo(page, "");
}

module.exports = { checkEveryLink, checkFleet, checkKeyboard, checkLongList, checkTimeline, checkWayToACall, goTo };
