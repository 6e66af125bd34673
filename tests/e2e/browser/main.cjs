// Checks pages in a real browser, and leaves a picture of each view in the given folder.
// Usage: main.cjs BROWSER FOLDER [REPORT...]. With reports, it checks those instead of the ones that browser.sh made.
const assert = require("node:assert/strict");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const drill = require("./drill.cjs");
const { checkFits, checkPaper } = require("./legibility.cjs");
const { checkSums } = require("./sums.cjs");

const [executablePath, folder, ...ownReports] = process.argv.slice(2);
const SCREENS = {
  desktop: { viewport: { width: 1280, height: 760 } },
  "desktop-dark": { viewport: { width: 1280, height: 760 }, colorScheme: "dark" },
  tablet: { viewport: { width: 768, height: 1024 } },
  phone: { viewport: { width: 390, height: 780 } },
  "small-phone": { viewport: { width: 360, height: 780 } },
};

async function checkSorting(page) {
  const table = page.getByRole("region", { name: "Agents", exact: true });
  const heading = table.getByRole("button", { name: "Dispatches" });
  const column = () => table.locator("tbody td:nth-child(2)").allTextContents();
  const isSorted = (cells, sign) => {
    const numbers = cells.slice(0, cells.indexOf("–")).map(Number);
    return numbers.length > 3 && numbers.every((number, at) => at === 0 || sign * (number - numbers[at - 1]) >= 0);
  };
  assert(!isSorted(await column(), -1), "the table starts in another order");
  await heading.click();
  assert(isSorted(await column(), -1), "a click sorts the largest first");
  await heading.press("Enter");
  assert(isSorted(await column(), 1), "the keyboard reverses the order");
  assert.equal((await column()).at(-1), "–", "unknown values stay last");
}

// Opens a file, and fails if the page complains, or asks for anything else.
async function withPage(browser, name, file, options, check) {
  const page = await browser.newPage(options);
  const address = pathToFileURL(file).href;
  const complaints = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("dialog", (dialog) => complaints.push(`opened a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().split("#")[0] !== address && complaints.push(`requested ${request.url()}`));
  await page.goto(address);
  const visit = async (view) => {
    await page.screenshot({ path: join(folder, `${name}-${view}.png`), fullPage: view !== "summary" });
    await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
    await checkFits(page, `${name}: ${view}`);
    if (options === SCREENS.desktop) await checkPaper(page, `${name}: ${view}`);
  };
  try {
    await check(page, visit);
  } finally {
    assert.deepEqual(complaints, []);
  }
  await page.close();
  console.log(`ok ${name}`);
}

// What holds for any report that has sessions.
async function checkReport(browser, name, file) {
  for (const [screen, options] of Object.entries(SCREENS)) {
    await withPage(browser, `${name}-${screen}`, file, options, async (page, visit) => {
      await visit("summary");
      const unnamed = await page.locator("svg:not([aria-label], [aria-hidden]):not(:has(> title))").count();
      assert.equal(unnamed, 0, "every chart has a text alternative");
      await drill.checkWayToACall(page, visit);
    });
  }
  await withPage(browser, `${name}-links`, file, SCREENS.desktop, async (page) => {
    await drill.checkKeyboard(page);
    await drill.checkLongList(page);
    await drill.checkEveryLink(page);
  });
}

async function checkSamples(browser) {
  const [demo, fleet] = ["demo", "fleet"].map((name) => join(folder, name, "report.html"));
  await checkReport(browser, "demo", demo);
  for (const screen of ["desktop", "tablet", "phone"]) {
    await withPage(browser, `tables-${screen}`, demo, SCREENS[screen], checkSorting);
    await withPage(browser, `fleet-${screen}`, fleet, SCREENS[screen], async (page, visit) => {
      await visit("summary");
      await drill.checkFleet(page, visit);
    });
    await withPage(browser, `session-${screen}`, join(folder, "session.html"), SCREENS[screen], async (page, visit) => {
      await checkSums(page);
      await visit("session");
      await drill.checkTimeline(page);
    });
  }
  await withPage(browser, "first-screen", demo, SCREENS.desktop, async (page) => {
    const actions = await page.locator(".actions").boundingBox();
    assert(actions.y + actions.height <= SCREENS.desktop.viewport.height, "the three actions are on the first screen");
    assert.match(await page.locator("#summary .tiles").innerText(), /Sessions.*Dispatches\s+66.*10 failed/s);
    await drill.goTo(page, "session=none&call=none");
    assert.match(await page.locator("#drill").innerText(), /nothing under this address/);
  });
  for (const name of ["fleet", "redacted", "markup"]) {
    await withPage(browser, `${name}-links`, join(folder, name, "report.html"), SCREENS.desktop, async (page) => {
      await drill.checkEveryLink(page);
      if (name !== "markup") return;
      await drill.goTo(page, "cause=tool+results");
      assert.match(await page.locator("#drill").innerText(), /<\/script><img src=x onerror=alert\(1\)>/, "a name stays text");
    });
  }
  const summaryText = {};
  for (const javaScriptEnabled of [true, false]) {
    await withPage(browser, `scripts-${javaScriptEnabled ? "on" : "off"}`, demo, { ...SCREENS.desktop, javaScriptEnabled }, async (page) => {
      await page.emulateMedia({ media: "print" });
      summaryText[javaScriptEnabled] = (await page.locator("#summary").innerText()).match(/\$[\d,.]+/g);
    });
  }
  assert(summaryText.false.length > 50);
  assert.deepEqual(summaryText.false, summaryText.true, "without scripts, the summary has every figure");
}

async function main() {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    for (const [at, file] of ownReports.entries()) await checkReport(browser, `report-${at + 1}`, file);
    if (!ownReports.length) await checkSamples(browser);
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
