// The editor's rows of later wordings.
import { h } from "./dom.js";
import { spell } from "./typed-date.js";
import { actions, button, field, hint, input } from "./widgets.js";

/** @typedef {Required<Wire.DraftStage>} Typed */
/** @typedef {{typed: Typed, origin?: Wire.Stage}} Row The origin is the published stage that it began as. */

const MAX_STAGES = 24;
const PARTS = /** @type {const} */ (["from", "text", "staleAfter"]);

/** @param {Wire.Stage[]} stages @param {Wire.Stage} stage */
const twin = (stages, stage) => stages.find(({ from }) => Date.parse(from) === Date.parse(stage.from));

export class StageList {
  element = h("fieldset", { class: "stack stages" });
  /** @type {{origin?: Wire.Stage, boxes: Record<keyof Typed, HTMLInputElement | HTMLTextAreaElement>}[]} */
  #shown = [];

  /** @param {string} zone */
  constructor(zone) {
    this.zone = zone;
    this.rows = [];
  }

  /** @param {Wire.Stage} stage @returns {Typed} */
  typed({ from, text, staleAfter }) {
    return { from: spell(from, this.zone, "start"), text, staleAfter: spell(staleAfter, this.zone, "end") };
  }

  /** @returns {Row[]} */
  get rows() {
    return this.#shown.map(({ origin, boxes }) => ({ origin, typed: { from: boxes.from.value, text: boxes.text.value, staleAfter: boxes.staleAfter.value } }));
  }

  set rows(rows) {
    this.#shown = rows.map(({ origin, typed }, i) => ({
      origin,
      boxes: {
        from: input(`stages[${i}].from`, { value: typed.from }),
        text: h("textarea", { name: `stages[${i}].text`, rows: 2, dir: "auto", autocomplete: "off" }, typed.text),
        staleAfter: input(`stages[${i}].staleAfter`, { value: typed.staleAfter }),
      },
    }));
    const room = rows.length < MAX_STAGES;
    /** @param {number} at */
    const add = (at) => this.#edit(this.rows.toSpliced(at, 0, { typed: { from: "", text: "", staleAfter: "" } }), at);
    this.element.replaceChildren(
      h("legend", {}, "Later stages (optional)"),
      hint("For a taper or a step up. Each replaces all the words before it, from the start of its day, with nobody at a keyboard."),
      ...this.#shown.map(({ boxes }, i) => h("div", { class: "stack stage" },
        h("div", { class: "sides" }, field(`Stage ${i + 1} starts`, boxes.from), field(`Stage ${i + 1} review (optional)`, boxes.staleAfter)),
        field(`Stage ${i + 1} words`, boxes.text),
        actions(
          button(`Remove stage ${i + 1}`, () => this.#edit(this.rows.toSpliced(i, 1), i), { kind: "quiet" }),
          room && button(`Insert before stage ${i + 1}`, () => add(i), { kind: "quiet" })))),
      actions(
        room && button("Add a stage", () => add(rows.length)),
        rows.length > 1 && button("Remove all stages", () => this.#edit([], 0))));
  }

  /** @param {Row[]} rows @param {number} focus The row to go on from. */
  #edit(rows, focus) {
    this.rows = rows;
    (this.#shown[focus]?.boxes.from ?? this.element.querySelector(":scope > .actions button"))?.focus();
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** The first box that must be filled and is not. */
  get gap() {
    return this.#shown.flatMap(({ boxes }) => [boxes.from, boxes.text]).find((box) => !box.value.trim());
  }

  /** Whether the rows say just what these stages do. @param {Wire.Stage[]} stages */
  equals(stages) {
    return JSON.stringify(this.rows.map(({ typed }) => typed)) === JSON.stringify(stages.map((stage) => this.typed(stage)));
  }

  /** Whether the author has changed or removed a stage that has also changed from before to after. @param {Wire.Stage[]} before @param {Wire.Stage[]} after */
  clashes(before, after) {
    return before.some((stage) => {
      const theirs = twin(after, stage);
      const mine = this.rows.find(({ origin }) => origin?.from === stage.from)?.typed;
      return new Set([this.typed(stage), theirs && this.typed(theirs), mine].map((typed) => JSON.stringify(typed))).size === 3;
    });
  }

  /** Merges box by box, as the form does. Stages are matched by their start. @param {Wire.Stage[]} before @param {Wire.Stage[]} after */
  rebase(before, after) {
    /** @type {Row[]} */
    const rows = this.rows.flatMap(({ origin, typed }) => {
      if (!origin) return [{ typed }];
      const [was, theirs] = [this.typed(origin), twin(after, origin)];
      const untouched = PARTS.filter((part) => typed[part] === was[part]);
      if (!theirs) return untouched.length === PARTS.length ? [] : [{ typed }];
      for (const part of untouched) typed[part] = this.typed(theirs)[part];
      return [{ origin: theirs, typed }];
    });
    for (const origin of after.filter((stage) => !twin(before, stage))) {
      const at = rows.findIndex((row) => row.origin && Date.parse(row.origin.from) > Date.parse(origin.from));
      rows.splice(at < 0 ? rows.length : at, 0, { origin, typed: this.typed(origin) });
    }
    this.rows = rows;
  }
}
