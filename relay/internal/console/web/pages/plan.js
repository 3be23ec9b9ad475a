// One patient's instructions, each with how far it has got.
import { askHandled, copyWarnings, deliveryPanel, divergence } from "../delivery.js";
import { askDetails } from "../details.js";
import { h } from "../dom.js";
import { drafts } from "../drafts.js";
import { standing } from "../evidence.js";
import { ago, topicName } from "../format.js";
import { becomeAuthor } from "../invite.js";
import { live } from "../live.js";
import { href } from "../navigation.js";
import { dates, instruction, patientBanner, stateBadges } from "../patient.js";
import { action, actions, button, heading, hint, notice } from "../widgets.js";

const REFRESH_MS = 1500;

/** Words in force, then those that have stopped, then internal notes. @param {Wire.Revision} revision */
const rank = ({ audience, state }) => (audience === "assistant" ? 2 : state === "active" ? 0 : 1);

/** @param {import("../main.js").Visit} visit */
export function planPage({ session, signal, params }) {
  const id = params.patient;
  const author = session.authorFor(id);

  /** @param {string[]} parts The editor's address under the patient's. */
  function draftNotice(...parts) {
    const to = href("patients", id, ...parts);
    const draft = drafts.get(to.slice(to.indexOf("#")));
    return draft && notice("warn", draft.sent ? "You sent a change and had no answer" : "You have a draft that is not published",
      actions(action("Open the draft", to)));
  }

  /**
   * @param {Wire.Patient} patient
   * @param {string} topic
   * @param {Wire.Revision | undefined} revision Absent if only a device still holds the topic.
   * @param {Wire.Delivery | undefined} delivery
   * @param {() => unknown} refresh
   */
  function card(patient, topic, revision, delivery, refresh) {
    const about = topicName(topic, revision?.title);
    const zone = patient.timezone;
    const internal = revision?.audience === "assistant";
    const diverged = delivery?.diverged ?? [];
    const arrived = params.topic === topic;
    /** @param {string[]} mode */
    const to = (...mode) => href("patients", id, "topics", topic, ...mode);
    const untold = revision && delivery && standing(delivery)[0] !== "good" && diverged.length === 0;
    const active = revision?.state === "active";
    return h("article", { class: `card stack topic ${internal ? "internal" : ""}`, "data-key": topic },
      h("header", {}, h("h2", { tabindex: -1, "data-arrive": arrived }, about), revision && stateBadges(revision)),
      arrived && String(revision?.version) === params.version && h("p", { class: "published", "data-key": "published" }, `Version ${params.version} is published.`),
      h("div", { "data-key": "words" }, diverged.length > 0 ? divergence(diverged, revision, zone) : revision && instruction(revision)),
      revision && !revision.unreadable && hint([`Version ${revision.version}`, `${revision.author}, ${ago(revision.writtenAt)}`, ...dates(revision, zone)].join(" · ")),
      !internal && deliveryPanel(delivery, zone,
        untold && actions(button("I told them myself", () => askHandled(session, patient, revision, delivery, refresh), { about: `about ${about}` }))),
      ["edit", "confirm", "withdraw"].map((mode) => draftNotice("topics", topic, mode)),
      actions(
        author && action(diverged.length > 0 ? "Resolve" : active ? "Change" : "Write again", to("edit"), { about, kind: diverged.length > 0 ? "primary" : "" }),
        author && active && diverged.length === 0 && action("Re-confirm", to("confirm"), { about }),
        author && active && action("Withdraw", to("withdraw"), { about }),
        revision && action("History", to(), { about: `of ${about}`, kind: "quiet" })));
  }

  return live(signal, REFRESH_MS, async (refresh) => {
    const [{ patient, topics }, deliveries] = await Promise.all([session.client.plan(id), session.client.deliveries(id)]);
    // The two reads can straddle a write. Old words' receipts must not vouch for new ones.
    const cards = topics.toSorted((a, b) => rank(a) - rank(b)).map((revision) =>
      card(patient, revision.topic, revision, deliveries.find((d) => d.topic === revision.topic && d.hash === revision.hash), refresh));
    const lost = deliveries.filter((d) => d.diverged?.length && !topics.some(({ topic }) => topic === d.topic));
    return [
      patientBanner(patient, "Care plan"),
      heading("Care plan",
        session.admin && button("Edit details", () => askDetails(session.client, patient, refresh)),
        author && action("New instruction", href("patients", id, "new"), { kind: "primary" })),
      !author && session.admin && becomeAuthor(session, patient),
      copyWarnings(deliveries, patient.timezone, actions(action("Open their devices", href("patients", id, "people")))),
      draftNotice("new"),
      lost.map((delivery) => card(patient, delivery.topic, undefined, delivery, refresh)),
      cards.length > 0 ? cards : h("p", { class: "card" }, "There are no instructions yet."),
    ];
  });
}
