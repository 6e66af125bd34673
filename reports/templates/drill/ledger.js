// Picks the rows that an address names, each with its amount of dollars or seconds. Every figure of a view is a sum of these.
const REBUILDS = "cache rebuilds";
const isOfTime = (terms) => "activity" in terms || terms.list === "activity";
const isOfItems = (terms) => ["item", "part"].some((key) => key in terms || terms.list === key);

function matching(name, terms) {
  const rows = terms.session ? rowsOfSession[name](terms.session) : tables[name]();
  const wanted = Object.entries(without(terms, "list")).map(([key, value]) => [columnOf(key), value]);
  return rows.filter((row) => wanted.every(([column, value]) => String(row[column] ?? "") === value));
}

// The table that has an address's rows. A rebuild's item is its reason, which the call itself has.
function ledgerOf(terms) {
  return isOfTime(terms) ? "time" : isOfItems(terms) && terms.cause !== REBUILDS ? "items" : "calls";
}

function canSplit(terms, key) {
  const ledger = ledgerOf({ ...terms, list: key });
  const columns = packed.tables.find(({ name }) => name === ledger).columns.map(({ name }) => name);
  const isThere = (term) => columns.includes(columnOf(term)) || (term === "cause" && ledger === "calls");
  const isOfOneLedger = key === "activity" || isOfTime(terms) === (ledger === "time");
  return !(key in terms) && isOfOneLedger && [...Object.keys(without(terms, "list")), key].every(isThere);
}

function entriesOf(terms) {
  const ledger = ledgerOf(terms);
  const entry = (column) => (row) => ({ row, amount: row[column] });
  if (ledger === "time") return matching("time", terms).map(entry("time_s"));
  if (ledger === "items") return matching("items", terms).map(entry("all_usd"));
  const calls = matching("calls", without(terms, "cause"));
  if (!("cause" in terms)) return calls.map(entry("all_usd"));
  const key = tables.causes().find(({ cause }) => cause === terms.cause)?.key;
  return calls.map(entry(`${key}_usd`)).filter(({ amount }) => amount > 0);
}

// What some entries come to, as a row of a list.
function summed(entries) {
  const rows = entries.map(({ row }) => row);
  return { rows, amount: sum(entries, "amount"), isLowerBound: rows.some((row) => row.is_lower_bound) };
}

// One such row for each value of a term.
function splitBy(terms, key) {
  if (key === "cause") {
    const ofCause = ({ cause }) => ({ value: cause, ...summed(entriesOf({ ...terms, cause })) });
    return tables.causes().map(ofCause).filter(({ amount }) => amount > 0);
  }
  const groups = groupBy(entriesOf({ ...terms, list: key }), ({ row }) => String(row[columnOf(key)] ?? ""));
  return [...groups].map(([value, entries]) => ({ value, ...summed(entries) }));
}

const amountInWords = (terms) => (isOfTime(terms) ? duration : dollars);
const distinct = (rows, column) => new Set(rows.map((row) => row[column]).filter((value) => value != null));
