// Matches what people type to what is stored, whatever the order, case, accents and punctuation.

/** Letters that Unicode does not take apart. @type {Record<string, string>} */
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i" };
const MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"];
const MONTH = `(?<month>(?:${MONTHS.map((month) => month.slice(0, 3)).join("|")})[a-z]*)`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
/** A year may be half typed. */
const DATES = [
  String.raw`(?<year>\d{4}) (?<month>\d\d?) ${DAY}`,
  String.raw`${DAY} (?:of )?${MONTH}(?: (?<year>\d{1,4}))?`,
  String.raw`${MONTH} ${DAY}(?: (?<year>\d{1,4}))?`,
  String.raw`${DAY} (?<month>\d\d?) (?<year>\d{1,4})`,
  String.raw`(?<month>\d\d?) ${DAY} (?<year>\d{1,4})`,
].map((form) => new RegExp(String.raw`\b${form}\b`));

/** "Zoë O’Brien-Hay" is "zoe obrien hay". @param {string} text */
function fold(text) {
  return text.normalize("NFD").toLowerCase().replace(/[\p{M}\p{Cf}'‘’ʼ`´]/gu, "").normalize("NFKC")
    .replace(/\p{L}/gu, (letter) => PLAIN[letter] ?? letter).replace(/[^\p{L}\p{N}]+/gu, " ").trim();
}

/** @param {Record<string, string | undefined>} typed @param {string} born As 1948-03-04. */
function isDate({ day = "", month = "", year = "" }, born) {
  const [y, m, d] = born.split("-");
  return +day === +d && (+month === +m || MONTHS[+m - 1].startsWith(month)) && (y.startsWith(year) || (year.length === 2 && y.endsWith(year)));
}

/** @typedef {{names: (string | undefined)[], id: string, born?: string}} Findable */

/** Returns the test for one search. A date in digits alone finds both of its readings. @param {string} typed */
export function matcher(typed) {
  const wanted = fold(typed).replace(/\b(born|id) /g, "");
  const squashed = fold(typed).replaceAll(" ", "");
  const dates = DATES.flatMap((form) => {
    const date = form.exec(wanted)?.groups;
    return date && (Number(date.month) || MONTHS.some((month) => month.startsWith(date.month))) ? [{ date, rest: wanted.replace(form, "") }] : [];
  });
  /** @param {Findable} who */
  return ({ names, id, born }) => {
    const [name, key] = [fold(names.join(" ")), fold(id).replaceAll(" ", "")];
    const [year = "", month = ""] = born?.split("-") ?? [];
    /** @param {string} words */
    const hasAll = (words) => words.split(" ").every((word) =>
      name.includes(word) || key.includes(word) || word === year || (word.length > 2 && MONTHS[+month - 1]?.startsWith(word)));
    if (key.includes(squashed) || name.replaceAll(" ", "").startsWith(squashed)) return true;
    // Once it reads as a date, "4 Mar" must not find Mary in bed 4.
    return dates.length > 0 ? dates.some(({ date, rest }) => born && isDate(date, born) && hasAll(rest)) : hasAll(wanted);
  };
}

/** @param {Wire.Patient} patient @returns {Findable} */
export function findable({ name, id, born }) {
  return { names: [name], id, born };
}
