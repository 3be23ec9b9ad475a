// Picks the page for the address, and draws it.
import { dropEverything, watchAccess } from "./access.js";
import { passing, refused, root } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { newKey } from "./jws.js";
import { doubtPage } from "./live.js";
import { href, redraw } from "./navigation.js";
import { accountPage, lapsedNotices, signedOutPage } from "./pages/account.js";
import { admitPage } from "./pages/admit.js";
import { auditPage } from "./pages/audit.js";
import { callbacksPage } from "./pages/callbacks.js";
import { devicesPage } from "./pages/devices.js";
import { editPage } from "./pages/edit.js";
import { findPage } from "./pages/find.js";
import { historyPage } from "./pages/history.js";
import { joinPage } from "./pages/join.js";
import { memberPage } from "./pages/member.js";
import { patientsPage } from "./pages/patients.js";
import { peoplePage } from "./pages/people.js";
import { planPage } from "./pages/plan.js";
import { printPage } from "./pages/print.js";
import { protocolsPage } from "./pages/protocols.js";
import { verifyPage } from "./pages/verify.js";
import { worklistPage } from "./pages/worklist.js";
import { loadSession, SIGNED_OUT } from "./session.js";
import { keepTally, setTitle, showTally } from "./tally.js";
import { Unstorable } from "./vault.js";
import { action, actions, button, hint, message, reason } from "./widgets.js";

/** @import { Session } from "./session.js" */
/**
 * @typedef {object} Visit
 * @property {Session} session
 * @property {AbortSignal} signal Aborted when the user leaves the page.
 * @property {Record<string, string>} params The named parts of the address.
 */

