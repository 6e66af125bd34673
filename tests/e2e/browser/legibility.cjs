// Checks that no text is cut off on a screen, and that none is too small on paper.
const assert = require("node:assert/strict");

// A4 less a margin of a centimetre, in CSS pixels.
const PAPER = { width: 718, height: 1047 };
const SMALLEST_PT = 7;

// Runs in the page. Gives each visible text with its size, and whether it reaches out of the box that should hold it.
function measureTexts() {
  const texts = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const [node, parent] = [walker.currentNode, walker.currentNode.parentElement];
    if (!node.data.trim() || parent.closest("script, style, title, desc, .unseen") || !parent.checkVisibility()) continue;
    const range = document.createRange();
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()].filter((line) => line.width > 0);
    const holders = [document.documentElement, ...["td, th", "svg", ".card, .tiles li, .actions"].map((kind) => parent.closest(kind))];
    const reachesOut = (holder) => {
      const box = holder.getBoundingClientRect();
      return lines.some((line) => line.left < box.left - 1 || line.right > box.right + 1);
    };
    const zoom = parent.ownerSVGElement ? parent.getScreenCTM().a : 1;
    const pt = parseFloat(getComputedStyle(parent).fontSize) * zoom * 0.75;
    if (lines.length) texts.push({ text: node.data.slice(0, 60), pt, isCut: holders.filter(Boolean).some(reachesOut) });
  }
  return texts;
}

async function checkFits(page, what) {
  const texts = await page.evaluate(measureTexts);
  assert(texts.length > 5, `${what} has text`);
  assert.deepEqual(texts.filter(({ isCut }) => isCut).map(({ text }) => text), [], `${what} has text that is cut off`);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(overflow, 0, `${what} scrolls sideways`);
  return texts;
}

async function checkPaper(page, what) {
  const screen = page.viewportSize();
  await page.setViewportSize(PAPER);
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  const texts = await checkFits(page, `${what} on paper`);
  assert.deepEqual(texts.filter(({ pt }) => pt < SMALLEST_PT), [], `${what} has text under ${SMALLEST_PT} pt on paper`);
  await page.emulateMedia({ media: "screen" });
  await page.setViewportSize(screen);
}

module.exports = { checkFits, checkPaper };
