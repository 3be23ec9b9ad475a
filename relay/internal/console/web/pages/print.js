// The plan on paper, for the patient and their carers. Internal notes never reach this page.
import { h } from "../dom.js";
import { byTopic, deadline, moment, patientName, topicName } from "../format.js";
import { live } from "../live.js";
import { dates, patientBanner } from "../patient.js";
import { timeline } from "../timeline.js";
import { button, heading, hint, words } from "../widgets.js";

const REFRESH_MS = 5000;

/** @param {import("../main.js").Visit} visit */
export function printPage({ session: { client }, signal, params }) {
  return live(signal, REFRESH_MS, async () => {
    const [{ patient, topics, time }, deliveries] = await Promise.all([client.plan(params.patient), client.deliveries(params.patient)]);
    const zone = patient.timezone;
    const spoken = topics.filter((revision) => revision.audience === "user").sort(byTopic);
    // Topics whose words are in doubt are named, and their words left off.
    const doubtful = new Set([
      ...deliveries.filter(({ status }) => status === "diverged"),
      ...spoken.filter(({ unreadable }) => unreadable),
    ].map(({ topic }) => topic));
    const certain = spoken.filter(({ topic }) => !doubtful.has(topic));

    /** @param {string} topic @param {import("../dom.js").Child[]} children */
    const entry = (topic, ...children) => h("div", { class: "entry" }, h("h3", {}, topicName(topic, spoken.find((revision) => revision.topic === topic)?.title)), ...children);
    /** @param {Wire.Revision} revision */
    const source = (revision) => hint([`${revision.author}, ${moment(revision.writtenAt, zone)}`, ...dates(revision, zone)].join(" · "));
    /** @param {string} text */
    const mark = (text) => h("p", {}, h("strong", {}, text));
    /** @param {Wire.Revision} revision */
    const later = (revision) => {
      const steps = timeline(revision, zone, { onward: true, paper: true });
      return steps && [mark("This changes on the dates below. Do not start a step before its date."), steps];
    };
    /** @param {Wire.Revision} revision */
    const instead = ({ replacedBy, text }) => {
      const by = certain.find(({ topic, state }) => topic === replacedBy && state === "active");
      return [by && `Instead, follow “${topicName(by.topic, by.title)}” above.`, text ? "In the meantime, follow this:" : !by && "Ask the care team what to do."].filter(Boolean).join(" ");
    };
    /** @param {string} title @param {Node[]} entries */
    const part = (title, entries) => entries.length > 0 && h("section", { "data-key": title }, h("h2", {}, title), entries);

    return [
      patientBanner(patient, "Print"),
      heading("Printable plan", button("Print this plan", () => print(), { kind: "primary" })),
      h("div", { class: "card sheet stack" },
        h("p", { class: "name" }, `Care plan for ${patientName(patient)}`),
        h("p", {}, `Correct on ${moment(time, zone)}. Paper does not update: if the voice assistant says something different, or you are unsure, ask the care team.`),
        patient.dischargedAt && mark(`Discharged on ${moment(patient.dischargedAt, zone)}. This plan is no longer kept up to date.`),
        spoken.length === 0 && h("p", {}, "There are no instructions yet."),
        part("Follow these", certain.filter(({ state }) => state === "active").map((revision) =>
          entry(revision.topic, words(revision.text), revision.stale && mark("This is past its review date. Check it with the care team."), later(revision), source(revision)))),
        part("Ask the care team about these", [...doubtful].map((topic) => entry(topic, mark("This instruction cannot be confirmed.")))),
        part("Withdrawn or ended", certain.filter(({ state }) => state !== "active").map((revision) => (revision.state === "ended"
          ? entry(revision.topic, mark(`This ENDED on ${deadline(revision.endsAt ?? time, zone)} and no longer applies. Ask the care team if you are unsure what to do now.`))
          : entry(revision.topic, mark(`The earlier instruction was WITHDRAWN. ${instead(revision)}`),
            revision.text && words(revision.text), source(revision)))))),
    ];
  });
}
