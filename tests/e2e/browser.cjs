// Checks a report in a real browser, and leaves a picture of each view in the given folder.
const assert = require("node:assert/strict");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, report, pictures] = process.argv.slice(2);
const views = [
  { name: "desktop", viewport: { width: 1280, height: 760 }, colorScheme: "light" },
  { name: "desktop-dark", viewport: { width: 1280, height: 760 }, colorScheme: "dark" },
  { name: "phone", viewport: { width: 360, height: 780 }, colorScheme: "light" },
];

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

async function check(browser, { name, ...options }) {
  const page = await browser.newPage(options);
  const address = pathToFileURL(report).href;
  const complaints = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url() !== address && complaints.push(`requested ${request.url()}`));
  await page.goto(address);
  await page.screenshot({ path: join(pictures, `${name}.png`) });

  if (name === "desktop") {
    const actions = await page.locator(".actions").boundingBox();
    assert(actions.y + actions.height <= options.viewport.height, "the three actions are on the first screen");
  }
  await checkSorting(page);
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(overflow, 0, "the page does not scroll sideways, even with everything unfolded");
  const unnamed = await page.locator("svg:not([aria-label]):not(:has(> title))").count();
  assert.equal(unnamed, 0, "every chart has a text alternative");
  assert.deepEqual(complaints, []);
  console.log(`ok ${name}`);
}

async function main() {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    for (const view of views) await check(browser, view);
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
