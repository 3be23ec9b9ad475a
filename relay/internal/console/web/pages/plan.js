// One patient's instructions, each with how far it has got.
import { askHandled, copyWarnings, deliveryPanel, divergence } from "../delivery.js";
import { askDetails } from "../details.js";
import { dischargeButton, dischargedNotice } from "../discharge.js";
import { h } from "../dom.js";
import { drafts } from "../drafts.js";
import { standing } from "../evidence.js";
import { ago, byTopic, topicName } from "../format.js";
import { becomeAuthor } from "../invite.js";
import { live } from "../live.js";
import { href } from "../navigation.js";
import { instruction, patientBanner, stateBadges } from "../patient.js";
import { byline, companions, overrideBadge, relatives, vouchesFor } from "../revision.js";
import { sheets } from "../rows.js";
import { timeline } from "../timeline.js";
import { action, actions, button, heading, notice } from "../widgets.js";

const REFRESH_MS = 1500;
const SEVERAL = "Protocol, file or several changes";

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

  function sheetNotice() {
    const sheet = sheets.get(id);
    return sheet && notice("warn", sheet.sent ? "You sent several changes and had no answer" : "You have several changes that are not published",
      actions(action("Open them", href("patients", id, "admit"))));
  }

  /**
   * @param {Wire.Plan} plan
   * @param {string} topic
   * @param {Wire.Revision | undefined} revision Absent if only a device still holds the topic.
   * @param {Wire.Delivery | undefined} delivery
   * @param {() => unknown} refresh
   */
  function card({ patient, topics }, topic, revision, delivery, refresh) {
    const about = topicName(topic, revision?.title);
    const zone = patient.timezone;
    const internal = revision?.audience === "assistant";
    const diverged = delivery?.diverged ?? [];
    const arrived = params.topic === topic;
    /** @param {string[]} mode */
    const to = (...mode) => href("patients", id, "topics", topic, ...mode);
    const untold = revision && delivery && standing(delivery)[0] !== "good" && diverged.length === 0;
    const active = revision?.state === "active";
    const writable = author && !patient.dischargedAt;
    const together = revision ? companions(revision, topics).length : 0;
    return h("article", { class: `card stack topic ${internal ? "internal" : ""}`, "data-key": topic },
      h("header", {}, h("h2", { tabindex: -1, "data-arrive": arrived }, about), revision && stateBadges(revision), revision && overrideBadge(revision)),
      arrived && String(revision?.version) === params.version && h("p", { class: "published", "data-key": "published" },
        together > 0 ? `${together + 1} instructions are published together.` : `Version ${params.version} is published.`),
      h("div", { "data-key": "words" }, diverged.length > 0 ? divergence(diverged, revision, zone) : revision && instruction(revision, topics)),
      revision && diverged.length === 0 && timeline(revision, zone),
      revision && byline(revision, `${revision.reconfirms ? "re-confirmed " : ""}${ago(revision.writtenAt)}`, zone, `Version ${revision.version}`),
      revision && relatives(id, revision, topics),
      !internal && !patient.dischargedAt && deliveryPanel(delivery, zone,
        untold && actions(button("I told them myself", () => askHandled(session, patient, revision, delivery, refresh, topics), { about: `about ${about}` }))),
      ["edit", "confirm", "withdraw"].map((mode) => draftNotice("topics", topic, mode)),
      actions(
        writable && action(diverged.length > 0 ? "Resolve" : active ? "Change" : "Write again", to("edit"), { about, kind: diverged.length > 0 ? "primary" : "" }),
        writable && active && diverged.length === 0 && action("Re-confirm", to("confirm"), { about }),
        writable && active && action("Withdraw", to("withdraw"), { about }),
        revision && action("History", to(), { about: `of ${about}`, kind: "quiet" })));
  }

  return live(signal, REFRESH_MS, async (refresh) => {
    const [plan, deliveries] = await Promise.all([session.client.plan(id), session.client.deliveries(id)]);
    const { patient, topics } = plan;
    const writable = author && !patient.dischargedAt;
    // The two reads can straddle a write or the start of a stage. Old words' receipts must not vouch for new ones.
    const cards = topics.toSorted((a, b) => rank(a) - rank(b) || byTopic(a, b)).map((revision) =>
      card(plan, revision.topic, revision, deliveries.find((d) => vouchesFor(d, revision)), refresh));
    const lost = deliveries.filter((d) => d.diverged?.length && !topics.some(({ topic }) => topic === d.topic));
    return [
      patientBanner(patient, "Care plan"),
      heading("Care plan",
        session.admin && button("Edit details", () => askDetails(session.client, patient, refresh)),
        dischargeButton(session, patient, refresh),
        writable && topics.length > 0 && action(SEVERAL, href("patients", id, "admit")),
        writable && action("New instruction", href("patients", id, "new"), { kind: topics.length > 0 ? "primary" : "" })),
      dischargedNotice(patient),
      !author && !patient.dischargedAt && session.admin && becomeAuthor(session, patient),
      copyWarnings(deliveries, patient.timezone, actions(action("Open their devices", href("patients", id, "people")))),
      draftNotice("new"),
      sheetNotice(),
      lost.map((delivery) => card(plan, delivery.topic, undefined, delivery, refresh)),
      cards.length > 0 ? cards : h("div", { class: "card stack", "data-key": "empty" }, h("p", {}, "There are no instructions yet."),
        writable && actions(action("Start from a protocol or a file", href("patients", id, "admit"), { kind: "primary" }))),
    ];
  });
}
