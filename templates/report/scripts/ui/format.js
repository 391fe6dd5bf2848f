// Numbers and values as text.

const formatter = (options) => {
  let format; // made on first use, as each takes milliseconds
  return (value) => (format ??= new Intl.NumberFormat("en-US", options)).format(value);
};
const smallDollars = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 3 });
const dollars = formatter({ style: "currency", currency: "USD" });

export const number = formatter({ maximumFractionDigits: 1 });
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const money = (usd) => (usd == null ? "unknown" : (usd >= 1 ? dollars : smallDollars)(usd));
export const duration = (ms) => (ms >= 10000 ? `${number(ms / 1000)} s` : `${number(ms < 10 ? ms : Math.round(ms))} ms`);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const size = (bytes) => (bytes < 1e6 ? `${number(bytes / 1e3)} kB` : `${number(bytes / 1e6)} MB`);
export const moment = (iso) =>
  new Date(iso).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
export const words = (name) => name.replaceAll("_", " ");
