// A list that can be sorted and searched. It shows its first rows, then one that opens the others, and then the total.
//
// A column has a `label` and a row's `text`. It may have `order` to sort by, and `show` for something other than the text.
// One with `amount` is summed, and `write` words such a sum. The first column is the name, and `isFigure` marks the main one.
const FIRST_ROWS = 10;
const MORE_ROWS = 200;

const amountColumn = (label, amount, write, more = {}) =>
  ({ label, amount, write, order: amount, text: (row) => write(amount(row), row.isLowerBound), ...more });
const numberColumn = (label, order, write = grouped) => ({ label, order, isNumber: true, text: (row) => write(order(row)) });
const timeColumn = (label, order, write = dayAndMinuteOf) => ({ label, order, isShort: true, text: (row) => write(order(row)) });

function list({ title, about, columns: offered, rows, sortBy, isAscending = false, firstRows = FIRST_ROWS, hasTotal = true }) {
  if (!rows.length) return null;
  const tells = (column) => rows.some((row) => ![null, undefined, "", UNKNOWN].includes(column.text(row)));
  const columns = offered.filter((column, at) => column && (at === 0 || column.isFigure || tells(column)));
  const state = { column: columns.find(({ label }) => label === sortBy) ?? columns.find((it) => it.isFigure), isAscending, shown: firstRows, sought: "" };
  const [head, body, foot] = ["thead", "tbody", "tfoot"].map((tag) => html(tag));
  const kindOf = (column) => [column.amount || column.isNumber ? "number" : column.isShort ? "short" : "", column.isFigure ? "figure" : ""].join(" ");

  function line(cellOf, amountOf, attributes = {}) {
    const cell = (column, at) => {
      const content = cellOf(column, at);
      const isBlank = [null, undefined, "", UNKNOWN].includes(content);
      return html("td", { class: `${kindOf(column)}${isBlank ? " blank" : ""}`, "data-label": column.label, "data-amount": column.amount && amountOf(column) }, content);
    };
    return html("tr", attributes, columns.map(cell));
  }

  function sumLine(name, some, attributes) {
    const total = (column) => sum(some.map((row) => ({ amount: column.amount(row) })), "amount");
    const isLowerBound = some.some((row) => row.isLowerBound);
    return line((column, at) => (at === 0 ? name : column.amount && hasTotal ? column.write(total(column), isLowerBound) : null), total, attributes);
  }

  function heading(column) {
    const sort = () => {
      state.isAscending = column === state.column ? !state.isAscending : !column.amount && !column.isNumber;
      state.column = column;
      draw();
    };
    return html("th", { scope: "col", class: kindOf(column) }, html("button", { type: "button", onclick: sort }, column.label));
  }

  function sorted(some) {
    const { column, isAscending } = state;
    const keyed = some.map((row) => [(column.order ?? column.text)(row), row]);
    const compare = (a, b) => (typeof a === "number" ? a - b : String(a).localeCompare(b, "en", { numeric: true }));
    return keyed.sort(([a], [b]) => (a == null) - (b == null) || (isAscending ? compare(a, b) : compare(b, a))).map(([, row]) => row);
  }

  const searchTexts = once(() => new Map(rows.map((row) => [row, columns.map((column) => column.text(row)).join(" ").toLowerCase()])));

  function draw() {
    const words = state.sought.toLowerCase().split(/\s+/).filter(Boolean);
    const found = sorted(words.length ? rows.filter((row) => words.every((word) => searchTexts().get(row).includes(word))) : rows);
    // A row for one other would take the room of that one.
    const shown = found.length === state.shown + 1 ? found.length : state.shown;
    const others = found.slice(shown);
    const open = () => {
      state.shown += MORE_ROWS;
      draw();
      const first = body.rows[shown];
      (first.querySelector("a") ?? filled(first, { tabindex: -1 }, [])).focus();
    };
    body.replaceChildren(
      ...found.slice(0, shown).map((row) => line((column) => (column.show ?? column.text)(row), (column) => column.amount(row))),
      ...(others.length ? [sumLine(html("button", { type: "button", class: "opens", onclick: open }, `Other (${grouped(others.length)})`), others, { class: "other" })] : []));
    const name = words.length ? `${grouped(found.length)} of ${grouped(rows.length)} match` : "Total";
    foot.replaceChildren(...(words.length || (hasTotal && rows.length > 1) ? [sumLine(name, found)] : []));
    [...head.rows[0].cells].forEach((cell, at) => {
      columns[at] === state.column ? cell.setAttribute("aria-sort", state.isAscending ? "ascending" : "descending") : cell.removeAttribute("aria-sort");
    });
  }

  const seek = (event) => {
    state.sought = event.target.value;
    draw();
  };
  head.append(html("tr", {}, columns.map(heading)));
  draw();
  return html("section", { class: "card list", "aria-label": title },
    html("div", { class: "heading" }, html("h3", {}, title),
      rows.length > FIRST_ROWS + 1 && html("input", { type: "search", placeholder: "Search", "aria-label": `Search: ${title}`, oninput: seek })),
    about && html("p", { class: "meta" }, about),
    html("div", { class: "scroll" }, html("table", { class: `columns-${Math.min(columns.length, 9)}` }, head, body, foot)));
}
