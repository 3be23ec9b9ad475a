// What the plan and History say about a revision, beside its words.
import { h } from "./dom.js";
import { authorName, byTopic, count, topicName } from "./format.js";
import { href } from "./navigation.js";
import { dates } from "./patient.js";
import { badge, hint } from "./widgets.js";

/** More than these are counted, not named. */
const NAMED = 3;

/** Whether a delivery is about this revision, and about the stage of it that is shown. @param {Wire.Delivery} delivery @param {Wire.Revision} revision */
export function vouchesFor(delivery, revision) {
  return delivery.topic === revision.topic && delivery.hash === revision.hash && (delivery.stage ?? 0) === (revision.stage ?? 0);
}

/** @param {Wire.Revision} revision */
export function overrideBadge({ overridden }) {
  return overridden && badge("warn", "Wording check overridden");
}

/** Who wrote it and when, and its dates. @param {Wire.Revision} revision @param {string} when @param {string} zone @param {string[]} first */
export function byline(revision, when, zone, ...first) {
  return !revision.unreadable && hint([...first, `${authorName(revision)}, ${when}`, ...dates(revision, zone)].join(" · "));
}

/** The other topics of its change set. @param {Wire.Revision} revision @param {Wire.Revision[]} among */
export function companions({ set, topic }, among) {
  return among.filter((other) => set && other.set === set && other.topic !== topic).sort(byTopic);
}

/** Leads to what it replaces, and what was signed with it. @param {string} patient @param {Wire.Revision} revision @param {Wire.Revision[]} among */
export function relatives(patient, revision, among) {
  /** @param {string} lead @param {{topic: string, title?: string}[]} topics */
  const line = (lead, topics) => topics.length > 0 && h("p", { class: "hint", "data-key": lead }, `${lead} `,
    topics.length > NAMED ? count(topics.length, "other instruction")
      : topics.flatMap(({ topic, title }, at) => [at > 0 && ", ", h("a", { href: href("patients", patient, "at", topic) }, topicName(topic, title))]), ".");
  const { topic } = revision;
  return [
    line("Replaces", among.filter((other) => other.replacedBy === topic && !other.replacedAt && !revision.replacedAt)),
    line("Changed together with", companions(revision, among)),
  ];
}
