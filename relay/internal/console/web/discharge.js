// Ending a patient's care without losing their record, and starting it again.
import { patientPath, refused } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { moment, topicName } from "./format.js";
import { forPatient } from "./patient.js";
import { button, notice } from "./widgets.js";

/** @param {unknown} error @returns {never} */
function nameWhatIsOwed(error) {
  if (!refused(error, "still_owed")) throw error;
  const owed = (error.problem.owed ?? []).map(({ reason, topic, title }) => (reason === "callback" ? "a call that they asked for" : topicName(topic, title)));
  throw new Error(`Not discharged. They are still owed: ${[...new Set(owed)].filter(Boolean).join(", ") || "a call"}. Tell them yourself and record the call, or wait until their device has.`);
}

/** Discharge or Readmit, for an admin. @param {import("./session.js").Session} session @param {Wire.Patient} patient @param {() => unknown} done */
export function dischargeButton({ admin }, patient, done) {
  const [verb, effect] = patient.dischargedAt
    ? ["Readmit", "Their plan applies again as it stands, so review it. Their old devices stay revoked: invite each one again."]
    : ["Discharge", "Their plan and history are kept. Their devices are revoked, and stop answering from the plan. You can readmit them later."];
  return admin && button(verb, () => ask({
    title: `${verb} this patient?`,
    body: [h("p", {}, effect), forPatient(patient)],
    verb: `${verb} this patient`,
    danger: !patient.dischargedAt,
    act: () => admin.client.send("POST", patientPath(patient.id, verb.toLowerCase())).catch(nameWhatIsOwed),
    done,
  }));
}

/** @param {Wire.Patient} patient */
export function dischargedNotice({ dischargedAt, timezone }) {
  return !!dischargedAt && notice("plain", `Discharged on ${moment(dischargedAt, timezone)}`,
    h("p", {}, "No device tells them this plan. To change it, an admin must readmit them first."));
}
