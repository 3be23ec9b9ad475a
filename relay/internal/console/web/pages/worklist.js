// The patients who need a person, most urgent first. While a hand is on the list, rows keep their
// places: settled ones stay, new ones join at the end, and the bar above says so.
import { watchAlerts } from "../alerting.js";
import { askDetails } from "../details.js";
import { h, patch } from "../dom.js";
import { calls } from "../drafts.js";
import { follow } from "../follow.js";
import { born, count } from "../format.js";
import { doubtPage, whileFresh } from "../live.js";
import { href } from "../navigation.js";
import { pager } from "../pager.js";
import { phoneLink } from "../patient.js";
import { Steady } from "../steady.js";
import { showTally, WORKLIST_MS } from "../tally.js";
import { patientOf, Task, taskKey } from "../task.js";
import { action, actions, badge, button, heading, hint, notice } from "../widgets.js";

/** @import { Desk } from "../task.js" */

/** @param {Task} task */
const keyOf = ({ row, shown }) => `${row.key} ${taskKey(shown)}`;

/**
 * Brings tasks up to date, and returns them with any new ones, in the relay's order.
 * @param {Task[]} tasks @param {Wire.WorklistRow[]} rows
 */
function listed(tasks, rows) {
  const known = new Map(tasks.map((task) => [keyOf(task), task]));
  const latest = rows.flatMap((row) => row.items.map((item) => ({ row, item, key: `${row.key} ${taskKey(item)}` })));
  const items = new Map(latest.map(({ key, item }) => [key, item]));
  for (const [key, task] of known) {
    task.row = rows.find((row) => row.key === task.row.key) ?? task.row;
    task.update(items.get(key));
  }
  return [...new Set(latest.map(({ row, item, key }) => known.get(key) ?? new Task(row, item)))];
}

/** @param {Task[]} tasks Those of one patient. @param {Desk} desk */
function patientRow(tasks, desk) {
  const patient = patientOf(tasks[0].row);
  const { admin } = desk.session;
  const name = patient.name || (patient.id ? `Patient ${patient.id}` : "A patient whose name and ID cannot be read");
  const waiting = tasks.flatMap((task) => task.latest ?? []);
  const tone = waiting.length === 0 ? "plain" : waiting.some(({ reason }) => reason === "urgent" || reason === "callback") ? "danger" : "warn";
  return h("li", { class: `card waiting ${tone}`, tabindex: -1, "data-key": tasks[0].row.key, "data-patient": patient.id },
    h("div", { class: "who" },
      h("h2", {}, patient.id ? h("a", { class: "name", href: href("patients", patient.id) }, name) : name),
      patient.name && hint(`${born(patient)} · ID ${patient.id}`),
      phoneLink(patient, "button") || (patient.id && hint(patient.name ? "No telephone number recorded" : "Their details cannot be read. Find their number in your own records.")),
      admin && patient.id && !patient.phone && button(patient.name ? "Add a number" : "Enter their details",
        () => askDetails(admin.client, patient, desk.refresh), { about: `for ${name}`, kind: "quiet" })),
    h("div", { class: "tasks" }, tasks.map((task) => task.draw(desk))));
}

/** @param {Wire.Worklist} list */
function summary({ total, incomplete, unconfirmed }) {
  const waiting = `${count(total, "patient")} ${total === 1 ? "is" : "are"} waiting`;
  const claim = !incomplete && !unconfirmed ? (total > 0 ? waiting : "Nobody is waiting") : total > 0 ? `At least ${waiting}` : "Not known yet who is waiting";
  return whileFresh(h("strong", {}, claim), h("strong", {}, "Not known now who is waiting"));
}

/** @param {import("../main.js").Visit} visit */
export async function worklistPage({ session, signal }) {
  const bar = h("div", { class: "bar" });
  const above = h("div", { class: "stack" });
  const list = h("ol", { class: "stack worklist" });
  const below = h("div", { class: "stack" });
  const page = h("div", { class: "stack" }, heading("Worklist"), bar, above, list, below);
  const steady = new Steady(page, list);
  const read = pager((token) => session.client.worklist(token));

  /** @type {Awaited<ReturnType<typeof read>> | undefined} */
  let turned;
  /** As on the screen. A note outlives a change of page. */
  let tasks = [...calls];
  /** As the relay ranks them. @type {Task[]} */
  let ranked = [];
  /** @type {() => import("../alerting.js").AlertTrouble | undefined} */
  let alerts = () => undefined;
  /** @type {Desk} */
  const desk = { session, complete: false, draw, refresh: () => refresh() };

  /** @param {Task[]} some */
  const byPatient = (some) => [...new Set(some.map(({ row }) => row.key))].map((key) => some.filter(({ row }) => row.key === key));
  const inOrder = () => [...ranked, ...tasks.filter((task) => !task.latest && task.note !== undefined)];

  function tidy() {
    tasks = inOrder();
    steady.relax();
    draw();
  }

  /** Says what the held rows hide. */
  function backlog() {
    const [now, wanted] = [byPatient(tasks).flat(), byPatient(inOrder()).flat()];
    if (now.length === wanted.length && now.every((task, at) => task === wanted[at])) return false;
    const live = now.filter((task) => task.latest);
    const buried = ranked.filter((task, at) => live.indexOf(task) > at);
    return [
      buried.length > 0 && badge(buried.some(({ latest }) => latest?.reason === "urgent" || latest?.reason === "callback") ? "danger" : "warn", "More urgent further down"),
      button("Update the list", () => {
        tidy();
        document.querySelector("h1")?.focus();
      }),
    ];
  }

  function draw() {
    if (!turned) return;
    const { answer, number, controls } = turned;
    const trouble = alerts();
    steady.around(() => {
      patch(bar, h("p", { role: "status", class: "badges" }, summary(answer), trouble && badge("warn", trouble.summary)), backlog());
      patch(above,
        trouble?.notice,
        answer.incomplete && notice("warn", "This list is not complete",
          h("p", {}, "The relay is still going through its patients, so others may be waiting. If a change cannot wait, telephone.")),
        answer.unconfirmed && notice("warn", "The relay was restored from a backup",
          h("p", {}, "Not every device has reported since, so others may be waiting. Requests for a call made since the backup are lost.")),
        number > 1 && notice("warn", `This is page ${number}`, h("p", {}, "The most urgent patients are on the first.")));
      patch(list, byPatient(tasks).map((own) => patientRow(own, desk)));
      patch(below, controls || (tasks.length === 0 && h("div", { class: "card stack" },
        h("p", {}, "A patient appears here when they ask for a call, or when a change that they need has not reached them."),
        actions(action("Go to your patients", href("patients"))))));
    });
  }

  const { first, refresh } = follow(signal, {
    intervalMs: WORKLIST_MS,
    background: true,
    /** @returns {ReturnType<typeof read>} */
    read: () => read(desk.refresh),
    show(fresh) {
      const held = fresh.number === turned?.number && (steady.held || tasks.some((task) => task.note !== undefined) || !!document.querySelector("dialog[open]"));
      turned = fresh;
      desk.complete = fresh.whole && !fresh.answer.incomplete;
      ranked = listed(tasks, fresh.answer.items);
      if (!held) return tidy();
      tasks = [...new Set([...tasks, ...ranked])];
      draw();
    },
    judge(doubt) {
      if (!turned) return;
      showTally(doubt ? undefined : turned.answer);
      steady.around(() => doubtPage(doubt));
    },
  });
  watchAlerts(session, signal, (trouble) => {
    alerts = trouble;
    draw();
  });
  await first;
  return page;
}
