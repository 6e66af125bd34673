// Draws a session along the clock: prompts, the context by cause, and lanes for tools, waits, failures and subagents.
const LANE = 16;
const NAMES_WIDTH = 66;
const CHARACTER_WIDTH = 7;
const MOST_SUBAGENT_LANES = 6;

const carriedCauses = () => tables.causes().filter(({ key }) => key !== "output" && `${key}_tokens` in (tables.calls()[0] ?? {}));
const contextOf = (call) => carriedCauses().reduce((total, { key }) => total + call[`${key}_tokens`], 0);
const label = (x, y, text, attributes = {}) => svg("text", { x, y, ...attributes }, text);
const tip = (text) => svg("title", {}, text);

// The lists below the timeline have the same links, so the keyboard passes these by.
const shapeLink = (terms, ...children) => svg("a", { href: hrefOf(terms), tabindex: -1 }, ...children);

// `shown` has the rows of each lane, and `thread` the calls whose context is drawn.
function drawTimeline({ terms, thread, prompts, tools, approvals, subagents }, width) {
  const spans = [...prompts, ...tools, ...approvals, ...subagents];
  const clock = clockScale([...thread.map((call) => call.called_at), ...spans.flatMap(({ from, to }) => [from, to])], NAMES_WIDTH, width - 4);
  const shapes = [];
  let top = 0;
  const lane = (name, height, content) => {
    shapes.push(label(0, top + 12, name), content);
    top += height + 6;
  };
  const bars = (rows, color) => svg("path", {
    fill: color, d: [...new Set(rows.map(({ from, to }) => `M${Math.round(clock.x(from))} ${top + 3}h${Math.max(1, Math.round(clock.x(to) - clock.x(from)))}v${LANE - 5}H${Math.round(clock.x(from))}z`))].join(""),
  });

  if (prompts.length) lane("Prompts", 22, promptBars(prompts, clock, top, terms));
  const plot = { top: top + 12, bottom: top + (width < 600 ? 150 : 210) };
  const context = thread.length > 0 && contextArea(thread, clock, plot, width);
  if (context) lane("", plot.bottom - top, context.shapes);
  const [polls, failures] = [tools.filter((tool) => tool.is_wait), tools.filter((tool) => tool.went_wrong)];
  if (tools.length) lane("Tools", LANE, bars(tools.filter((tool) => !tool.is_wait), "var(--muted)"));
  if (polls.length) lane("Polls", LANE, bars(polls, "var(--accent)"));
  if (approvals.length) lane("Approval", LANE, bars(approvals, colors.get("approval (estimate)")));
  if (failures.length) lane("Failures", LANE, failures.map((tool) => failureMark(tool, clock, top, terms)));
  if (subagents.length) {
    const { content, lanes } = subagentBars(subagents, clock, top, terms);
    lane("Agents", lanes * LANE, content);
  }

  const breaks = clock.breaks.map(({ from, to }) => svg("rect", {
    class: "break", x: clock.x(from) + 3, y: plot.top, width: BREAK_WIDTH - 6, height: context ? plot.bottom - plot.top : 0,
  }, tip(`No new call for ${duration(to - from)}`)));
  const picture = svg("svg", { viewBox: `0 0 ${width} ${top + 34}`, "aria-hidden": "true" }, shapes.flat(2), breaks, clockAxis(clock, top, width));
  return { picture, x: clock.x, y: context && context.y, top: plot.top - 12, bottom: top };
}

function clockAxis(clock, top, width) {
  const room = clock.hasSeconds ? 84 : 76;
  let day;
  return clock.ticks(room).filter((time, at) => at === 0 || clock.x(time) + room - 8 <= width).flatMap((time) => {
    const [x, isNewDay] = [clock.x(time), dayOf(time) !== day];
    day = dayOf(time);
    return [svg("path", { class: "rule", d: `M${x} ${top - 4}v8` }), label(x, top + 16, (clock.hasSeconds ? secondOf : minuteOf)(time)), isNewDay && label(x, top + 30, day)];
  });
}

