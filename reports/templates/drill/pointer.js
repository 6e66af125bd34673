// Lets a pointer or the keyboard pick a call on the timeline, and says what entered the context with it.
const SNAP_PIXELS = 6;
const PRINT_WIDTH = 680;
const ENTERED = ["tool_result", "prompt", "own_output", "summary", "unsplit"];
const allEntered = (call) => ENTERED.reduce((total, key) => total + call[`entered_${key}_tokens`], 0);
const enteredTokens = (call) => (call.number > 1 ? allEntered(call) : 0);

// What entered with a call, each with what it cost from then on.
function entriesAt(call) {
  const rate = call.entered_usd / allEntered(call);
  const results = itemsOfCall(call.call_id).map(({ item, entered_tokens, all_usd }) => ({ name: item, tokens: entered_tokens, amount: all_usd }));
  const others = tables.causes().filter(({ key }) => call[`entered_${key}_tokens`] > 0 && (key !== "tool_result" || !results.length));
  const ofCause = ({ cause, key }) => {
    const count = call[`entered_${key}_tokens`];
    return { name: key === "prompt" ? "a prompt" : cause, tokens: count, amount: call.entered_usd == null ? null : count * rate };
  };
  return [...results, ...others.map(ofCause)].sort((a, b) => b.tokens - a.tokens);
}

function happenedAt(call) {
  const reason = call.gap_s ? `after a break of ${duration(call.gap_s)}` : call.item;
  return [
    call.is_compacted && "The context was compacted before this call.",
    call.is_rebuilt && `The cache was rebuilt ${reason}${call.rebuild_usd ? `, which cost ${dollars(call.rebuild_usd)}` : ""}.`,
  ].filter(Boolean).join(" ");
}

function readoutOf(call, terms) {
  const entries = entriesAt(call);
  const phrase = ({ name, tokens: count, amount }) => `${name} (${tokens(count)} tokens${amount == null ? "" : `, ${dollars(amount)} from then on`})`;
  const entered = entries.length > 0 && `Entered: ${entries.slice(0, 3).map(phrase).join("; ")}${entries.length > 3 ? `; and ${entries.length - 3} more` : ""}.`;
  return [
    html("p", {}, link(termsOfCall(terms, call), callName(call.call_id)), " · ",
      joined(`${dayOf(call.called_at)} ${secondOf(call.called_at)}`, call.turn && `prompt ${call.turn}`, `${tokens(contextOf(call))} tokens of context`, `${dollars(call.all_usd)} for this call`)),
    html("p", {}, [entered, happenedAt(call)].filter(Boolean).join(" ")),
  ];
}

// It begins at the call that the address names, or else at the jump that cost most.
function timeline(shown) {
  const { thread, terms } = shown;
  const jumps = thread.filter(enteredTokens).sort((a, b) => b.entered_usd - a.entered_usd || enteredTokens(b) - enteredTokens(a));
  let picked = thread.find((call) => call.call_id === terms.call) ?? jumps[0] ?? thread[0];
  let [drawn, width] = [null, 0];
  const cursor = svg("path", { class: "cursor" });
  const key = (name, mark) => html("span", {}, mark, name);
  const breakKey = key("a pause, cut short", html("i", { class: "swatch", style: "background: var(--line)" }));
  const readout = html("div", { class: "readout", "aria-live": "polite" });

  function pick(call) {
    if (!call) return;
    picked = call;
    cursor.setAttribute("d", `M${drawn.x(call.called_at)} ${drawn.top}V${drawn.bottom}`);
    readout.replaceChildren(...readoutOf(call, terms));
  }

  function pointedAt(event) {
    const box = drawn.picture.getBoundingClientRect();
    const distance = (call) => Math.abs(drawn.x(call.called_at) - ((event.clientX - box.left) * width) / box.width);
    const best = (calls, isBetter) => calls.reduce((best, call) => (!best || isBetter(call, best) ? call : best), null);
    const near = thread.filter((call) => distance(call) <= SNAP_PIXELS);
    const isLarger = (a, b) => enteredTokens(a) + a.is_rebuilt * contextOf(a) > enteredTokens(b) + b.is_rebuilt * contextOf(b);
    return best(near, isLarger) ?? best(thread, (a, b) => distance(a) < distance(b));
  }

  function onkeydown(event) {
    const [at, large] = [thread.indexOf(picked), new Set(jumps.slice(0, 12))];
    const stops = (call) => !event.shiftKey || large.has(call) || call.is_rebuilt || call.is_compacted;
    const moves = {
      ArrowRight: () => pick(thread.slice(at + 1).find(stops)), ArrowLeft: () => pick(thread.slice(0, at).findLast(stops)),
      Home: () => pick(thread[0]), End: () => pick(thread.at(-1)), Enter: open,
    };
    if (!picked || !moves[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    moves[event.key]();
  }

  const open = () => picked && (location.hash = hrefOf(termsOfCall(terms, picked)));
  // A finger cannot point without touching, so it only picks, and the readout has the link.
  const onclick = (event) => event.target.closest("a") || (pick(pointedAt(event)), event.pointerType === "touch" || open());
  const canvas = html("div", {
    class: "canvas", tabindex: 0, role: "application", onkeydown, onclick, onpointermove: (event) => pick(pointedAt(event)),
    "aria-label": "Timeline. The arrow keys go from call to call, and with Shift from jump to jump. Enter opens the call.",
  });

  function draw(newWidth) {
    if (!newWidth || newWidth === width) return;
    width = newWidth;
    drawn = drawTimeline(shown, width);
    drawn.picture.append(cursor);
    canvas.replaceChildren(drawn.picture);
    breakKey.hidden = !canvas.querySelector(".break");
    pick(picked);
  }
  const paper = matchMedia("print");
  const fit = () => draw(paper.matches ? PRINT_WIDTH : canvas.clientWidth);
  const card = html("section", { class: "card timeline", "aria-label": "Timeline", onfit: fit, onbeforeprint: () => draw(PRINT_WIDTH) },
    html("p", { class: "legend meta" },
      carriedCauses().filter((cause) => thread.some((call) => call[`${cause.key}_tokens`] > 0)).map(({ cause }) => key(cause, swatch(cause))),
      thread.some((call) => call.is_rebuilt) && key("cache rebuilt", html("b", { class: "err" }, "▼ ")),
      thread.some((call) => call.is_compacted) && key("compacted", html("b", {}, "◆ ")),
      breakKey),
    canvas, thread.length > 0 && readout,
    html("p", { class: "meta hint" }, "Point at a jump to see what entered, and click to open its call. The arrow keys and Enter do the same."));
  return card;
}
