// The lists that split a view's figure by one term. Each adds up to that figure.
function figureColumns(terms, rows) {
  const whole = sum(rows, "amount");
  const part = "session" in terms && (terms.cause ?? terms.activity);
  return [
    amountColumn(part ? sentence(part) : isOfTime(terms) ? "Time" : "At API rates", (row) => row.amount, amountInWords(terms), { isFigure: true }),
    rows.length > 1 && numberColumn("Share", (row) => row.amount, (amount) => share(amount, whole)),
  ];
}

// Only the money of whole calls has a number of calls.
const callsColumn = (terms) => ledgerOf(terms) === "calls" && !("cause" in terms) && amountColumn("Calls", (row) => sum(row.rows, "calls"), (calls) => grouped(calls));

function nameColumn(terms, key, opens = () => true) {
  const text = (row) => nameOf(key, row.value);
  const show = (row) => [["cause", "activity"].includes(key) && swatch(row.value), opens(row) ? link(narrowed(terms, { [key]: row.value }), text(row)) : text(row)];
  return { label: TERMS[key].title, text, show, order: key === "day" ? (row) => row.value : undefined };
}

// People are in order of name, since the page ranks no one.
const orderOf = (key) => (["person", "day"].includes(key) ? { sortBy: TERMS[key].title, isAscending: true } : {});

function splitList(terms, key, more = {}) {
  const rows = splitBy(terms, key);
  const sessions = !("session" in terms) && numberColumn("Sessions", (row) => distinct(row.rows, "session_id").size);
  const columns = [nameColumn(terms, key), sessions, ...figureColumns({ ...terms, list: key }, rows)];
  return list({ title: nameOf("list", key), columns, rows, ...orderOf(key), ...more });
}

function sessionList(terms, more = {}) {
  const lacksSubagent = (id) => !isOfTime(terms) && rowsOfSession.dispatches(id).some((dispatch) => dispatch.lacks_transcript);
  const rows = splitBy(terms, "session").map((row) => ({ ...row, isLowerBound: row.isLowerBound || lacksSubagent(row.value) }));
  const varies = (column) => distinct(tables.sessions(), column).size > 1;
  const fact = (label, column) => varies(column) && { label, isShort: column !== "project", text: (row) => sessionOf(row.value)?.[column] };
  const text = (row) => (row.value ? sessionName(row.value) : "Smaller sessions, which this page does not list");
  const show = (row) => (row.value ? link(narrowed(terms, { session: row.value }), text(row)) : text(row));
  const columns = [
    { label: "Session", text, show }, { label: "Id", isShort: true, text: (row) => sessionOf(row.value)?.session },
    fact("Project", "project"), fact("Person", "person"), fact("Client", "client"),
    callsColumn(terms),
    ...figureColumns(terms, rows),
  ];
  return list({ title: "Sessions", columns, rows, ...more });
}

// The prompts of one session, or of all.
function promptList(terms, more = {}) {
  const groups = groupBy(entriesOf(terms), ({ row }) => (row.turn == null && !terms.session ? "" : `${row.session_id} ${row.turn}`));
  const rows = [...groups.values()].map(summed).map((row) => {
    const { session_id, turn } = row.rows[0];
    return { ...row, session_id, turn, prompt: promptOf(session_id, turn) };
  });
  const isOfResults = ledgerOf(terms) === "items";
  const name = (row) => (row.turn == null && isOfResults ? "Entered before this window" : nameOf("prompt", String(row.turn ?? "")));
  const text = (row) => (terms.session || row.turn == null ? name(row) : `${sessionOf(row.session_id).session}, prompt ${row.turn}`);
  const opens = (row) => row.turn != null || (terms.session && !isOfResults);
  const show = (row) => (opens(row) ? link(narrowed(terms, { session: row.session_id, prompt: row.turn ?? "" }), text(row)) : text(row));
  const columns = [
    { label: "Prompt", text, show }, timeColumn("Sent", (row) => row.prompt?.prompted_at), { label: "Work", text: (row) => row.prompt?.work },
    callsColumn(terms),
    ...figureColumns(terms, rows),
  ];
  const about = isOfResults ? "Each result stands under the prompt in which it entered, with what it cost from then on." : null;
  return list({ title: "Prompts", about, columns, rows, ...more });
}

// The other terms by which a view can be split, as links.
function splitLinks(terms, keys) {
  const dispatches = dispatchesOf(terms);
  const tells = (key) => (canSplit(terms, key) && splitBy(terms, key).length > 1) || (isOfRuns(dispatches, key) && distinct(dispatches, key).size > 1);
  const links = keys.filter(tells).map((key) => link({ ...without(terms, "list"), list: key }, TERMS[key].title.toLowerCase()));
  return links.length > 0 && html("nav", { class: "splits", "aria-label": "Other lists" }, html("span", {}, "List by"), links);
}