// The more a prompt cost, the stronger its colour.
function promptBars(prompts, clock, top, terms) {
  const most = prompts.reduce((most, { usd }) => Math.max(most, usd), 0) || 1;
  // A prompt's subagents may work on after the next prompt, whose bar then takes over.
  return prompts.toSorted((a, b) => a.from - b.from).map(({ turn, from, to, usd, work }, at, inOrder) => {
    const end = Math.min(to, inOrder[at + 1]?.from ?? to);
    const [x, width] = [clock.x(from), Math.max(2, clock.x(end) - clock.x(from) - 1)];
    const text = [`${turn}: ${dollars(usd)}`, dollars(usd)].find((text) => text.length * CHARACTER_WIDTH + 4 <= width);
    return shapeLink({ ...without(terms, "prompt", "call", "dispatch"), prompt: turn },
      tip(joined(`Prompt ${turn}`, minuteOf(from), dollars(usd), work)),
      svg("rect", { x, y: top, width, height: 20, rx: 2, fill: "var(--accent)", "fill-opacity": 0.12 + (0.33 * usd) / most }),
      text && label(x + 3, top + 14, text, { class: "strong" }));
  });
}

function contextArea(thread, clock, { top, bottom }, width) {
  const peak = thread.reduce((peak, call) => Math.max(peak, contextOf(call)), 1);
  const y = (count) => bottom - ((bottom - top) * count) / peak;
  // Of the calls that share a pixel, the last one is drawn.
  const points = [...new Map(thread.map((call) => [Math.round(clock.x(call.called_at)), call]))];
  const end = Math.min(width - 4, points.at(-1)[0] + 3);
  const causes = carriedCauses();
  const areas = causes.map(({ cause }, at) => {
    const height = (call) => causes.slice(0, at + 1).reduce((total, { key }) => total + call[`${key}_tokens`], 0);
    const steps = points.map(([x, call]) => `H${x}V${y(height(call)).toFixed(1)}`).join("");
    return svg("path", { fill: colors.get(cause), d: `M${points[0][0]} ${bottom}${steps}H${end}V${bottom}z` });
  });
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(peak / 4))).find((step) => peak / step <= 4.5);
  const grid = Array.from({ length: Math.floor(peak / step) }, (_, at) => step * (at + 1)).map((count) =>
    [svg("path", { class: "grid", d: `M${NAMES_WIDTH} ${y(count)}H${width - 4}` }), label(0, y(count) + 4, tokens(count))]);
  const marks = thread.filter((call) => call.is_compacted || call.is_rebuilt).map((call) => svg("path", {
    class: call.is_compacted ? "compaction" : "rebuild",
    d: `M${clock.x(call.called_at)} ${y(contextOf(call)) - 2}${call.is_compacted ? "l-5-5 5-5 5 5z" : "l-4-8h8z"}`,
  }));
  return { shapes: [grid.flat(), label(0, bottom - 2, "Context"), areas.reverse(), marks], y };
}

function failureMark(tool, clock, top, terms) {
  const mark = svg("rect", { x: clock.x(tool.to) - 1, y: top + 1, width: 3, height: LANE - 2, fill: "var(--err)" },
    tip(joined(secondOf(tool.from), toolName(tool), tool.error_signature ?? tool.outcome)));
  return callsById().has(tool.call_id) ? shapeLink(termsOfCall(terms, callsById().get(tool.call_id)), mark) : mark;
}

// Subagents that ran side by side get a lane each, as far as there are lanes.
function subagentBars(subagents, clock, top, terms) {
  const ends = [];
  const content = subagents.map((dispatch) => {
    const [x, width] = [clock.x(dispatch.from), Math.max(3, clock.x(dispatch.to) - clock.x(dispatch.from))];
    const free = ends.findIndex((end) => end <= x);
    const lane = free >= 0 ? free : Math.min(ends.length, MOST_SUBAGENT_LANES - 1);
    const isAlone = !(ends[lane] > x);
    ends[lane] = Math.max(ends[lane] ?? 0, x + width + 1);
    const y = top + lane * LANE;
    return shapeLink({ ...only(terms, "session"), dispatch: dispatch.dispatch_id },
      tip(joined(dispatch.agent, outcomeInWords(dispatch), duration(dispatch.duration_s), dollars(dispatch.all_usd))),
      svg("rect", { x: Math.min(x, clock.x(Infinity)), y, width, height: LANE - 2, rx: 2, fill: wentWrong(dispatch) ? "var(--err)" : colors.get("subagents"), "fill-opacity": 0.55 }),
      isAlone && dispatch.agent.length * CHARACTER_WIDTH * 1.2 + 6 <= width && label(x + 3, y + 11, dispatch.agent, { class: "strong" }));
  });
  return { content, lanes: ends.length };
}
