// One patient's rows of a plan table while they are being edited, and how they come to be signed.
import { hold } from "./access.js";
import { checkClaims } from "./claims.js";
import { sets } from "./drafts.js";
import { DAY, day, idOf, now, topicName } from "./format.js";
import { sign } from "./jws.js";
import { stagesToCome } from "./timeline.js";
import { dayMeant, hasCome, means, spell } from "./typed-date.js";

/** @typedef {{row: Wire.Row, out?: boolean}} Line */
/** @typedef {{lines: Line[], out?: boolean, fromPlan?: Wire.Row[]}} Group One topic's rows, with the wordings that they began as if those were the plan's. */

/** More than this cannot be one patient's plan, and would stall the page. */
const MAX_ROWS = 1000;
export const DAY_NUMBER = /^day\s*([-+]?\d{1,4})([\s,].*)?$/i;

/** Rows that are not published yet, by patient. @type {Map<string, Sheet>} */
export const sheets = sets;
hold({ patients: () => sheets.keys(), drop: (patient) => sheets.delete(patient) });

/** @param {Wire.Row} row */
export const withdraws = (row) => row.action?.trim().toLowerCase() === "withdraw";

/** The topic that a cell names, by its id or else its title. @template {{topic: string, title?: string}} T @param {string | undefined} typed @param {T[]} topics */
export function existing(typed, topics) {
  const id = idOf(typed ?? "");
  return topics.find(({ topic }) => topic === id) ?? topics.find(({ title }) => !!title && idOf(title) === id);
}

/** Deals rows out to their topics, in the order in which those first appear. @param {Wire.Row[]} rows @param {Wire.Revision[]} [topics] */
export function groupRows(rows, topics = []) {
  /** @type {Map<unknown, Wire.Row[]>} */
  const groups = new Map();
  for (const row of rows) {
    const key = existing(row.topic, topics)?.topic ?? (idOf(row.topic ?? "") || row);
    groups.set(key, [...groups.get(key) ?? [], row]);
  }
  return [...groups.values()];
}

export class Sheet {
  /** @type {Group[]} */
  groups = [];
  /** Signed and sent, with no answer yet. @type {Wire.ChangeSet | undefined} */
  sent;
  #lastLine = 0;

  /** @param {Wire.Plan} plan @param {string} source @param {Wire.Table} table @param {Wire.Protocol} [protocol] */
  constructor({ patient, topics }, source, { rows, warnings = [], leftOut = [] }, protocol) {
    const own = rows.filter((row) => !row.patient || idOf(row.patient) === patient.id);
    if (own.length > MAX_ROWS) throw new Error(`It has ${own.length} rows for this patient. Check that it is one patient’s plan, or give it a patient column.`);
    this.source = source;
    this.zone = patient.timezone;
    this.protocol = !!protocol;
    this.example = !!protocol?.example;
    this.start = day(now(), this.zone);
    /** The revisions that the author has been shown, and means to replace. */
    this.seen = topics;
    this.warnings = warnings;
    this.leftOut = own.length === rows.length ? leftOut : [...leftOut, `Rows for other patients than ID ${patient.id}: ${rows.length - own.length} of ${rows.length}.`];
    this.#lastLine = Math.max(0, ...rows.map(({ line = 0 }) => line));
    for (const group of groupRows(own, topics)) {
      if (!protocol && existing(group[0].topic, topics)?.audience === "user") group[0].tell ||= "next";
      this.addGroup(group);
    }
  }

  /** The rows that are not left out. */
  get rows() {
    return this.groups.flatMap(({ lines, out }) => (out ? [] : lines.filter((line) => !line.out).map(({ row }) => row)));
  }

