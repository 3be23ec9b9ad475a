// The editor's fields, and the draft that they spell. A field that the author has not touched says nothing, and follows the published version.
import { h, patch } from "./dom.js";
import { byTopic, DAY, day, idOf, now, topicName } from "./format.js";
import { href } from "./navigation.js";
import { StageList } from "./stage-list.js";
import { TellChoice } from "./tell.js";
import { stagesToCome } from "./timeline.js";
import { spell } from "./typed-date.js";
import { choice, field, hint, input } from "./widgets.js";

/** @typedef {"new" | "edit" | "confirm" | "withdraw"} Mode */
/** @typedef {Record<typeof MERGED[number], string>} Values */
/** @typedef {ReturnType<DraftForm["save"]>} Saved */

const DATES = /** @type {const} */ (["staleAfter", "endsAt"]);
const MERGED = /** @type {const} */ (["text", "title", "also", ...DATES, "replacedBy"]);

/** For a spoken instruction, then for an internal note. */
const HELP = {
  topic: ["What the patient would ask about, such as Weight bearing.", "What the note is about, such as Hearing."],
  text: ["It is spoken word for word, so write it as you would say it.", "An internal note: context for the assistant, never spoken or printed."],
  meanwhile: ["If you leave this empty, they are told to ask their care team, or given the replacement.", "An internal note: never spoken or printed."],
  staleAfter: ["Such as 25 Sep 2030. After it, the assistant says a review is due.", "Such as 25 Sep 2030. After it, the note is marked as due for review."],
  endsAt: ["A day, or a time such as 25 Sep 2030 14:00. After it, the assistant takes the instruction back.", "A day, or a time such as 25 Sep 2030 14:00. After it, the note no longer applies."],
  title: ["The name that the patient hears for it, such as DVT prevention.", "The note’s name."],
  also: ["What the patient may ask for, with semicolons between: water tablets; water pill.", "Other names for the note, with semicolons between."],
};

export class DraftForm {
  topic = input("topic");
  title = input("title");
  also = input("also");
  text = h("textarea", { name: "text", rows: 3, dir: "auto", autocomplete: "off" });
  staleAfter = input("staleAfter");
  endsAt = input("endsAt");
  replacedBy = h("select", { name: "replacedBy" }, h("option", { value: "" }, "Nothing"));
  internal = input("audience", { type: "checkbox" });
  tell = new TellChoice();
  acceptWording = input("acceptWording", { type: "checkbox" });
  resolve = input("resolves", { type: "checkbox" });
  keepStages = input("keepStages", { type: "checkbox" });
  /** The revision that the author has read, and means to replace. @type {Wire.Revision | undefined} */
  base;
  /** The hashes of the lost revisions that have been merged in. @type {string[]} */
  #rescued = [];
  /** @type {(() => void)[]} */
  #explainers = [];

  /** @param {Mode} mode @param {string} topic @param {Wire.Plan} plan */
  constructor(mode, topic, { patient, topics }) {
    this.mode = mode;
    this.patient = patient;
    this.writes = mode === "new" || mode === "edit";
    this.stages = new StageList(patient.timezone);
    this.topic.value = topic;
    this.replacedBy.append(...topics.filter((other) => other.topic !== topic && other.state === "active" && other.audience === "user")
      .sort(byTopic).map((other) => new Option(topicName(other.topic, other.title), other.topic)));
    const base = topics.find((revision) => revision.topic === topic);
    /** What the fields held before the author touched them. */
    this.origin = this.#valuesOf(undefined);
    this.rebase(base);
    if (mode === "edit" || mode === "withdraw") this.tell.value = "next";
    if (mode === "confirm" && base?.staleAfter) {
      // Offers as long again as the last author allowed, or a week if that was no time at all.
      const allowed = Math.floor((Date.parse(base.staleAfter) - Date.parse(base.writtenAt)) / DAY);
      this.staleAfter.value = day(now() + (allowed > 0 ? allowed : 7) * DAY, patient.timezone);
    }
  }

  get spoken() {
    return this.mode === "new" || !this.base ? !this.internal.checked : this.base.audience !== "assistant";
  }

  /** Whether the author must say when the patient is told: there is something new to say aloud. */
  get tells() {
    return this.mode !== "confirm" && this.spoken;
  }

