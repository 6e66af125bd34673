// Lays times of day out along a width. The longest breaks are cut to a sliver, so that a night does not hide the work.
const BREAK_WIDTH = 12;
const SHORTEST_BREAK_S = 300;
const TICK_STEPS_S = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400];

// `times` are all moments at which something happened.
function clockScale(times, left, right) {
  const sorted = Float64Array.from(times).sort();
  const gaps = [];
  sorted.forEach((to, at) => at > 0 && to - sorted[at - 1] > SHORTEST_BREAK_S && gaps.push({ from: sorted[at - 1], to }));
  gaps.sort((a, b) => b.to - b.from - (a.to - a.from)).splice(Math.floor((right - left) / (4 * BREAK_WIDTH)));
  const perSecond = (breaks) => (right - left - BREAK_WIDTH * breaks.length) / Math.max(1, breaks.reduce((rest, { from, to }) => rest - (to - from), sorted.at(-1) - sorted[0]));
  // A gap that would be narrower than its sliver stays as it is.
  while (gaps.length && (gaps.at(-1).to - gaps.at(-1).from) * perSecond(gaps) < 2 * BREAK_WIDTH) gaps.pop();
  const [breaks, pace] = [gaps.sort((a, b) => a.from - b.from), perSecond(gaps)];

  const stretches = [];
  for (let at = 0, x = left; at <= breaks.length; at++) {
    const [from, to] = [breaks[at - 1]?.to ?? sorted[0], breaks[at]?.from ?? sorted.at(-1)];
    stretches.push({ from, to, x });
    x += (to - from) * pace + BREAK_WIDTH;
  }
  const x = (time) => {
    const stretch = stretches.findLast(({ from }) => from <= time) ?? stretches[0];
    return Math.max(left, Math.min(right, stretch.x + (Math.min(time, stretch.to) - stretch.from) * pace));
  };
  return { x, breaks, hasSeconds: pace > 1.5, ticks: (room) => ticksOf(stretches, x, room, TICK_STEPS_S.find((step) => step * pace >= room) ?? 86400) };
}

// The start of each stretch, and round times inside it, as far as each has its room.
function ticksOf(stretches, x, room, step) {
  const ticks = [];
  const add = (time) => ticks.every((other) => Math.abs(x(other) - x(time)) >= room) && ticks.push(time);
  stretches.forEach(({ from }) => add(from));
  for (const { from, to } of stretches) for (let time = Math.ceil(from / step) * step; time <= to; time += step) add(time);
  return ticks.sort((a, b) => a - b);
}