/** Titles go into the browser's history, so they name no patient. @type {[RegExp, string, (visit: Visit) => Promise<Node>][]} */
const routes = [
  [/^join(#(?<secret>.*))?$/, "Join", joinPage],
  [/^(#\/)?verify(\/(?<patient>[\w-]+))?$/, "Check records", verifyPage],
  [/^(#\/(worklist)?)?$/, "Worklist", worklistPage],
  [/^#\/patients$/, "Patients", patientsPage],
  [/^#\/find$/, "Find and recall", findPage],
  [/^#\/protocols(\/(?<name>[\w-]+))?$/, "Protocols", protocolsPage],
  [/^#\/account$/, "This browser", accountPage],
  [/^#\/audit(\/(?<patient>[\w-]+))?$/, "Audit trail", auditPage],
  [/^#\/people(\/(?<member>\w+))?$/, "People and devices", (visit) => (visit.params.member ? memberPage : peoplePage)(visit)],
  [/^#\/patients\/(?<patient>[\w-]+)(\/at\/(?<topic>[\w-]+)(\/published\/(?<version>\d+))?)?$/, "Care plan", planPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/people$/, "Devices", devicesPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/callbacks$/, "Requests for a call", callbacksPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/print$/, "Printable plan", printPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/admit$/, "Add a whole plan", admitPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/new$/, "New instruction", editPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/topics\/(?<topic>[\w-]+)$/, "History", historyPage],
  [/^#\/patients\/(?<patient>[\w-]+)\/topics\/(?<topic>[\w-]+)\/(?<mode>edit|confirm|withdraw)$/, "Change an instruction", editPage],
];

const RETRY_MS = 2000;

const main = byId("main");
let leaving = new AbortController();

function focusPage() {
  const start = main.querySelector("[data-arrive]") ?? main.querySelector("h1");
  if (start instanceof HTMLElement) start.focus();
}

/** @param {Session} session @param {string} title */
function drawNav({ admin, author }, title) {
  const links = [
    ["Worklist", href()],
    ["Patients", href("patients")],
    ["Find and recall", href("find")],
    ["Protocols", href("protocols")],
    ...(admin ? [["People and devices", href("people")], ["Audit trail", href("audit")]] : []),
    ["Check records", href("verify")],
    ["This browser", href("account")],
  ];
  /** @type {HTMLElement[]} */
  const shown = links.map(([name, to]) =>
    h("a", { href: to, "data-key": name, "aria-current": name === title && "page" }, name, name === "Worklist" && h("span", { id: "tally" })));
  const toggle = () => byId("more").setAttribute("aria-expanded", String(byId("more").getAttribute("aria-expanded") === "false"));
  // On a narrow screen, the links after this button show only while it is expanded.
  shown.splice(2, 0, h("button", { type: "button", id: "more", "aria-expanded": "false", onclick: toggle }, "More"));
  patch(byId("nav"), (admin ?? author) && shown);
}

function missing() {
  return message("Page not found",
    h("p", {}, "There is nothing at this address, or you do not have access to it. If it was open a moment ago, the patient has been erased "
      + "or your access removed, and anything unpublished is discarded. An admin can grant you a patient."),
    actions(action("Go to your patients", href("patients"))));
}

/** Says why this browser cannot sign, before an invite is spent on it. */
async function unsupported() {
  if (!isSecureContext) {
    return message("This address is not secure",
      h("p", {}, "The console needs an https:// address, because browsers sign nothing over plain http. Ask whoever runs the relay for one."),
      hint("Nothing has been used up. An invite for a patient’s device does not need a browser: give it to “unsay join” on the device."));
  }
  return newKey().then(() => undefined, () => message("This browser cannot sign instructions",
    h("p", {}, "It lacks Ed25519 signatures. Open the same link in an up-to-date Chrome, Edge, Firefox or Safari."),
    hint("Nothing has been used up: an invite will still work there.")));
}

/** @param {AbortSignal} signal @returns {Promise<Node[]>} */
async function pageNow(signal) {
  const address = location.pathname.slice(root.pathname.length) + location.hash;
  const [pattern, title = "Not found", page] = routes.find(([pattern]) => pattern.test(address)) ?? [];
  setTitle(title);
  const obstacle = await unsupported();
  if (obstacle) return [obstacle];
  const session = await loadSession();
  if (signal.aborted) return [];
  const params = pattern?.exec(address)?.groups ?? {};
  watchAccess(session, params.patient);
  drawNav(session, title);
  if (!session.admin && !session.author && page !== joinPage) return [signedOutPage(session)];
  if (page !== joinPage) {
    showTally();
    signal.addEventListener("abort", () => showTally());
    if (page !== worklistPage) keepTally(session.client, signal);
  }
  return [...(page === joinPage ? [] : lapsedNotices(session)), page ? await page({ session, signal, params }) : missing()];
}

/** @param {unknown} error */
function failed(error) {
  if (refused(error, "not_found")) return missing();
  if (error instanceof Unstorable) {
    return message("This browser cannot store your key",
      h("p", {}, "Leave any private window, allow site data for this address, and check that the disk is not full. Or open the same link in another browser."),
      hint("Nothing has been used up: an invite will still work."),
      actions(button("Try again", redraw, { kind: "primary" })));
  }
  return message("Could not load this page",
    h("p", {}, reason(error), passing(error) && " It will load by itself once the relay answers."),
    actions(button("Try again", redraw, { kind: "primary" })));
}

/** Loads the page for the address, over whatever is shown. @param {boolean} focus */
async function load(focus) {
  leaving.abort();
  const visit = (leaving = new AbortController());
  try {
    const page = await pageNow(visit.signal);
    if (visit !== leaving) return;
    main.replaceChildren(...page);
  } catch (error) {
    if (visit !== leaving) return;
    visit.abort();
    patch(main, failed(error));
    if (passing(error)) setTimeout(() => visit === leaving && load(false), RETRY_MS);
  }
  if (focus) focusPage();
}

/** @param {Event} [navigation] Absent on the first draw, when focus is the browser's to place. */
function draw(navigation) {
  // At once: one patient's page must never stand under another's address.
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  main.replaceChildren(h("p", { class: "loading" }, "Loading…"));
  doubtPage();
  void load(!!navigation);
}

byId("skip").addEventListener("click", focusPage);
addEventListener("hashchange", draw);
addEventListener("pageshow", (event) => event.persisted && redraw());
new BroadcastChannel(SIGNED_OUT).addEventListener("message", () => {
  leaving.abort();
  dropEverything();
  redraw();
});
draw();
