// The relay turns a draft into claims, but the signature is the author's: nothing is signed
// unless every claim says what they typed, or carries forward what they were shown.
import { idOf } from "./format.js";
import { stagesToCome } from "./timeline.js";
import { means } from "./typed-date.js";

/** @type {Record<string, string>} */
const NAMES = { endsAt: "end date", staleAfter: "review date", acceptWording: "override", replacedBy: "replacement", also: "other names" };

/** @param {string} name */
const tidy = (name) => name.trim().split(/\s+/).join(" ");

/** Whether the relay may take one name for a repeat of the other. */
const repeats = (a = "", b = "") => a.localeCompare(b, "en", { sensitivity: "base", ignorePunctuation: true }) === 0;

/** @param {string | undefined} text */
const lines = (text = "") => text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");

/** @param {string | undefined} a @param {string | undefined} b */
const sameTime = (a, b) => a === b || Date.parse(a ?? "") === Date.parse(b ?? "");

/** @param {Wire.Stage} a @param {Wire.Stage} b */
export const sameStage = (a, b) => sameTime(a.from, b.from) && a.text === b.text;

/**
 * Throws unless preview is a faithful reading of draft, for this patient, on top of the revision that the author was shown.
 * @param {Wire.Preview} preview @param {Wire.Draft} draft @param {Wire.Patient} patient @param {Wire.Revision} [base]
 */
export function checkClaims({ claims, findings, diverged, tellBeside, dropStages }, draft, { id, timezone }, base) {
  /** An old device can keep a claim out, but never without the author being warned. @param {"title" | "also" | "replacedBy"} name */
  const leftOut = (name) => claims[name] === undefined && findings.some(({ rule, words }) => rule === "device_too_old" && words === name);
  /** @param {"staleAfter" | "endsAt"} name */
  const date = (name) => (draft[name] ? means(draft[name], claims[name], timezone, "end") : sameTime(claims[name], base?.[name]));

  const title = tidy(draft.title ?? "");
  const titles = /^none$/i.test(title) ? [undefined] : title || base?.title ? [title || base?.title] : [undefined, tidy(draft.topic)];
  const names = draft.also?.length ? draft.also.map(tidy).filter((name) => !/^(none)?$/i.test(name)) : base?.also ?? [];
  const { also = [], stages = [], resolves = [] } = claims;
  const toCome = base ? stagesToCome(base) : [];
  const kept = draft.keepStages || (draft.confirm && !draft.dropStages) ? toCome : [];
  const drops = toCome.some((old) => !stages.some((stage) => sameStage(old, stage)));

  /** Every claim is here, so that one which this page does not know is never signed. @type {Record<keyof Wire.Claims, boolean>} */
  const faithful = {
    patient: claims.patient === id,
    topic: claims.topic === idOf(draft.topic),
    version: claims.version === (base?.version ?? 0) + 1,
    prev: claims.prev === base?.hash,
    iat: Number.isInteger(claims.iat),
    action: claims.action === (draft.action ?? "set"),
    audience: claims.audience === (draft.audience || base?.audience || "user"),
    text: (claims.text ?? "") === (draft.confirm ? base?.text : lines(draft.text)),
    title: leftOut("title") || titles.includes(claims.title),
    also: leftOut("also") || (also.every((name) => names.includes(name)) && names.every((name) => also.some((one) => repeats(one, name)))),
    tell: (claims.tell ?? tellBeside) === (draft.tell || undefined),
    staleAfter: date("staleAfter"),
    endsAt: date("endsAt"),
    stages: (!(drops || dropStages) || draft.action === "withdraw" || !!draft.dropStages || !!draft.stages?.length) && (draft.stages?.length
      ? stages.length === draft.stages.length && draft.stages.every(({ from, text, staleAfter }, i) => stages[i].text === lines(text)
        && means(from, stages[i].from, timezone, "start") && means(staleAfter || "none", stages[i].staleAfter, timezone, "end"))
      : stages.length === kept.length && kept.every((stage, i) => sameStage(stage, stages[i]) && sameTime(stage.staleAfter, stages[i].staleAfter))),
    needs: String(claims.needs ?? "") === (stages.length > 0 ? "stages" : ""),
    replacedBy: leftOut("replacedBy") || claims.replacedBy === (draft.replacedBy ? idOf(draft.replacedBy) : undefined),
    acceptWording: !claims.acceptWording || !!draft.acceptWording || (!!draft.confirm && !!base?.overridden),
    resolves: resolves.every((hash) => draft.resolve && diverged?.some(({ held }) => held.hash === hash)),
  };
  const wrong = Object.entries(faithful).find(([, right]) => !right)?.[0] ?? Object.keys(claims).find((name) => !Object.hasOwn(faithful, name));
  if (wrong) throw new Error(`The relay’s preview does not match what you typed (${NAMES[wrong] ?? wrong}), so it will not be signed. Reload this page; if it happens again, tell whoever runs the relay.`);
}
