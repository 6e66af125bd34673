// Writes numbers and times for people, as the summary does.
const UNKNOWN = "–";
const grouped = (number) => (number == null ? UNKNOWN : Math.round(number).toLocaleString("en-US"));
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;

function dollars(usd, isLowerBound = false) {
  if (usd == null) return UNKNOWN;
  if (usd < 0.005) return usd > 0 ? "<$0.01" : "$0";
  const cents = Math.round(usd * 100);
  return `${isLowerBound ? "≥ " : ""}$${grouped(Math.floor(cents / 100))}.${String(cents % 100).padStart(2, "0")}`;
}

function duration(seconds) {
  if (seconds == null) return UNKNOWN;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))}s`;
  const [count, large, small] = Math.round(seconds) < 3600 ? [Math.round(seconds), "m", "s"] : [Math.round(seconds / 60), "h", "m"];
  return `${Math.floor(count / 60)}${large}${count % 60 ? ` ${count % 60}${small}` : ""}`;
}

function tokens(count) {
  if (count == null || count < 1e4) return grouped(count);
  return count < 999500 ? `${Math.round(count / 1e3)}k` : `${Number((count / 1e6).toPrecision(3))}M`;
}

function share(part, whole) {
  if (part == null || !whole) return UNKNOWN;
  return part > 0 && part < whole / 200 ? "<1%" : `${Math.round((100 * part) / whole)}%`;
}

function clockOf(options) {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: packed.zone, hourCycle: "h23", ...options });
  return (seconds) => Object.fromEntries(format.formatToParts(seconds * 1000).map(({ type, value }) => [type, value]));
}
const partsOf = clockOf({ weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit" });
const inWords = (write) => (seconds) => (seconds == null ? UNKNOWN : write(partsOf(seconds)));
const dayOf = inWords((time) => `${time.weekday} ${time.day} ${time.month}`);
const minuteOf = inWords((time) => `${time.hour}:${time.minute}`);
const secondOf = inWords((time) => `${time.hour}:${time.minute}:${time.second}`);
const dayAndMinuteOf = inWords((time) => `${time.day} ${time.month} ${time.hour}:${time.minute}`);

// A date such as 2026-12-14, which is in the page's zone already.
const dateParts = clockOf({ timeZone: "UTC", weekday: "long", day: "numeric", month: "short" });
function dateInWords(date) {
  const time = Date.parse(date) ? dateParts(Date.parse(date) / 1000) : null;
  return time ? `${time.weekday} ${time.day} ${time.month}` : date;
}

const logLine = ({ file, line }) => (file ? `${file}${line ? `:${line}` : ""}` : null);
const sentence = (text) => text[0].toUpperCase() + text.slice(1);
const joined = (...phrases) => phrases.filter(Boolean).join(" · ");
