// The editor's fields, and the draft that they spell.
import { h } from "./dom.js";
import { DAY, day, idOf, now } from "./format.js";
import { TellChoice } from "./tell.js";
import { choice, field, input } from "./widgets.js";

/** @import { Unpublished } from "./drafts.js" */
/** @typedef {"new" | "edit" | "confirm" | "withdraw"} Mode */

const DATES = /** @type {const} */ (["staleAfter", "endsAt"]);

/** @param {Wire.Revision | undefined} revision */
const alsoOf = (revision) => revision?.also?.join("; ") ?? "";

export class DraftForm {
  topic = input("topic");
  title = input("title");
  also = input("also");
  text = h("textarea", { name: "text", rows: 3, dir: "auto", autocomplete: "off" });
  staleAfter = input("staleAfter");
  endsAt = input("endsAt");
  internal = input("audience", { type: "checkbox" });
  tell = new TellChoice();
  acceptWording = input("acceptWording", { type: "checkbox" });
  resolve = input("resolves", { type: "checkbox" });

  /** @param {Mode} mode @param {string} topic @param {Wire.Revision | undefined} base @param {string} zone */
  constructor(mode, topic, base, zone) {
    this.mode = mode;
    this.zone = zone;
    this.topic.value = topic;
    this.rebase(base);
    if (mode === "edit" && base?.action === "set") this.text.value = base.text;
    if (mode === "edit" || mode === "withdraw") this.tell.value = "next";
    if (mode === "confirm" && base?.staleAfter) {
      // Offers as long again as the last author allowed, or a week if that was no time at all.
      const allowed = Math.floor((Date.parse(base.staleAfter) - Date.parse(base.writtenAt)) / DAY);
      this.staleAfter.value = day(now() + (allowed > 0 ? allowed : 7) * DAY, zone);
    }
  }

  /** The revision that the author has read, while the topic box still names its topic. */
  get base() {
    return this.read?.topic === idOf(this.topic.value) ? this.read : undefined;
  }

  /** Whether the author must say when the patient is told: there is something new to say aloud. */
  get tells() {
    const audience = this.mode === "new" || !this.base ? (this.internal.checked ? "assistant" : "user") : this.base.audience;
    return this.mode !== "confirm" && audience !== "assistant";
  }

  /** @param {"staleAfter" | "endsAt"} name @param {Wire.Revision | undefined} revision */
  dateOf(name, revision) {
    const date = revision?.[name];
    return date ? day(date, this.zone) : "";
  }

  /** Moves onto a newer revision. Dates that the author has not touched follow it. @param {Wire.Revision | undefined} revision */
  rebase(revision) {
    for (const name of DATES) {
      if (this[name].value === this.dateOf(name, this.read)) this[name].value = this.dateOf(name, revision);
    }
    if (this.title.value === (this.read?.title ?? "")) this.title.value = revision?.title ?? "";
    if (this.also.value === alsoOf(this.read)) this.also.value = alsoOf(revision);
    /** @type {Wire.Revision | undefined} */
    this.read = revision;
  }

  /** @param {Node[]} checks What was found in the words, which belongs right under them. */
  fields(...checks) {
    const { mode } = this;
    return [
      mode === "new" && field("Topic", this.topic, "What the patient would ask about, such as Weight bearing."),
      (mode === "new" || mode === "edit") && field("Instruction", this.text, "It is spoken word for word, so write it as you would say it."),
      mode === "withdraw" && field("What to do in the meantime (optional)", this.text, "If you leave this empty, they are told to ask their care team."),
      ...checks,
      this.tell.element,
      mode !== "withdraw" && h("div", { class: "sides" },
        field("Review by (optional)", this.staleAfter, "Such as 25 Sep 2030. After it, the assistant says a review is due."),
        mode !== "confirm" && field("End date (optional)", this.endsAt, "After this day, the assistant takes the instruction back.")),
      mode === "edit" && field("Title (optional)", this.title, "The name that the patient hears for it, such as DVT prevention."),
      (mode === "new" || mode === "edit") && field("Also called (optional)", this.also, "What the patient may ask for, with semicolons between: water tablets; water pill."),
      mode === "new" && choice("Internal note: context for the assistant, never spoken or printed. This cannot be changed later.", this.internal),
    ];
  }

  /** Returns nothing until there is enough to preview. @returns {Wire.Draft | undefined} */
  draft() {
    const { mode, base } = this;
    /** @type {Wire.Draft} */
    const draft = {
      topic: this.topic.value.trim(),
      action: mode === "withdraw" ? "withdraw" : "set",
      ...(mode === "confirm" ? { confirm: true } : { text: this.text.value.trim() }),
      expect: base?.version ?? 0,
      acceptWording: this.acceptWording.checked,
      resolve: this.resolve.checked,
    };
    if (mode === "new" || !base) draft.audience = this.internal.checked ? "assistant" : "user";
    const title = this.title.value.trim();
    if (mode === "edit" && title !== (base?.title ?? "")) draft.title = title || "none";
    if (this.tells && this.tell.value) draft.tell = this.tell.value;
    if (this.also.value !== alsoOf(base)) draft.also = this.also.value.split(/[;,|]/).map((name) => name.trim().split(/\s+/).join(" ") || "none");
    for (const name of mode === "withdraw" ? [] : DATES) {
      // An untouched date is left out, so the relay carries it forward to the second.
      const typed = this[name].value.trim();
      if (typed !== this.dateOf(name, base)) draft[name] = typed || "none";
    }
    return draft.topic && (draft.text || mode === "confirm" || mode === "withdraw") ? draft : undefined;
  }

  /** Overrides are left out: they are given afresh each time. @returns {Unpublished} */
  save() {
    const { topic, title, also, text, staleAfter, endsAt, internal } = this;
    return {
      base: this.read,
      typed: { topic: topic.value, title: title.value, also: also.value, text: text.value, staleAfter: staleAfter.value, endsAt: endsAt.value, internal: internal.checked, tell: this.tell.value },
    };
  }

  /** @param {Unpublished} saved */
  restore({ base, typed }) {
    this.read = base;
    for (const name of /** @type {const} */ (["topic", "title", "also", "text", ...DATES])) this[name].value = typed[name];
    this.internal.checked = typed.internal;
    this.tell.value = typed.tell;
  }
}
