// Every version of one instruction, with who was told it and when.
import { patientPath } from "../api.js";
import { deliveryPanel, receiptList } from "../delivery.js";
import { h } from "../dom.js";
import { moment, topicName } from "../format.js";
import { live, whileFresh } from "../live.js";
import { pager } from "../pager.js";
import { dates, instruction, patientBanner, stateBadges } from "../patient.js";
import { badge, heading, hint } from "../widgets.js";

const REFRESH_MS = 5000;

/** @param {import("../main.js").Visit} visit */
export function historyPage({ session: { client }, signal, params: { patient: id, topic } }) {
  const read = pager(async (page) => {
    /** @type {Wire.Page<Wire.Revision>} */
    const { items: history, next } = await client.page(patientPath(id, "topics", topic), { page });
    const spoken = !history.some((revision) => revision.audience === "assistant");
    /** @type {Wire.Delivery[]} */
    const deliveries = spoken ? (await client.page(patientPath(id, "receipts"), { topic, page })).items : [];
    return { history, spoken, deliveries, next };
  });
  /** The page of versions, and how the topic stood just before it was read. @type {{standing: string, page: ReturnType<typeof read>} | undefined} */
  let kept;

  // Only the present is polled. Whatever adds to the past, a revision, a report or a call, shows there too.
  return live(signal, REFRESH_MS, async (refresh) => {
    const [{ patient, topics }, present] = await Promise.all([client.plan(id), client.deliveries(id)]);
    const zone = patient.timezone;
    const head = topics.find((revision) => revision.topic === topic);
    const standing = JSON.stringify([head, present.find((delivery) => delivery.topic === topic)]);
    const turn = () => {
      kept = undefined;
      return refresh();
    };
    if (kept?.standing !== standing) kept = { standing, page: read(turn) };
    const { answer: { history, spoken, deliveries }, number, controls } = await kept.page.catch((error) => {
      kept = undefined;
      throw error;
    });
    const versions = history.map((revision, at) => {
      const delivery = deliveries.find(({ hash }) => hash === revision.hash);
      const current = at === 0 && number === 1;
      return h("li", { class: `card stack topic ${current ? "" : "replaced"} ${spoken ? "" : "internal"}`, "data-key": revision.version },
        h("header", {}, h("h2", {}, `Version ${revision.version}`), current ? whileFresh(badge("plain", "Current")) : badge("plain", "Replaced"), current && stateBadges(revision)),
        h("div", {}, instruction(revision)),
        !revision.unreadable && hint([`${revision.author}, ${moment(revision.writtenAt, zone)}`, ...dates(revision, zone)].join(" · ")),
        spoken && (current
          ? deliveryPanel(delivery, zone)
          : h("div", { class: "delivery plain" }, (delivery && receiptList(delivery, zone)) || hint("No device reported on this version."))));
    });
    return [patientBanner(patient), heading(`History: ${topicName(topic, head?.title)}`), h("ol", { class: "stack" }, versions), controls];
  });
}
