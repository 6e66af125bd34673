// One call: what it paid for, what entered the context with it, and what it asked for.
function callView(terms) {
  const call = callsById().get(terms.call);
  if (!call) return [];
  const neighbour = (step, text) => call.thread[call.number - 1 + step] && link(termsOfCall(terms, call.thread[call.number - 1 + step]), text);
  const keyOf = (row) => tables.causes().find(({ cause }) => cause === row.value).key;
  const causes = splitBy(only(terms, "session", "call"), "cause");
  const tools = [
    { label: "Tool call", text: toolName },
    { label: "Outcome", isShort: true, text: outcomeInWords, show: (row) => html("span", { class: row.went_wrong > 0 && "err" }, outcomeInWords(row)) },
    numberColumn("Returned", (row) => row.result_bytes, (bytes) => (bytes == null ? UNKNOWN : counted(bytes, "byte"))),
    { label: "Error", text: (row) => row.error_signature },
    numberColumn("Log line", (row) => row.line, (line) => String(line ?? UNKNOWN)),
    { ...numberColumn("Took", (row) => row.duration_s, duration), isFigure: true },
  ];
  return [
    html("nav", { class: "splits", "aria-label": "Calls" }, neighbour(-1, "← Previous call"), neighbour(1, "Next call →")),
    facts({
      Time: `${dayOf(call.called_at)} ${secondOf(call.called_at)}`, Agent: call.agent, Model: call.model, Purpose: call.purpose,
      Before: happenedAt(call), "Log line": logLine(call),
    }),
    html("div", { class: "side-by-side" },
      list({
        title: "What this call paid for", rows: causes,
        columns: [nameColumn(terms, "cause", () => false), numberColumn("Tokens", (row) => call[`${keyOf(row)}_tokens`], tokens), ...figureColumns({}, causes)],
      }),
      list({
        title: "What entered with it", rows: entriesAt(call),
        columns: [
          { label: "Item", text: (row) => row.name }, numberColumn("Tokens", (row) => row.tokens, tokens),
          amountColumn("From then on", (row) => row.amount, dollars, { isFigure: true }),
        ],
      })),
    list({ title: "What it asked for", rows: toolsOfCall(call.call_id), columns: tools, hasTotal: false }),
  ];
}
