// Unpacks the rows that the page carries. src/render/drill.rs describes the format.
const packed = JSON.parse(document.getElementById("drill-data").textContent);
const colors = new Map(packed.colors);

function unpack({ length, columns }) {
  const rows = Array.from({ length }, () => ({}));
  for (const { name, kind, units, runs } of columns) {
    let at = 0;
    for (const run of runs) {
      const [number, count] = Array.isArray(run) ? run : [run, 1];
      const value = number === null ? null
        : kind === "text" ? packed.texts[number]
        : kind === "time" ? number + packed.epoch_s
        : number / units;
      for (const end = at + count; at < end; at++) rows[at][name] = value;
    }
  }
  return rows;
}

function once(make) {
  let made;
  return () => (made ??= make());
}

// A table is unpacked when a view first needs it, so the summary never waits for one.
const tables = Object.fromEntries(packed.tables.map((table) => [table.name, once(() => unpack(table))]));

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    groups.has(key) ? groups.get(key).push(row) : groups.set(key, [row]);
  }
  return groups;
}

// The sum of the known values. It is null if none is known.
function sum(rows, column) {
  return rows.reduce((total, row) => (row[column] == null ? total : total + row[column]), null);
}

function indexBy(name, keyOf) {
  const index = once(() => groupBy(tables[name](), keyOf));
  return (key) => index().get(key) ?? [];
}

const rowsOfSession = Object.fromEntries(Object.keys(tables).map((name) => [name, indexBy(name, (row) => row.session_id)]));
const sessionOf = (id) => rowsOfSession.sessions(id)[0];
const promptOf = (id, turn) => rowsOfSession.prompts(id).find((prompt) => prompt.turn === turn);
const dispatchesById = indexBy("dispatches", (row) => row.dispatch_id);

// Each call with its number among those of the lead, or of its subagent.
const callsById = once(() => {
  const calls = tables.calls().filter((call) => call.call_id);
  for (const thread of groupBy(calls, (call) => `${call.session_id} ${call.is_subagent && call.dispatch_id}`).values()) {
    thread.forEach((call, at) => Object.assign(call, { number: at + 1, thread }));
  }
  return new Map(calls.map((call) => [call.call_id, call]));
});
const toolsOfCall = indexBy("tools", (row) => row.call_id);
const itemsOfCall = indexBy("items", (row) => row.call_id);
