// A patient's requests for a call, with who answered each.
import { patientPath } from "../api.js";
import { h } from "../dom.js";
import { memberName, moment } from "../format.js";
import { live, whileFresh } from "../live.js";
import { href } from "../navigation.js";
import { pager } from "../pager.js";
import { patientBanner } from "../patient.js";
import { askedBy } from "../task.js";
import { action, heading, hint } from "../widgets.js";

const REFRESH_MS = 10_000;

/** @param {import("../main.js").Visit} visit */
export async function callbacksPage({ session: { client }, signal, params }) {
  const { patient } = await client.plan(params.patient);
  const read = pager((page) => /** @type {Promise<Wire.Page<Wire.Callback>>} */ (client.page(patientPath(patient.id, "callbacks"), { page })));
  return live(signal, REFRESH_MS, async (refresh) => {
    const { answer: { items }, controls } = await read(refresh);
    const rows = items.map((callback) => {
      const { handled } = callback;
      return h("li", {},
        h("div", {},
          askedBy(callback, patient.timezone) || h("p", {}, "The relay cannot read who asked."),
          handled && h("p", {}, h("strong", {}, memberName({ label: handled.by, name: handled.byName })), " called back", handled.note && `: “${handled.note}”`),
          handled && hint(moment(handled.at, patient.timezone))),
        !handled && action("Waiting: go to the worklist", href(), { kind: "caution" }));
    });
    return [
      patientBanner(patient, "Callbacks"),
      heading("Requests for a call"),
      rows.length > 0 ? h("ul", { class: "rows card" }, rows) : whileFresh(h("p", { class: "card" }, "They have not asked for a call.")),
      controls,
    ];
  });
}