  /** @param {Group} group @param {Wire.Row[]} rows */
  addRows(group, rows) {
    group.lines.push(...rows.map((row) => ({ row: { ...row, line: row.line ?? ++this.#lastLine } })));
    return group;
  }

  /** @param {Wire.Row[]} rows */
  addGroup(rows) {
    const group = this.addRows({ lines: [] }, rows);
    this.groups.push(group);
    return group;
  }

  /** Starts a change to a topic of the plan, in place of any rows that it has. @param {Wire.Revision} revision @param {boolean} withdraw */
  take(revision, withdraw) {
    const group = this.groups.find(({ lines }) => existing(lines[0].row.topic, [revision])) ?? this.addGroup([]);
    if (group.lines.length === 0 || withdraws(group.lines[0].row) !== withdraw) this.#fill(group, revision, withdraw);
    group.out = false;
    return group;
  }

  /** Dates are left empty, so that they are kept to the second. @param {Group} group @param {Wire.Revision} revision @param {boolean} withdraw */
  #fill(group, revision, withdraw) {
    const [first, ...stages] = this.#wordings(revision);
    const top = { topic: first.topic, tell: revision.audience === "user" ? "next" : "" };
    [group.lines, group.fromPlan] = [[], withdraw ? undefined : [first, ...stages]];
    this.seen = [...this.seen.filter((other) => other.topic !== revision.topic), revision];
    this.addRows(group, withdraw ? [{ ...top, action: "withdraw" }] : [{ ...first, ...top }, ...stages]);
  }

  /** @param {Wire.Revision} revision @returns {Wire.Row[]} */
  #wordings(revision) {
    const topic = revision.title ? revision.topic : topicName(revision.topic);
    return [{ topic, text: revision.text }, ...stagesToCome(revision).map(({ from, text }) => ({ topic, text, from: spell(from, this.zone, "start") }))];
  }

  /** The words, and the stages as one, follow a newer revision unless the author has touched them. @param {Group} group @param {Wire.Row[]} was @param {Wire.Revision} current */
  #follow(group, was, current) {
    const [first, ...stages] = group.fromPlan = this.#wordings(current);
    const [top, ...rest] = group.lines;
    if (top.row.text === was[0].text) top.row.text = first.text;
    if (rest.length !== was.length - 1 || rest.some(({ row, out }, at) => out || row.review || row.text !== was[at + 1].text || row.from !== was[at + 1].from)) return;
    // The end date stands in the last row.
    const last = (rest.at(-1) ?? top).row;
    const { until } = last;
    delete last.until;
    group.lines = [top];
    this.addRows(group, stages).lines[stages.length].row.until = until;
  }

  /** Moves a topic onto a revision that the author has now read. @param {Group} group @param {Wire.Revision | undefined} current @param {boolean} afresh */
  rebase(group, current, afresh) {
    const topic = current?.topic ?? existing(group.lines[0].row.topic, this.seen)?.topic;
    this.seen = [...this.seen.filter((other) => other.topic !== topic), ...(current ? [current] : [])];
    if (afresh && current) this.#fill(group, current, false);
    else if (group.fromPlan && current?.action === "set") this.#follow(group, group.fromPlan, current);
    for (const { row } of group.lines) row.version = String(current?.version ?? 0);
  }
}

/**
 * The draft that a topic's rows spell, by the relay's rules for a table. What an empty cell
 * leaves to the relay is taken from its claims, and shown with them.
 * @param {Wire.SetChange} change @param {Wire.Row[]} rows @param {Wire.SetDraft} table @param {string} zone @param {{topic: string, title?: string}[]} names
 * @returns {Wire.Draft}
 */
function draftOf({ claims, current, tellBeside }, rows, table, zone, names) {
  /** @param {string | undefined} cell */
  const date = (cell = "") => cell.normalize("NFKC").replace(/\p{Cf}/gu, "").trim().replace(DAY_NUMBER, (_, n, time = "") =>
    day(Date.parse(`${dayMeant(table.start ?? "")} UTC`) + n * DAY, "UTC") + time);
  /** @param {"title" | "replacedBy" | "audience"} name */
  const cell = (name) => rows.map((row) => row[name]?.trim()).find(Boolean);
  /** @param {number} at */
  const review = (at) => date(rows[at].review) || (at > 0 && date(rows[at - 1].review) ? "none" : "");
  const first = Math.max(0, rows.findLastIndex(({ from }) => hasCome(date(from), claims.iat * 1000, zone)));
  const [{ topic = "", action, tell }] = rows;
  const replacedBy = cell("replacedBy");
  return {
    topic: current && idOf(topic) !== current.topic && existing(topic, [current]) ? current.topic : topic,
    title: cell("title"),
    also: rows.flatMap(({ also = "" }) => (/[^|\s]/.test(also) ? also.split("|") : [])),
    action: action?.trim().toLowerCase() || "set",
    audience: cell("audience")?.toLowerCase(),
    tell: tell?.trim().toLowerCase() || (claims.tell ?? tellBeside),
    text: rows[first].text?.trim() || (current?.action === "withdraw" ? current.text : ""),
    staleAfter: review(first),
    endsAt: date(rows.at(-1)?.until),
    stages: rows.slice(first + 1).map((row, at) => {
      const kept = !date(row.review) && current && stagesToCome(current).find(({ from }) => means(date(row.from), from, zone, "start"))?.staleAfter;
      return { from: date(row.from), text: row.text?.trim() ?? "", staleAfter: kept || review(first + 1 + at) };
    }),
    replacedBy: replacedBy ? existing(replacedBy, names)?.topic ?? replacedBy : current?.replacedBy && withdraws(rows[0]) ? current.replacedBy : undefined,
    dropStages: table.dropStages || withdraws(rows[0]),
    acceptWording: table.acceptWording,
  };
}

/** Tells one revision, at one stage of its life, from any other. @param {Wire.Revision | undefined} revision */
export const standing = (revision) => `${revision?.hash} ${revision?.stage} ${revision?.state}`;

/**
 * Throws unless a preview that could be signed says just what the rows do, and accounts for each.
 * @param {Wire.SetPreview} preview @param {Wire.SetDraft} table @param {Wire.Patient} patient @param {Wire.Revision[]} topics As the plan gave them.
 */
export function checkSet({ changes, unchanged, faults }, table, patient, topics) {
  const { rows: sent = [] } = table;
  if (faults.length > 0) return;
  const unread = new Map(sent.map((row) => [row.line, row]));
  /** @param {number[]} lines */
  const take = (lines) => sent.filter(({ line = 0 }) => lines.includes(line) && unread.delete(line));
  const names = [...topics, ...changes.map(({ claims }) => claims)];
  const mismatch = new Error("The relay’s preview does not match these rows, so it will not be signed. Tell whoever runs the relay.");
  for (const { lines, current } of unchanged) if (take(lines).length === 0 || !current) throw mismatch;
  for (const change of changes) {
    const rows = take(change.lines);
    // One that the plan did not give cannot be signed over until the author has read it.
    const current = topics.find((revision) => standing(revision) === standing(change.current)) ?? change.current;
    if (groupRows(rows, current && [current]).length !== 1) throw mismatch;
    checkClaims(change, draftOf({ ...change, current }, rows, table, patient.timezone, names), patient, current);
  }
  if (unread.size > 0) throw mismatch;
}

/** @param {Wire.Preview[]} previews Of one patient. @param {import("./session.js").Identity} author @returns {Promise<Wire.ChangeSet>} */
export async function signSet(previews, { member, key }) {
  return {
    revisions: await Promise.all(previews.map(({ claims }) => sign(claims, member.id, key))),
    tell: Object.fromEntries(previews.flatMap(({ claims, tellBeside }) => (tellBeside ? [[claims.topic, tellBeside]] : []))),
    dropStages: previews.filter(({ dropStages }) => dropStages).map(({ claims }) => claims.topic),
  };
}
