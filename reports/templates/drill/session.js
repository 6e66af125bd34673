// The view of one session, and inside it of a subagent, a prompt or a call. Terms that led here go on narrowing its figure.
const PLACE = ["session", "dispatch", "prompt", "call"];
const toolName = ({ tool, relative_path, task }) => [tool, relative_path ?? task].filter(Boolean).join(": ");

function termsOfCall(terms, call) {
  const place = { prompt: String(call.turn ?? ""), call: call.call_id };
  const kept = { ...without(terms, "prompt", "call", "list"), ...place };
  // A term that this call has no part in would leave its view empty.
  return entriesOf(kept).length ? kept : { session: call.session_id, ...place };
}

// The rows of the timeline. A call is shown with the whole of its prompt.
function shownOnTimeline(terms) {
  const place = only(terms, "session", "dispatch", "prompt");
  const [calls, call] = [matching("calls", place).filter((row) => row.call_id), callsById().get(terms.call)];
  const subagent = call?.is_subagent ? call.dispatch_id : terms.dispatch;
  const isInThread = (row) => row.is_in_conversation && (subagent ? row.dispatch_id === subagent : !row.is_subagent);
  const lasting = (rows, start, length) => rows.filter((row) => row[start] != null).map((row) => ({ ...row, from: row[start], to: row[start] + row[length] }));
  const prompt = ([turn, own]) => {
    const [times, known] = [own.map((row) => row.called_at).sort((a, b) => a - b), promptOf(terms.session, turn)];
    return { turn, usd: sum(own, "all_usd"), work: known?.work, from: terms.dispatch || !known || sessionOf(terms.session).is_cut ? times[0] : Math.min(known.prompted_at, times[0]), to: times.at(-1) };
  };
  const prompts = terms.dispatch ? [] : [...groupBy(calls.filter((row) => row.turn != null), (row) => row.turn)].map(prompt);
  const worked = groupBy(calls.filter((row) => row.is_subagent), (row) => row.dispatch_id);
  const isShown = (row) => row.is_subagent && !terms.dispatch && (!("prompt" in terms) || worked.has(row.dispatch_id));
  // A subagent that is used again waits in between, so it is drawn up to its last call.
  const subagents = lasting(rowsOfSession.dispatches(terms.session).filter(isShown), "started_at", "duration_s")
    .map((row) => ({ ...row, to: Math.max(row.to, worked.get(row.dispatch_id)?.at(-1).called_at ?? 0) }));
  const isOfThread = (row) => (subagent ? row.dispatch_id === subagent : !callsById().get(row.call_id)?.is_subagent);
  return {
    terms, prompts, subagents, thread: calls.filter(isInThread),
    tools: lasting(matching("tools", place).filter(isOfThread), "called_at", "duration_s"),
    approvals: lasting(matching("time", place), "waited_at", "time_s"),
  };
}

function placeTiles(terms) {
  const [place, filter] = [only(terms, ...PLACE), Object.entries(without(terms, ...PLACE, "list"))];
  const [own, whole, tools] = [summed(entriesOf(without(terms, "list"))), summed(entriesOf(place)), matching("tools", place)];
  const isLowerBound = whole.isLowerBound || matching("dispatches", place).some((dispatch) => dispatch.lacks_transcript);
  const [failed, time] = [tools.filter((tool) => tool.outcome === "failed").length, sum(matching("time", place), "time_s")];
  const remark = ledgerOf(terms) === "items" && "prompt" in terms ? "from then on" : "here";
  return tiles(
    filter.length > 0 && { label: sentence(nameOf(...filter.at(-1))), value: amountInWords(terms)(own.amount, own.isLowerBound), amount: own.amount, remark },
    { label: `${filter.length ? "In all, at" : "At"} API rates`, value: dollars(whole.amount, isLowerBound), amount: whole.amount },
    time != null && { label: "Working time", value: duration(time), amount: time },
    !("prompt" in terms || "dispatch" in terms) && distinct(whole.rows, "turn").size > 0 && { label: "Prompts answered", value: grouped(distinct(whole.rows, "turn").size) },
    !terms.call && { label: "Model calls", value: grouped(sum(whole.rows, "calls")) },
    tools.length > 0 && { label: "Tool calls", value: grouped(tools.length), remark: failed > 0 && `${grouped(failed)} failed` });
}

