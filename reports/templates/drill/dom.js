// Builds elements. Text only ever becomes a text node or an attribute's value, so nothing from a log is read as markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const link = (terms, ...children) => html("a", { href: hrefOf(terms) }, ...children);
const swatch = (name) => colors.has(name) && html("i", { class: "swatch", style: `background: ${colors.get(name)}` });
const note = (...children) => html("p", { class: "meta remark" }, ...children);

// Each tile is a label, a value and perhaps a note. `amount` is the exact figure, which the lists below add up to.
function tiles(...all) {
  const tile = ({ label, value, remark, amount }) => html("li", { "data-amount": amount },
    html("p", { class: "label" }, label), html("p", { class: "value" }, value), remark && html("p", { class: "note" }, remark));
  return html("ul", { class: "tiles" }, all.filter(Boolean).map(tile));
}

// Names with their values. One without a value is left out.
function facts(named) {
  const known = Object.entries(named).filter(([, value]) => value);
  return html("dl", { class: "card facts" }, known.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}
