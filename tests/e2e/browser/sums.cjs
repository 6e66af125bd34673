// Reads the figures of a view, and checks that its lists add up to them.
const assert = require("node:assert/strict");

// The page carries each dollar figure to a hundred-millionth, and each time to a thousandth of a second.
function assertEqual(one, other, what) {
  assert(Math.abs(one - other) <= 1e-4 + 1e-5 * Math.abs(other), `${what}: ${one} is not ${other}`);
}

// Runs in the page.
function readView() {
  const amountOf = (element) => Number(element.dataset.amount ?? 0);
  const stage = document.getElementById("drill");
  const lists = [...stage.querySelectorAll(".list")].map((list) => ({
    title: list.ariaLabel,
    rows: [...list.querySelectorAll("tbody td.figure")].map(amountOf),
    total: [...list.querySelectorAll("tfoot td.figure")].map(amountOf)[0],
  }));
  const tiles = [...stage.querySelectorAll(".tiles li")].map((tile) => ({ text: tile.innerText, amount: tile.dataset.amount && amountOf(tile) }));
  return { address: decodeURIComponent(location.hash), tiles, lists, text: stage.innerText };
}

// Gives the view, with its first figure as `amount`.
async function checkSums(page) {
  const view = await page.evaluate(readView);
  assert(view.tiles.length > 0, `${view.address} is empty`);
  assert.doesNotMatch(view.text, /\bNaN\b|\[object |(^|\t|· )(undefined|null|false)($|\t| ·)/m, view.address);
  for (const { title, rows, total } of view.lists) {
    const sum = rows.reduce((sum, amount) => sum + amount, 0);
    if (total !== undefined) assertEqual(sum, total, `${view.address}: the rows of ${title}`);
    if (!/^(Sessions|Prompts|Calls|By .*|Dispatches by .*|What this call paid for)$/.test(title)) continue;
    const figures = view.tiles.map(({ amount }) => amount ?? 0);
    assertEqual(sum, figures.reduce((a, b) => (Math.abs(a - sum) < Math.abs(b - sum) ? a : b)), `${view.address}: ${title} against the figure above`);
  }
  return { ...view, amount: view.tiles[0].amount };
}

// A figure as people read it, such as $1,235 or 3h 5m, with how far it may be from the exact one.
function readFigure(text) {
  const dollars = text.match(/\$([\d,]+)(\.\d+)?/);
  if (dollars) return { value: Number(dollars[0].replace(/[$,]/g, "")), slack: text.includes("<") ? 0.01 : 0.51 * 10 ** -((dollars[2]?.length ?? 1) - 1) };
  const parts = [...text.matchAll(/([\d.]+)([hms])\b/g)].map(([, count, unit]) => [Number(count), { h: 3600, m: 60, s: 1 }[unit]]);
  return parts.length ? { value: parts.reduce((sum, [count, unit]) => sum + count * unit, 0), slack: text.includes("h") ? 31 : 0.6 } : null;
}

module.exports = { assertEqual, checkSums, readFigure };