function sessionView(terms) {
  const session = sessionOf(terms.session);
  if (!session) return [];
  const whole = html("code", {}, `retrolog show ${session.session} --out session.html`);
  const head = [
    note(joined(session.client, session.project, session.person, session.session, promptOf(terms.session, Number(terms.prompt))?.work)),
    session.is_cut === 1 && note("This is the part of the session that lies in the window. ", whole.cloneNode(true), " has all of it."),
    !session.is_whole && note("This page has the single calls of only its most expensive sessions. ", whole, " has those of this one."),
    placeTiles(terms),
  ];
  const shown = session.is_whole && shownOnTimeline(terms);
  const picture = shown && shown.thread.length + shown.tools.length + shown.prompts.length > 0 && timeline(shown);
  if (terms.call) return [head, picture, callView(terms)].flat();
  if (terms.list) return [head, picture, canSplit(terms, terms.list) && splitList(terms, terms.list, { firstRows: 30 })];

  // The start is sent with every call, so its items belong to no one prompt.
  const isTied = entriesOf(terms).some(({ row }) => row.turn != null || row.call_id != null) || ledgerOf(terms) !== "items";
  const isOfOnePrompt = "prompt" in terms || "dispatch" in terms;
  const [finer, isUnfiltered] = [finerSplit(terms), Object.keys(terms).every((key) => PLACE.includes(key))];
  const place = only(terms, ...PLACE);
  return [
    head, picture,
    !isTied ? splitList(terms, "agent") : isOfOnePrompt && session.is_whole ? callList(terms) : !isOfOnePrompt && promptList(terms),
    html("div", { class: "side-by-side" },
      finer && (finer !== "item" || isOfTime(terms) || !("prompt" in terms)) && splitList(terms, finer),
      isUnfiltered && splitList(terms, "activity")),
    isUnfiltered && [resultList(place), failureList(place), !isOfOnePrompt && dispatchList(place, dispatchesOf(place))],
    session.file && note("Transcript: ", html("span", { class: "path" }, session.file)),
  ].flat();
}

const callLink = (terms, id, text) => (callsById().has(id) ? link(termsOfCall(terms, callsById().get(id)), text) : text);

function callList(terms) {
  const rows = splitBy(terms, "call").map((row) => ({ ...row, call: callsById().get(row.value) }));
  const asked = ({ value }) => (value ? [...new Set(toolsOfCall(value).map(toolName))] : []);
  const columns = [
    nameColumn(terms, "call", (row) => row.call),
    timeColumn("At", (row) => row.call?.called_at, secondOf),
    { label: "Asked for", text: (row) => asked(row).slice(0, 2).join(", ") + (asked(row).length > 2 ? ` and ${asked(row).length - 2} more` : "") },
    numberColumn("Context", (row) => (row.call?.is_in_conversation ? contextOf(row.call) : null), tokens),
    ...figureColumns(terms, rows),
  ];
  return list({ title: "Calls", columns, rows });
}

function resultList(place) {
  const rows = matching("items", place).filter((row) => row.call_id);
  const columns = [
    { label: "Result", text: (row) => row.item, show: (row) => callLink(place, row.call_id, row.item) },
    { label: "Agent", text: (row) => (row.agent === "lead" ? null : row.agent) },
    timeColumn("Entered", (row) => callsById().get(row.call_id)?.called_at),
    numberColumn("Tokens", (row) => row.entered_tokens, tokens),
    amountColumn("From then on", (row) => row.all_usd, dollars, { isFigure: true }),
  ];
  return list({ title: "What tools returned", about: "Each result is paid for again with every later call.", columns, rows, firstRows: 5, hasTotal: false });
}

function failureList(place) {
  const columns = [
    { label: "Tool call", text: toolName, show: (row) => callLink(place, row.call_id, toolName(row)) },
    { ...timeColumn("At", (row) => row.called_at), isFigure: true },
    { label: "Error", text: (row) => row.error_signature ?? outcomeInWords(row) },
  ];
  const rows = matching("tools", place).filter((tool) => tool.went_wrong);
  return list({ title: "Failures", about: "Calls that failed or were blocked, and failed test runs.", columns, rows, isAscending: true, firstRows: 5, hasTotal: false });
}
