// Ending a patient's care without losing their record, and starting it again.
import { patientPath, refused } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { byTopic, deadline, moment, topicName } from "./format.js";
import { forPatient } from "./patient.js";
import { stagesToCome, startOf } from "./timeline.js";
import { button, notice, reason } from "./widgets.js";

/** @import { Client } from "./api.js" */

/** @param {unknown} error @returns {never} */
function nameWhatIsOwed(error) {
  if (!refused(error, "still_owed")) throw error;
  const owed = (error.problem.owed ?? []).map(({ reason, topic, title }) => (reason === "callback" ? "a call that they asked for" : topicName(topic, title)));
  throw new Error(`Not discharged. They are still owed: ${[...new Set(owed)].filter(Boolean).join(", ") || "a call"}. Tell them yourself and record the call, or wait until their device has.`);
}

/** The stages and end dates that a device would have told them of. @param {Wire.Plan} plan */
function stillToCome({ patient: { timezone }, topics }) {
  const changes = topics.filter(({ audience, state }) => audience === "user" && state === "active").sort(byTopic).flatMap((revision) => {
    const starts = stagesToCome(revision).map(({ from }) => startOf(from, timezone));
    const when = [starts.length > 0 && `changes on ${starts.join(", ")}`, revision.endsAt && `ends on ${deadline(revision.endsAt, timezone)}`].filter(Boolean);
    return when.length > 0 ? h("p", {}, h("strong", {}, topicName(revision.topic, revision.title)), ` ${when.join(", and ")}.`) : [];
  });
  return changes.length > 0 && notice("danger", "Nothing will tell them of these changes", changes,
    h("p", {}, "Give them the printed plan and go through it with them first, or discharge them later."));
}

/** @param {Client} client @param {Wire.Patient} patient @param {() => unknown} done */
async function askDischarge(client, patient, done) {
  const address = location.href;
  const warning = await client.plan(patient.id).then(stillToCome,
    (error) => notice("danger", "Could not check for changes still to come", h("p", {}, `${reason(error)} Nothing would tell them of a taper’s later stages.`)));
  // A second click, or a change of page, while that was fetched.
  if (document.querySelector("dialog[open]") || location.href !== address) return;
  ask({
    title: "Discharge this patient?",
    body: [h("p", {}, "Their plan and history are kept. Their devices are revoked, and stop answering from the plan. You can readmit them later."), warning, forPatient(patient)],
    verb: "Discharge this patient", danger: true, done,
    act: () => client.send("POST", patientPath(patient.id, "discharge")).catch(nameWhatIsOwed),
  });
}

/** @param {Client} client @param {Wire.Patient} patient @param {() => unknown} done */
function askReadmit(client, patient, done) {
  ask({
    title: "Readmit this patient?",
    body: [h("p", {}, "Their plan applies again as it stands, so review it. Their old devices stay revoked: invite each one again."), forPatient(patient)],
    verb: "Readmit this patient", done,
    act: () => client.send("POST", patientPath(patient.id, "readmit")),
  });
}

/** Discharge or Readmit, for an admin. @param {import("./session.js").Session} session @param {Wire.Patient} patient @param {() => unknown} done */
export function dischargeButton({ admin }, patient, done) {
  return admin && (patient.dischargedAt ? button("Readmit", () => askReadmit(admin.client, patient, done)) : button("Discharge", () => askDischarge(admin.client, patient, done)));
}

/** @param {Wire.Patient} patient */
export function dischargedNotice({ dischargedAt, timezone }) {
  return !!dischargedAt && notice("plain", `Discharged on ${moment(dischargedAt, timezone)}`,
    h("p", {}, "No device tells them this plan. To change it, an admin must readmit them first."));
}
