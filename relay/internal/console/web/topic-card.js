// One topic of a plan table: its rows, which can be edited in place, beside what signing them would do.
import { differenceList, differences } from "./differences.js";
import { h, patch } from "./dom.js";
import { ago, authorName, topicName } from "./format.js";
import { dates, instruction } from "./patient.js";
import { findingList } from "./preview.js";
import { withdraws } from "./rows.js";
import { faultText } from "./table.js";
import { droppedStages, stagesToCome, timeline } from "./timeline.js";
import { actions, badge, button, choice, field, hint, input, notice, unseen, words } from "./widgets.js";

/** @import { Line, Group } from "./rows.js" */
/** @typedef {Exclude<keyof Wire.Row, "line">} Cell */
/**
 * @typedef {object} Verdict What the last preview made of a topic.
 * @property {Wire.SetChange} [change]
 * @property {Wire.SetSkip} [skip]
 * @property {Wire.RowFault[]} faults
 * @property {Wire.Revision} [current]
 * @property {boolean} moved Whether current is not what the author has read.
 */
/** @typedef {{zone: string, edited: () => void, addStage: () => void, accept: (afresh: boolean) => void}} Hooks */

export const TELLING = { now: "Told now, at any hour", next: "Told at the next chance", asked: "Told when they ask" };

/** @type {[cell: Cell, label: string, options?: Record<string, string>][]} */
const CELLS = [
  ["from", "From"], ["until", "Until"], ["review", "Review"], ["also", "Also called"], ["title", "Title"],
  ["tell", "Tell", TELLING], ["audience", "Audience", { user: "Spoken", assistant: "Internal note" }],
  ["action", "Action", { set: "Set these words", withdraw: "Withdraw" }], ["replacedBy", "Replaced by"],
];

/** A value that is not among the options stays one, so that its fault can be seen. @param {string} name @param {Record<string, string>} options @param {string} value */
function select(name, options, value) {
  const chosen = Object.hasOwn(options, value.toLowerCase()) ? value.toLowerCase() : value;
  return h("select", { name }, Object.entries({ "": "Not given", [chosen]: chosen || "Not given", ...options })
    .map(([key, label]) => h("option", { value: key, selected: key === chosen }, label)));
}

/** @param {Wire.RowFault} fault @param {string} cell */
const blames = ({ column }, cell) => column?.replace(" ", "") === cell.toLowerCase();

/** @param {Group} group @param {Line} line @param {Hooks} hooks */
function rowForm(group, line, { edited }) {
  const { row } = line;
  const first = line === group.lines[0];
  /** @type {Map<Cell, HTMLElement>} */
  const controls = new Map();
  /** @param {Cell} cell @param {string} label @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control @param {string} [help] */
  function bind(cell, label, control, help) {
    controls.set(cell, control);
    control.addEventListener("input", () => {
      for (const each of cell === "topic" ? group.lines : [line]) each.row[cell] = control.value;
      edited();
    });
    return field(label, control, help);
  }
  const topic = first && bind("topic", "Topic", input("topic", { value: row.topic }));
  const text = bind("text", "Words", h("textarea", { name: "text", rows: 2, dir: "auto", autocomplete: "off" }, row.text));
  const others = new Map(CELLS.filter(([cell]) => first || row[cell] || ["from", "until", "review"].includes(cell))
    .map(([cell, label, options]) => [cell, bind(cell, label, options ? select(cell, options, row[cell] ?? "") : input(cell, { value: row[cell] }))]));
  // What cannot be left empty, or is the point of the row, is not folded away.
  const outside = [!row.topic && topic, !first && !row.from && others.get("from"), withdraws(row) && others.get("replacedBy")];
  const summary = h("summary");
  const more = h("details", {}, summary,
    hint("Dates are like 25 Sep 2030 or day 14, and other names have | between them. An empty cell keeps what the plan has, and “none” removes it."),
    h("div", { class: "cells" }, [topic, ...others.values()].filter((cell) => !outside.includes(cell))));
  const out = input("out", { type: "checkbox", checked: line.out });
  out.addEventListener("input", () => {
    line.out = out.checked;
    edited();
  });
  const element = h("fieldset", { class: "row", "aria-label": `Row ${row.line}` }, outside[0], outside[1], text, outside[2], more,
    group.lines.length > 1 && choice(`Leave out row ${row.line}`, out));

  /** @param {Wire.RowFault[]} faults */
  function draw(faults) {
    patch(/** @type {Element} */ (text.firstElementChild), `Row ${row.line}: ${withdraws(row) ? "what to do in the meantime (optional)" : row.from ? `words from ${row.from}` : "words"}`);
    const given = CELLS.filter(([cell]) => row[cell] && cell !== "from").map(([cell, label]) => `${label}: ${row[cell]}`);
    patch(summary, "Dates and options", unseen(`of row ${row.line}`), given.length > 0 && h("span", { class: "hint" }, ` ${given.join(" · ")}`));
    element.classList.toggle("out", !!line.out);
    for (const [cell, control] of controls) {
      const invalid = String(faults.some((fault) => fault.line === row.line && blames(fault, cell)));
      if (invalid === "true" && control.ariaInvalid !== invalid && more.contains(control)) more.open = true;
      control.ariaInvalid = invalid;
    }
  }
  return { element, draw };
}

