// Shows the view that the address names, in place of the summary. A page of one session has that session as its start.
const [summary, stage] = [document.getElementById("summary"), document.getElementById("drill")];
const startTerms = stage.dataset.session ? { session: stage.dataset.session } : {};
const pageTitle = document.title;

// A view that is visited again is as it was left: opened, searched, scrolled and focused.
const visited = new Map();
const MOST_KEPT = 30;
let current;
// A link to a section of the summary goes to that section, while Back returns to where the reader was.
let followedLink = false;

function trail(terms) {
  const steps = Object.entries(terms);
  const step = ([key, value], at) => at < steps.length - 1 && [link(Object.fromEntries(steps.slice(0, at + 1)), nameOf(key, value)), " › "];
  const start = !startTerms.session && [html("a", { href: "#" }, "Summary"), " › "];
  return html("nav", { class: "trail", "aria-label": "Way back" }, start, steps.map(step), html("span", {}, TERMS[steps.at(-1)[0]]?.title ?? "List"));
}

function viewOf(terms) {
  const content = terms.session ? sessionView(terms) : terms.dispatch ? dispatchView(terms) : selectionView(terms);
  const [key, value] = Object.entries(terms).at(-1);
  const isStart = startTerms.session && Object.keys(terms).length === 1;
  return html("div", {},
    !isStart && [trail(terms), html("h2", { tabindex: -1 }, nameOf(key, value))],
    content.length ? content : html("p", { class: "notice" }, "This page has nothing under this address. It may be from another report."));
}

const tell = (name) => stage.querySelectorAll(".timeline").forEach((card) => card.dispatchEvent(new Event(name)));

function show() {
  if (current) Object.assign(current, { scroll: scrollY, focus: document.activeElement });
  const terms = { ...startTerms, ...termsOf(location.hash) };
  const [address, isSummary] = [hrefOf(terms), Object.keys(terms).length === 0];
  const wasSummary = current?.address === "#";
  current = visited.get(address) ?? { address, view: isSummary ? "" : viewOf(terms) };
  visited.delete(address);
  visited.set(address, current);
  if (visited.size > MOST_KEPT) visited.delete([...visited.keys()].find((other) => other !== "#"));

  summary.hidden = !isSummary;
  stage.replaceChildren(current.view);
  tell("fit");
  const heading = stage.querySelector("h2");
  document.title = joined(heading?.textContent, pageTitle);
  const anchor = isSummary && location.hash.length > 1 && document.getElementById(location.hash.slice(1));
  if (anchor && (wasSummary || !current.focus || followedLink)) return anchor.scrollIntoView();
  (current.focus?.isConnected ? current.focus : heading)?.focus({ preventScroll: true });
  scrollTo(0, current.scroll ?? 0);
}

addEventListener("click", (event) => (followedLink = Boolean(event.target.closest("a"))), true);
addEventListener("hashchange", () => {
  show();
  followedLink = false;
});
addEventListener("beforeprint", () => tell("beforeprint"));
matchMedia("print").addEventListener("change", () => tell("fit"));
addEventListener("resize", () => tell("fit"));
history.scrollRestoration = "manual";
document.documentElement.classList.add("drills");
show();

// The summary is on the screen before any row is unpacked for this.
setTimeout(() => document.getElementById("lists")?.append(splitLinks({}, SPLITS.filter((key) => key !== "item")) || ""));
