// Every version of one instruction, with who was told it and when.
import { patientPath } from "../api.js";
import { deliveryPanel, receiptList } from "../delivery.js";
import { h } from "../dom.js";
import { moment, topicName } from "../format.js";
import { live, whileFresh } from "../live.js";
import { pager } from "../pager.js";
import { instruction, patientBanner, stateBadges } from "../patient.js";
import { byline, overrideBadge, relatives, vouchesFor } from "../revision.js";
import { timeline } from "../timeline.js";
import { badge, heading, hint } from "../widgets.js";

const REFRESH_MS = 5000;
/** How many other topics' histories are read to find what was changed together with an old version. */
const MAX_OTHERS = 20;

/** The revisions that may share a set with one of history's. @param {import("../api.js").Client} client @param {string} patient @param {Wire.Revision[]} history */
async function contemporaries(client, patient, history) {
  const oldest = history.findLast(({ set }) => set);
  if (!oldest) return [];
  const { topics } = await client.plan(patient);
  const moved = topics.filter(({ topic, version, writtenAt }) => topic !== oldest.topic && version > 1 && Date.parse(writtenAt) > Date.parse(oldest.writtenAt)).slice(0, MAX_OTHERS);
  /** @type {Wire.Revision[]} */
  const found = topics.filter((head) => !moved.includes(head));
  for (const { topic } of moved) found.push(.../** @type {Wire.Revision[]} */ ((await client.page(patientPath(patient, "topics", topic), {})).items));
  return found;
}

/**
 * Labels a version that keeps its words. "Re-confirmed" alone would hide a new end date or stage.
 * @param {Wire.Revision} revision @param {Wire.Revision | undefined} before
 */
function reconfirmation(revision, before) {
  if (!before) return "Same words";
  const [now, then] = [revision, before].map((r) => JSON.stringify([r.endsAt, (r.stages ?? []).filter((stage) => Date.parse(stage.from) > Date.parse(revision.writtenAt))]));
  return now === then ? "Re-confirmed: same words" : "Same words, other end date or stages";
}

/** @param {import("../main.js").Visit} visit */
export function historyPage({ session: { client }, signal, params: { patient: id, topic } }) {
  const read = pager(async (page) => {
    /** @type {Wire.Page<Wire.Revision>} */
    const { items: history, next } = await client.page(patientPath(id, "topics", topic), { page });
    const spoken = !history.some((revision) => revision.audience === "assistant");
    /** @type {Wire.Delivery[]} */
    const deliveries = spoken ? (await client.page(patientPath(id, "receipts"), { topic, page })).items : [];
    return { history, spoken, deliveries, others: await contemporaries(client, id, history), next };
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
    const { answer: { history, spoken, deliveries, others }, number, controls } = await kept.page.catch((error) => {
      kept = undefined;
      throw error;
    });
    const versions = history.map((revision, at) => {
      const current = at === 0 && number === 1;
      const delivery = deliveries.find((d) => (current ? vouchesFor(d, revision) : d.hash === revision.hash));
      return h("li", { class: `card stack topic ${current ? "" : "replaced"} ${spoken ? "" : "internal"}`, "data-key": revision.version },
        h("header", {}, h("h2", {}, `Version ${revision.version}`), current ? whileFresh(badge("plain", "Current")) : badge("plain", "Replaced"), current && stateBadges(revision),
          revision.reconfirms && badge("plain", reconfirmation(revision, history[at + 1])), overrideBadge(revision)),
        h("div", {}, instruction(revision, topics)),
        timeline(revision, zone),
        byline(revision, moment(revision.writtenAt, zone), zone),
        relatives(id, revision, others),
        spoken && (current
          ? deliveryPanel(delivery, zone)
          : h("div", { class: "delivery plain" }, (delivery && receiptList(delivery, zone)) || hint("No device reported on this version."))));
    });
    return [patientBanner(patient), heading(`History: ${topicName(topic, head?.title)}`), h("ol", { class: "stack" }, versions), controls];
  });
}
