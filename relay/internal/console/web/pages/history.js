// Every version of one instruction, with who was told it and when.
import { deliveryPanel, receiptList } from "../delivery.js";
import { h } from "../dom.js";
import { moment, topicName } from "../format.js";
import { live, whileFresh } from "../live.js";
import { dates, instruction, patientBanner, stateBadges } from "../patient.js";
import { badge, heading, hint } from "../widgets.js";

const REFRESH_MS = 5000;

/** @param {import("../main.js").Visit} visit */
export async function historyPage({ session: { client }, signal, params }) {
  const { patient, topics } = await client.plan(params.patient);
  const zone = patient.timezone;
  return live(signal, REFRESH_MS, async () => {
    const history = await client.history(patient.id, params.topic);
    const spoken = !history.some((revision) => revision.audience === "assistant");
    const deliveries = spoken ? await client.deliveries(patient.id, params.topic) : [];
    const versions = history.map((revision, at) => {
      const delivery = deliveries.find(({ hash }) => hash === revision.hash);
      const current = at === 0;
      return h("li", { class: `card stack topic ${current ? "" : "replaced"} ${spoken ? "" : "internal"}`, "data-key": revision.version },
        h("header", {}, h("h2", {}, `Version ${revision.version}`), current ? whileFresh(badge("plain", "Current")) : badge("plain", "Replaced"), current && stateBadges(revision)),
        h("div", {}, instruction(revision)),
        !revision.unreadable && hint([`${revision.author}, ${moment(revision.writtenAt, zone)}`, ...dates(revision, zone)].join(" · ")),
        spoken && (current
          ? deliveryPanel(delivery, zone)
          : h("div", { class: "delivery plain" }, (delivery && receiptList(delivery, zone)) || hint("No device reported on this version."))));
    });
    return [patientBanner(patient), heading(`History: ${topicName(params.topic, topics.find(({ topic }) => topic === params.topic)?.title)}`), h("ol", { class: "stack" }, versions)];
  });
}
