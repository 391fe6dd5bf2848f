// Counts and values as text. Rates, scores and costs come from Python as text, and are never rounded here.

export function number(whole) {
  return String(whole).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function count(whole, noun) {
  return `${number(whole)} ${noun}${whole === 1 ? "" : "s"}`;
}

export function fileSize(bytes) {
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/** A time in the reader's own time zone. */
export function moment(isoTime) {
  const parts = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  return new Date(isoTime).toLocaleString("en-GB", parts);
}

export function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function clip(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** "not compared" for `not_compared`. */
export function words(name) {
  return name.replaceAll("_", " ");
}

export function shellQuote(text) {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  return `'${text.replaceAll("'", `'"'"'`)}'`;
}
