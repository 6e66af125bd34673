// The address names the view: `#cause=tool+results&session=ID`. Each term narrows the rows, in the order of the way taken.
// `list` asks for the list of all values of one term.
const TERMS = {
  cause: { title: "Cause" },
  activity: { title: "Activity" },
  item: { title: "Item" },
  part: { title: "Part", column: "part_name" },
  purpose: { title: "Purpose" },
  day: { title: "Day", inWords: dateInWords },
  project: { title: "Project" },
  branch: { title: "Branch" },
  pull_request: { title: "Pull request" },
  person: { title: "Person" },
  source: { title: "Client" },
  agent: { title: "Agent" },
  model: { title: "Model" },
  runtime: { title: "Runtime" },
  outcome: { title: "Outcome" },
  session: { title: "Session", column: "session_id", inWords: sessionName },
  dispatch: { title: "Dispatch", column: "dispatch_id", inWords: dispatchName },
  prompt: { title: "Prompt", column: "turn", inWords: (turn) => `Prompt ${turn}`, none: "Outside any prompt" },
  call: { title: "Call", column: "call_id", inWords: callName, none: "Not tied to a call" },
};
const columnOf = (key) => TERMS[key].column ?? key;

function sessionName(id) {
  const session = sessionOf(id);
  return session?.label ?? joined(session?.session ?? id, session?.started_at && dayAndMinuteOf(session.started_at));
}

function dispatchName(id) {
  const [dispatch] = dispatchesById(id);
  return dispatch ? `${dispatch.agent}, ${dayAndMinuteOf(dispatch.started_at)}` : "A subagent";
}

function callName(id) {
  const call = callsById().get(id);
  return call ? `Call ${call.number}${call.is_subagent ? ` of ${call.agent}` : ""}` : "A call outside this page";
}

// The empty value stands for the rows that have none.
function nameOf(key, value) {
  if (key === "list") return `By ${TERMS[value].title.toLowerCase()}`;
  const { title, inWords = String, none = `No ${title.toLowerCase()}` } = TERMS[key];
  return value === "" ? none : inWords(value);
}

const hrefOf = (terms) => `#${new URLSearchParams(terms)}`;

function termsOf(hash) {
  const isKnown = ([key, value]) => Object.hasOwn(TERMS, key === "list" ? value : key);
  return hash.includes("=") ? Object.fromEntries([...new URLSearchParams(hash.slice(1))].filter(isKnown)) : {};
}

const without = (terms, ...keys) => Object.fromEntries(Object.entries(terms).filter(([key]) => !keys.includes(key)));
const only = (terms, ...keys) => Object.fromEntries(Object.entries(terms).filter(([key]) => keys.includes(key)));
const narrowed = (terms, more) => ({ ...without(terms, "list"), ...more });