/** @param {Wire.SetChange} change @param {string} zone @returns {import("./dom.js").Leaf[]} */
function outcome({ claims, tellBeside, answer, stages }, zone) {
  const tell = claims.tell ?? tellBeside;
  return [
    ...(claims.audience === "assistant" ? [hint("A note for the assistant. It is never spoken.")] : [hint("Anyone who asks hears:"), words(answer, "speech")]),
    hint([tell && TELLING[tell], ...dates(claims, zone), claims.replacedBy && `Replaced by ${topicName(claims.replacedBy)}`,
      claims.also && `Also called ${claims.also.join(", ")}`].filter(Boolean).join(" · ")),
    timeline(claims, zone, { said: claims.audience === "user" ? stages : [] }),
  ];
}

/** @param {Group} group @param {Verdict} verdict */
function mark(group, { change, skip, faults, current, moved }) {
  if (group.out) return badge("plain", "Left out");
  if (faults.length > 0 || moved) return badge("danger", "Needs attention");
  if (skip) return badge("plain", skip.reason === "protocol" ? "Left alone" : "Unchanged");
  return change && badge("plain", change.claims.action === "withdraw" ? "To be withdrawn" : current ? "To be changed" : "New");
}

/** @param {Group} group @param {Hooks} hooks */
export function topicCard(group, hooks) {
  const { zone } = hooks;
  const rows = group.lines.map((line) => rowForm(group, line, hooks));
  const title = h("h2", { tabindex: -1 });
  const marks = h("span");
  const result = h("div", { class: "stack result" });
  const out = input("out", { type: "checkbox", checked: group.out });
  out.addEventListener("input", () => {
    group.out = out.checked;
    hooks.edited();
  });
  const leave = choice("Leave out", out);
  const about = unseen("");
  leave.append(about);
  const more = button("Add a later stage", hooks.addStage, { kind: "quiet" });
  const body = h("div", { class: "halves" }, h("div", { class: "stack" }, rows.map((row) => row.element), actions(more)), result);
  const element = h("article", { class: "card stack topic" }, h("header", {}, title, marks, leave), body);

  /** @param {Verdict} verdict @param {boolean} busy */
  function draw(verdict, busy) {
    const { change, skip, faults, current, moved } = verdict;
    const [{ row }] = group.lines;
    const name = change ? topicName(change.claims.topic, change.claims.title) : current ? topicName(current.topic, current.title) : row.topic?.trim() || "New instruction";
    const findings = change?.findings ?? skip?.findings ?? [];
    const stale = faults.some(({ column }) => column === "version");
    const present = current && [...instruction(current), hint([`Version ${current.version}`, `${authorName(current)}, ${ago(current.writtenAt)}`, ...dates(current, zone)].join(" · "))];
    patch(title, name);
    patch(about, ` ${name}`);
    patch(marks, mark(group, verdict));
    element.dataset.key = change?.claims.topic ?? skip?.topic ?? current?.topic ?? "";
    body.hidden = !!group.out;
    more.hidden = withdraws(row);
    result.ariaBusy = String(busy);
    for (const each of rows) each.draw(faults);
    patch(result,
      // A finding says the same with its fix.
      faults.filter(({ code, line }) => !((code === "wording" || code === "blank") && findings.some((found) => found.level === "block" && found.line === line)))
        .map((fault) => notice("danger", faultText(fault), fault.code === "drops_stages" && current && droppedStages(stagesToCome(current), zone))),
      moved || (stale && current)
        ? h("div", { "data-key": `moved ${current?.hash} ${current?.stage}` },
          notice("warn", !moved ? "The plan has another version" : current ? "This has changed since you started" : "The relay no longer has this instruction", present,
            current && timeline(current, zone, { onward: true }),
            group.fromPlan && hint("If you go on, what you have not touched will follow it."),
            actions(group.fromPlan && current?.state === "active" && button("Start again from this version", () => hooks.accept(true), { about: name }),
              button("I have read this: continue with my rows", () => hooks.accept(false), { about: name }))))
        : present && h("div", { class: "before", "data-key": "before" }, hint(skip?.reason === "protocol" ? "A protocol leaves alone what the patient already has:" : "The plan has now:"), present),
      !moved && change?.claims.action === "set" && current && differenceList(differences(current, change.claims, zone)),
      findingList(findings, change && !change.blocked),
      change && outcome(change, zone));
  }
  return { element, title, draw };
}