  /** Whether stages that were planned for other words would follow these. */
  get inheritsStages() {
    return this.#touched("text") && this.stages.rows.some(({ origin }) => origin);
  }

  /** @param {keyof Values} name */
  #touched(name) {
    return this[name].value.trim() !== this.origin[name].trim();
  }

  /** @param {Wire.Revision | undefined} revision @returns {Values} */
  #valuesOf(revision) {
    const zone = this.patient.timezone;
    // A withdrawal's words are what to do meanwhile, and never stand in for an instruction, nor the other way round.
    const alike = revision?.action === (this.mode === "withdraw" ? "withdraw" : "set") ? revision : undefined;
    return {
      text: alike?.text.replace(/\r\n?/g, "\n") ?? "", replacedBy: alike?.replacedBy ?? "", title: revision?.title ?? "", also: revision?.also?.join("; ") ?? "",
      staleAfter: spell(revision?.staleAfter, zone, "end"), endsAt: spell(revision?.endsAt, zone, "end"),
    };
  }

  /** @param {keyof Values} name @param {string} value */
  #put(name, value) {
    this[name].value = value;
    if (name === "replacedBy" && this.replacedBy.value !== value) this.replacedBy.add(new Option(topicName(value), value, true, true));
  }

  /** @param {Wire.Revision | undefined} revision */
  #stagesOf(revision) {
    return this.writes && revision ? stagesToCome(revision) : [];
  }

  /** The fields that both the author and this revision have changed, and differently. @param {Wire.Revision | undefined} revision */
  clashes(revision) {
    const theirs = this.#valuesOf(revision);
    const labels = MERGED.filter((name) => this.#touched(name) && theirs[name] !== this.origin[name] && theirs[name] !== this[name].value)
      .map((name) => this[name].labels?.[0]?.textContent?.replace(" (optional)", "") ?? name);
    return this.stages.clashes(this.#stagesOf(this.base), this.#stagesOf(revision)) ? [...labels, "Later stages"] : labels;
  }

  /** A three-way merge onto a newer revision. What was ticked was ticked for the older one. @param {Wire.Revision | undefined} revision */
  rebase(revision) {
    const theirs = this.#valuesOf(revision);
    for (const name of MERGED) if (!this.#touched(name)) this.#put(name, theirs[name]);
    this.stages.rebase(this.#stagesOf(this.base), this.#stagesOf(revision));
    this.base = revision;
    this.origin = theirs;
    this.untick();
  }

  untick() {
    this.acceptWording.checked = this.resolve.checked = this.keepStages.checked = false;
  }

  /** Once the topic box names another topic, nothing that came from the last one may stay. */
  followTopic() {
    if (this.base && this.base.topic !== idOf(this.topic.value)) this.rebase(undefined);
  }

  /**
   * Fills untouched fields with what revisions that the relay has lost have in them, so that an end date is not lost as well.
   * Between two wordings, the choice is the author's. Returns whether there was any that it had not seen.
   * @param {Wire.Divergence[]} diverged
   */
  rescue(diverged) {
    const unseen = diverged.map(({ held }) => held).filter(({ hash }) => !this.#rescued.includes(hash));
    for (const held of unseen.sort((a, b) => b.version - a.version)) {
      this.#rescued.push(held.hash);
      this.resolve.checked = false; // a tick covers the wordings that were on the screen, and no others
      if (!this.base) this.internal.checked = held.audience === "assistant";
      if (!this.writes) continue;
      const lost = this.#valuesOf(held);
      for (const name of MERGED) if (lost[name] && !this.#touched(name) && (name !== "text" || !this.base)) this.#put(name, lost[name]);
      if (stagesToCome(held).length > 0 && this.stages.equals(this.#stagesOf(this.base))) this.#takeStages(held);
    }
    return unseen.length > 0;
  }

  /** Makes every field say what revision does. @param {Wire.Revision} revision */
  take(revision) {
    const values = this.#valuesOf(revision);
    for (const name of MERGED) this.#put(name, values[name]);
    this.#takeStages(revision);
    this.untick();
  }

  /** @param {Wire.Revision} revision */
  #takeStages(revision) {
    this.stages.rows = this.#stagesOf(revision).map((stage) => ({ typed: this.stages.typed(stage), origin: revision.hash === this.base?.hash ? stage : undefined }));
  }

  /** @param {string} label @param {HTMLElement} control @param {string[]} help */
  #field(label, control, [spoken, internal]) {
    const element = field(label, control, spoken);
    this.#explainers.push(() => patch(element.querySelector(".hint") ?? element, this.spoken ? spoken : internal));
    return element;
  }

  /** Brings each field's help into line with the audience. */
  explain() {
    for (const explain of this.#explainers) explain();
  }

  /** @param {Node[]} checks What was found in the words, which belongs right under them. @param {Node[]} stageChecks Likewise for the stages. */
  fields(checks, stageChecks) {
    const { mode, writes } = this;
    return [
      mode === "new" && this.#field("Topic", this.topic, HELP.topic),
      writes && this.#field("Instruction", this.text, HELP.text),
      mode === "withdraw" && this.#field("What to do in the meantime (optional)", this.text, HELP.meanwhile),
      ...checks,
      mode === "withdraw" && this.spoken && h("div", {},
        field("Replaced by (optional)", this.replacedBy, "Its words are spoken with the withdrawal, even if they never asked for them."),
        hint("Not written yet? ", h("a", { href: href("patients", this.patient.id, "admit") }, "Write both together"), ", so that neither arrives alone.")),
      this.tell.element,
      writes && this.stages.element,
      ...stageChecks,
      mode !== "withdraw" && h("div", { class: "sides" },
        this.#field("Review by (optional)", this.staleAfter, HELP.staleAfter),
        writes && this.#field("End date (optional)", this.endsAt, HELP.endsAt)),
      mode === "edit" && this.#field("Title (optional)", this.title, HELP.title),
      writes && this.#field("Also called (optional)", this.also, HELP.also),
      mode === "new" && choice("Internal note: context for the assistant, never spoken or printed. This cannot be changed later.", this.internal),
    ];
  }

  /** What must be written before there is anything to preview, and where. @returns {[string, HTMLElement] | undefined} */
  get gap() {
    const empty = this.writes && [this.topic, this.text].find((box) => !box.value.trim());
    if (empty) return [this.mode === "new" ? "Write a topic and an instruction first." : "Write the instruction first.", empty];
    return this.stages.gap && ["Give each stage a start and its words, or remove it.", this.stages.gap];
  }

  /** What is left out, the relay carries forward. @returns {Wire.Draft | undefined} */
  draft() {
    if (this.gap) return undefined;
    const { mode, base } = this;
    /** @type {Wire.Draft} */
    const draft = {
      topic: this.topic.value.trim(),
      action: mode === "withdraw" ? "withdraw" : "set",
      ...(mode === "confirm" ? { confirm: true } : { text: this.text.value.trim() }),
      expect: base?.version ?? 0,
      expectStage: base?.stage ?? 0,
      acceptWording: this.acceptWording.checked,
      resolve: this.resolve.checked,
    };
    if (mode === "new" || !base) draft.audience = this.spoken ? "user" : "assistant";
    if (this.tells && this.tell.value) draft.tell = this.tell.value;
    if (this.replacedBy.value) draft.replacedBy = this.replacedBy.value;
    if (this.#touched("also")) draft.also = this.also.value.split(/[;,|]/).map((name) => name.trim() || "none");
    for (const name of /** @type {const} */ (["title", ...DATES])) if (this.#touched(name)) draft[name] = this[name].value.trim() || "none";
    const stages = this.stages.rows.map(({ typed }) => ({ from: typed.from.trim(), text: typed.text.trim(), staleAfter: typed.staleAfter.trim() || "none" }));
    if (!this.stages.equals(this.#stagesOf(base))) return stages.length > 0 ? { ...draft, stages } : { ...draft, dropStages: true };
    return stages.length > 0 ? { ...draft, keepStages: true } : draft;
  }

  /** Ticks are left out: they are given afresh each time. */
  save() {
    return {
      base: this.base, origin: this.origin, rescued: this.#rescued, topic: this.topic.value, internal: this.internal.checked, tell: this.tell.value,
      values: MERGED.map((name) => this[name].value), stages: this.stages.rows,
    };
  }

  /** @param {Saved} saved */
  restore(saved) {
    [this.base, this.origin, this.#rescued, this.stages.rows] = [saved.base, saved.origin, saved.rescued, saved.stages];
    [this.topic.value, this.internal.checked, this.tell.value] = [saved.topic, saved.internal, saved.tell];
    MERGED.forEach((name, i) => this.#put(name, saved.values[i]));
  }
}
