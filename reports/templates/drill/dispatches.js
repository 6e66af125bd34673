// Dispatches, each with its outcome, time, cost and line in the log.
const OF_DISPATCHES = ["project", "person", "source", "agent", "branch", "day", "runtime", "model", "outcome", "session", "dispatch", "list"];
const wentWrong = ({ outcome }) => outcome && outcome !== "ok";

// None, for an address about a cause or the like, which a dispatch does not have.
function dispatchesOf(terms) {
  if (isOfTime(terms) || !Object.keys(terms).every((key) => OF_DISPATCHES.includes(key))) return [];
  // A subagent that ended after the window is listed only with its session.
  return matching("dispatches", terms).filter((row) => row.dispatches > 0 || "session" in terms);
}

// Whether dispatches that stand on their own, outside any session, can be split by a term.
const isOfRuns = (dispatches, key) => OF_DISPATCHES.includes(key) && key !== "session" && dispatches.some((dispatch) => !dispatch.is_subagent);

const outcomeInWords = ({ outcome, exit_code }) => `${outcome ?? "unknown"}${exit_code ? ` (exit ${exit_code})` : ""}`;

// Dispatches that a transcript shows are counted in their sessions, and so are left out here.
const ownEquivalent = (dispatch) => (dispatch.is_in_session ? null : dispatch.all_usd);

function dispatchList(terms, rows, more = {}) {
  const text = (row) => (row.dispatch_id ? row.agent : `${counted(row.dispatches, "earlier dispatch")} of ${row.agent} on ${dateInWords(row.day)}`);
  const show = (row) => {
    const hasCalls = row.is_subagent && sessionOf(row.session_id)?.is_whole;
    const to = hasCalls ? { session: row.session_id, dispatch: row.dispatch_id } : narrowed(terms, { dispatch: row.dispatch_id });
    return row.dispatch_id ? link(to, text(row)) : text(row);
  };
  const shortLogLine = (row) => logLine(row)?.replace(/^.*[/\\]/, "");
  const isBilled = sum(rows, "spend_usd") > sum(rows, "all_usd");
  const columns = [
    { label: "Agent", text, show },
    timeColumn("Started", (row) => row.started_at),
    { label: "Outcome", isShort: true, text: outcomeInWords, show: (row) => html("span", { class: wentWrong(row) && "err" }, outcomeInWords(row)) },
    numberColumn("Took", (row) => row.duration_s, duration),
    { label: "Model", text: (row) => (row.model === "(unnamed)" ? row.runtime : row.model) },
    amountColumn("Spend", (row) => row.spend_usd, dollars, { isFigure: isBilled }),
    amountColumn("API equivalent", (row) => row.all_usd, dollars, { isFigure: !isBilled }),
    { label: "Log line", text: shortLogLine, show: (row) => row.file && html("span", { class: "path", title: logLine(row) }, shortLogLine(row)) },
    { label: "Error", text: (row) => wentWrong(row) ? row.error : null },
  ];
  const about = rows.some((row) => row.is_in_session) && "A dispatch that has a transcript is part of its session's cost too. Here it has its whole cost, also outside the window.";
  return list({ title: "Dispatches", about, columns, rows, sortBy: "Started", isAscending: "session" in terms, ...more });
}

// Dispatches by one term, with their own money.
function dispatchSplit(terms, dispatches, key) {
  const rows = [...groupBy(dispatches, (row) => String(row[key] ?? ""))].map(([value, rows]) => ({ value, rows }));
  const total = (of) => (row) => sum(row.rows.map((dispatch) => ({ amount: of(dispatch) })), "amount");
  const columns = [
    nameColumn(terms, key),
    amountColumn("Dispatches", total((row) => row.dispatches), (count) => grouped(count), { isFigure: true }),
    key !== "outcome" && amountColumn("Failed", total((row) => (row.outcome === "failed" ? row.dispatches : null)), (count) => grouped(count)),
    amountColumn("Spend", total((row) => row.spend_usd), dollars),
    amountColumn("API equivalent outside sessions", total(ownEquivalent), dollars),
  ];
  return list({ title: `Dispatches by ${TERMS[key].title.toLowerCase()}`, columns, rows, ...orderOf(key) });
}

function dispatchView(terms) {
  const [dispatch] = dispatchesById(terms.dispatch);
  if (!dispatch) return [];
  const { spend_usd, all_usd, session_id } = dispatch;
  return [
    tiles(
      { label: "Outcome", value: dispatch.outcome ?? "unknown", remark: dispatch.exit_code != null && `exit ${dispatch.exit_code}` },
      { label: "Started", value: minuteOf(dispatch.started_at), remark: dayOf(dispatch.started_at) },
      dispatch.duration_s != null && { label: "Took", value: duration(dispatch.duration_s) },
      spend_usd != null && { label: "Spend", value: dollars(spend_usd) },
      all_usd != null && { label: "API equivalent", value: dollars(all_usd) }),
    facts({
      Project: dispatch.project, Person: dispatch.person, Runtime: dispatch.runtime, Model: dispatch.model,
      Error: wentWrong(dispatch) && dispatch.error, "Log line": logLine(dispatch),
      Session: sessionOf(session_id) && link({ session: session_id }, sessionName(session_id)),
    }),
  ];
}
