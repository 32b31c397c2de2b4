import { h } from "./dom.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const number = (value) => Number(value).toLocaleString("en");
export const percent = (fraction) => `${Math.round(fraction * 100)}%`;

/** count(2, "memory") is "2 memories". */
export function count(amount, noun) {
  const plural = noun.replace(/([^aeiou])y$/, "$1ie").replace(/(x|s|ch)$/, "$1e") + "s";
  return `${number(amount)} ${amount === 1 ? noun : plural}`;
}

/** words("file_edit") is "file edit". */
export const words = (name) => String(name).replaceAll("_", " ");
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(milliseconds) {
  const seconds = Math.max(Math.round(milliseconds / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  const both = (large, small, unit) => (small ? `${large} ${small} ${unit}` : large);
  if (seconds < 10) return `${Math.max(Math.round(milliseconds / 100), 0) / 10} s`;
  if (minutes < 1) return `${seconds} s`;
  if (minutes < 60) return both(`${minutes} min`, seconds % 60, "s");
  if (milliseconds < 2 * DAY) return both(`${Math.floor(minutes / 60)} h`, minutes % 60, "min");
  return count(Math.round(milliseconds / DAY), "day");
}

export function bytes(size) {
  return size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

export function dateTime(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** "3 Mar", with the year unless it is this one. */
export function day(moment) {
  const date = new Date(moment);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(undefined, { day: "numeric", month: "short", year });
}

/** The time to the second, with its day unless that is today. */
export function clock(moment) {
  const date = new Date(moment);
  const time = date.toLocaleTimeString(undefined, { hourCycle: "h23" });
  return date.toDateString() === new Date().toDateString() ? time : `${day(date)}, ${time}`;
}

/** "5 min ago", kept current, with the exact time as its tooltip. */
export function ago(iso) {
  return iso && h("time.ago", { datetime: iso, title: dateTime(iso) }, relative(iso));
}

export function refreshTimes() {
  for (const time of document.querySelectorAll("time.ago")) {
    const text = relative(time.dateTime);
    if (text !== time.textContent) time.textContent = text;
  }
}

function relative(iso) {
  const date = new Date(iso);
  const age = Date.now() - date;
  const size = Math.abs(age);
  const phrase = (amount) => (age < 0 ? `in ${amount}` : `${amount} ago`);
  if (size < MINUTE) return "just now";
  if (size < HOUR) return phrase(`${Math.floor(size / MINUTE)} min`);
  if (size < DAY) return phrase(`${Math.floor(size / HOUR)} h`);
  if (size < 14 * DAY) return phrase(count(Math.floor(size / DAY), "day"));
  return day(date);
}
