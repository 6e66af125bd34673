// Prints how many seconds a report takes to open in Chromium, and then to show a cause and its most expensive session.
// Usage: open_page.cjs BROWSER REPORT
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, report] = process.argv.slice(2);
const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

async function main() {
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  const page = await browser.newPage();
  const timed = async (act, selector) => {
    const started = performance.now();
    await act();
    await page.waitForSelector(selector, { state: "attached" });
    await page.evaluate(drawn);
    return (performance.now() - started) / 1000;
  };
  const follow = (selector) => () => page.evaluate((selector) => document.querySelector(selector).click(), selector);
  const sessions = '#drill [aria-label="Sessions"] tbody a';
  const seconds = [
    await timed(() => page.goto(pathToFileURL(report).href), "#lists a"),
    await timed(follow(".lead .split a"), sessions),
    await timed(follow(sessions), "#drill .canvas svg"),
  ];
  console.log(JSON.stringify(seconds));
  await browser.close();
}

main();
