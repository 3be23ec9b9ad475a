// Checks a patient's hash chains and signatures twice: on the relay, and here.
import { patientPath } from "../api.js";
import { checkChain } from "../chain.js";
import { h } from "../dom.js";
import { finder } from "../finder.js";
import { count, moment, topicName } from "../format.js";
import { href, redraw } from "../navigation.js";
import { patientBanner } from "../patient.js";
import { button, heading, hint, notice } from "../widgets.js";

/** @import { Client } from "../api.js" */

/** @param {Client} client @param {Wire.Plan} plan @returns {Promise<Wire.Verification>} */
async function checkHere(client, { patient, topics }) {
  const faults = [];
  let revisions = 0;
  for (const head of topics) {
    const history = await client.history(patient.id, head.topic);
    revisions += history.length;
    faults.push(...(await checkChain(patient.id, head, history)));
  }
  return { ok: faults.length === 0, topics: topics.length, revisions, faults };
}

/** @param {string} checker @param {Wire.Verification} result */
function verdict(checker, { ok, topics, revisions, faults }) {
  return notice(ok ? "good" : "danger", `${checker} found ${ok ? "nothing altered" : count(faults.length, "fault")}`,
    h("p", {}, `It checked ${count(revisions, "revision")} of ${count(topics, "topic")}.`),
    faults.map(({ topic, version, reason }) => h("p", {}, h("strong", {}, `${topicName(topic)}, version ${version}: `), reason)),
    !ok && h("p", {}, "Do not rely on those instructions. Telephone the patient, and tell whoever runs the relay."));
}

/** @param {import("../main.js").Visit} visit */
export async function verifyPage({ session: { client }, params }) {
  const about = h("p", {}, "Each revision is signed by its author and names the one before it, so an altered one shows.");
  if (!params.patient) return h("div", { class: "stack" }, heading("Check records"), about, finder(client, (id) => href("verify", id)));
  const plan = await client.plan(params.patient);
  const [here, there] = await Promise.all([
    checkHere(client, plan),
    /** @type {Promise<Wire.Verification>} */ (client.get(patientPath(params.patient, "verify"))),
  ]);
  return h("div", { class: "stack" },
    patientBanner(plan.patient, "Check"),
    heading("Check records", button("Check again", redraw)),
    about,
    h("div", { class: "sides" }, verdict("This browser", here), verdict("The relay", there)),
    hint(`Checked on ${moment(plan.time, plan.patient.timezone)}. The relay vouches for which key is whose. `
      + "Losing the newest revisions, as restoring a backup does, leaves a valid chain: devices report that instead."));
}
