// Dates as people type them. The relay reads them; this only confirms its reading, and spells a date so that it reads back the same.
import { day } from "./format.js";

/** @typedef {"start" | "end"} Edge Which end of it a bare day stands for. */

const SECOND = 1000;
const HOUR = 3600 * SECOND;
const MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"];
const INSTANT = /^\d{4}-\d\d-\d\d[t ]\d\d:\d\d:\d\d([.,]\d+)?(z|[+-]\d\d:\d\d)$/;
const TIME_OF_DAY = /^(.*\d)(?:t|,?\s+(?:at\s+)?)(\d\d:\d\d)(:\d\d)?$/;

/** @param {number} time @param {string} timeZone */
const clock = (time, timeZone) => new Date(time).toLocaleTimeString("en-GB", { timeZone });

/** @param {number} time @param {string} zone @param {Edge} edge */
const atEdge = (time, zone, edge) => day(time, zone) !== day(time + (edge === "end" ? SECOND : -SECOND), zone);

/** Undoes what pasting adds. @param {string} typed */
const tidy = (typed) => typed.normalize("NFKC").replace(/\p{Cf}/gu, "").trim().toLowerCase();

/** @param {string} text One that INSTANT matches. */
const instant = (text) => Date.parse(text.toUpperCase().replace(" ", "T").replace(",", "."));

/** The one day that typed can mean, spelled as day() does. @param {string} typed */
export function dayMeant(typed) {
  const parts = (tidy(typed).match(/\d+(?:st|nd|rd|th)?|\p{L}+/gu) ?? []).flatMap((word) => {
    const month = word.length < 3 ? -1 : MONTHS.findIndex((name) => name.startsWith(word));
    return month >= 0 ? [{ n: month + 1, named: true }] : /^\d/.test(word) ? [{ n: parseInt(word), named: false }] : [];
  });
  if (parts.length !== 3) return undefined;
  const [a, b, c] = parts;
  const orders = a.n > 31 ? [[a, b, c]] : [[c, b, a], [c, a, b]];
  const days = new Set(orders.flatMap(([year, month, date]) => {
    const time = Date.UTC(year.n, month.n - 1, date.n);
    return !date.named && month.n <= 12 && new Date(time).getUTCDate() === date.n ? [day(time, "UTC")] : [];
  }));
  return days.size === 1 ? [...days][0] : undefined;
}

/**
 * Whether time is what typed means for the patient. "none" means no time.
 * @param {string} typed @param {string | undefined} time @param {string} zone @param {Edge} edge
 */
export function means(typed, time, zone, edge) {
  const text = tidy(typed);
  const at = Date.parse(time ?? "");
  if (text === "none" || Number.isNaN(at)) return text === "none" && time === undefined;
  if (INSTANT.test(text)) return instant(text) === at;
  const [, date = text, minutes, seconds = ":00"] = TIME_OF_DAY.exec(text) ?? [];
  return dayMeant(date) === day(at, zone) && (minutes ? clock(at, zone) === minutes + seconds : atEdge(at, zone, edge));
}

/** Whether a typed start has come by time. @param {string} typed @param {number} time @param {string} zone */
export function hasCome(typed, time, zone) {
  const text = tidy(typed);
  if (INSTANT.test(text)) return instant(text) <= time;
  const [, date = text, minutes = "00:00", seconds = ":00"] = TIME_OF_DAY.exec(text) ?? [];
  const apart = Date.parse(`${day(time, zone)} UTC`) - Date.parse(`${dayMeant(date)} UTC`);
  return apart > 0 || (apart === 0 && minutes + seconds <= clock(time, zone));
}

/** What to put in a field, so that the relay would read this very time from it. @param {string | undefined} time @param {string} zone @param {Edge} edge */
export function spell(time, zone, edge) {
  if (!time) return "";
  const at = Date.parse(time);
  const shown = clock(at, zone);
  if (at % SECOND !== 0) return time;
  if (atEdge(at, zone, edge)) return day(at, zone);
  const twice = [at - HOUR, at + HOUR].some((near) => clock(near, zone) === shown); // as the clocks go back
  return twice ? time : `${day(at, zone)} at ${shown.replace(/:00$/, "")}`;
}
