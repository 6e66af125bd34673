// The view of a cause, a branch, an agent or the like: its figure, and the sessions and dispatches behind it.
const SPLITS = ["cause", "activity", "item", "purpose", "day", "project", "branch", "pull_request", "person", "source", "agent", "model", "runtime", "outcome", "session", "prompt"];

// The ledger has all work of the sessions at API rates. The API equivalent leaves out what was billed, and adds the
// dispatches that no transcript shows.
function moneyTiles(terms, { rows, amount, isLowerBound }, dispatches) {
  const isWholeCalls = ledgerOf(terms) === "calls" && !("cause" in terms || "purpose" in terms);
  const billed = isWholeCalls ? sum(rows, "billed_usd") : null;
  const ofRuns = sum(dispatches.map((dispatch) => ({ usd: ownEquivalent(dispatch) })), "usd");
  const spend = sum([...(isWholeCalls ? rows : []), ...dispatches.filter((dispatch) => !dispatch.is_subagent)], "spend_usd");
  const differs = billed > 0 || ofRuns > 0;
  const parts = [`${dollars(amount)} in sessions`, billed > 0 && `less ${dollars(billed)} that was billed`, ofRuns > 0 && `plus ${dollars(ofRuns)} in other dispatches`];
  return [
    rows.length > 0 && { label: differs ? "Sessions at API rates" : "At API rates", value: dollars(amount, isLowerBound), amount, remark: shareOfAll(terms, amount) },
    differs && { label: "API equivalent", value: dollars(amount - billed + ofRuns, isLowerBound), remark: rows.length > 0 && parts.filter(Boolean).join(", ") },
    spend != null && { label: "Spend", value: dollars(spend), remark: "as a runtime reported it" },
  ];
}

function shareOfAll(terms, amount) {
  const whole = isOfTime(terms) ? sum(tables.time(), "time_s") : sum(tables.calls(), "all_usd");
  return Object.keys(without(terms, "list")).length > 0 && amount != null && `${share(amount, whole)} of all ${isOfTime(terms) ? "working time" : "sessions' cost"}`;
}

function selectionView(terms) {
  const { list: key } = terms;
  const [all, dispatches] = [summed(entriesOf(key === "activity" ? terms : without(terms, "list"))), dispatchesOf(terms)];
  if (!all.rows.length && !dispatches.length) return [];
  const failed = sum(dispatches.filter(({ outcome }) => outcome === "failed"), "dispatches");
  const figures = isOfTime(terms)
    ? [{ label: "Working time", value: duration(all.amount), amount: all.amount, remark: shareOfAll(terms, all.amount) }]
    : moneyTiles(without(terms, "list"), all, dispatches);
  const head = [
    tiles(...figures,
      all.rows.length > 0 && { label: "Sessions", value: `${all.rows.some((row) => !row.session_id) ? "> " : ""}${grouped(distinct(all.rows, "session_id").size)}` },
      dispatches.length > 0 && { label: "Dispatches", value: grouped(sum(dispatches, "dispatches")), amount: sum(dispatches, "dispatches"), remark: failed && `${grouped(failed)} failed` }),
    splitLinks(without(terms, "list"), SPLITS.filter((other) => other !== key && ("session" !== other || key))),
  ];
  const many = { firstRows: 30 };
  if (key === "session") return [head, sessionList(terms, many)];
  if (key === "prompt") return [head, promptList(terms, many)];
  if (key === "dispatch") return [head, dispatchSplit(terms, dispatches, "outcome"), dispatchList(terms, dispatches, many)];
  if (key) return [head, canSplit(terms, key) && splitList(terms, key, many), isOfRuns(dispatches, key) && dispatchSplit(terms, dispatches, key)];
  const finer = finerSplit(terms);
  const ofDispatches = [distinct(dispatches, "outcome").size > 1 && dispatchSplit(terms, dispatches, "outcome"), dispatchList(terms, dispatches)];
  const ofSessions = [sessionList(terms), finer && splitList(terms, finer)];
  return [head, isOfRuns(dispatches, "agent") ? [ofDispatches, ofSessions].flat() : [ofSessions, ofDispatches].flat()];
}

// The next step from a cause to its items, and from an item to its parts, if there is one.
function finerSplit(terms) {
  const key = "item" in terms ? "part" : "cause" in terms || "activity" in terms ? "item" : "cause";
  return canSplit(terms, key) && splitBy(terms, key).some(({ value }) => value !== "") ? key : null;
}
