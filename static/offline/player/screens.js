// What the templates know as `screen`, under the names that they use: diagnose/interview/.

import { cached, wholePercent } from "./arrays.js";
import { search, signIn } from "./entering.js";
import { Reasoning } from "./reasoning.js";
import { Html, capfirst } from "./templates.js";
import { numberText, say, stated } from "./wording.js";

export const ROOT = "#/";
export const addressOf = (finding) => (finding === undefined ? "" : `${ROOT}q/${finding + 1}/`);
const towardsGroup = (address, towards) => (towards ? `${address}?${new URLSearchParams({ towards })}` : address);

class SessionPage {
  constructor(session, assessment) {
    const { base, trail } = assessment;
    const updated_at = session.log.at(-1)?.at ?? session.started;
    Object.assign(this, { assessment, base, trail, about: base.about, offline: true, code: session.code });
    Object.assign(this, { session: { group: session.group, version: base.version, updated_at }, reasoning: new Reasoning(assessment) });
    this.rules = { ...base.rules.page, ...base.rules.screen, ...base.rules.result, ...base.rules.comparing };
  }

  line(finding) {
    const { values, number, paused, declined } = this.trail.entries.get(finding);
    const answer = declined ? this.base.phrases.leftOut : stated(this.base, finding, values, number);
    return { name: this.base.findings[finding].name, answer: paused ? say(this.base, "paused", answer) : answer, address: addressOf(finding) };
  }

  /** What was left out together is one line. */
  get answers() {
    const leftOut = new Set([...this.trail.declined].reverse().map((finding) => this.base.findings[finding].group));
    const group = (name) => ({ name: this.base.groupTitles[name], answer: this.base.phrases.leftOut, address: this.wayInto(name) });
    return [...this.trail.where((entry) => !entry.declined).map((finding) => this.line(finding)), ...[...leftOut].map(group)];
  }

  wayInto(name) {
    const offer = this.assessment.lateOffers.find(({ group }) => group.name === name);
    return offer ? towardsGroup(addressOf(offer.first), name) : ROOT;
  }

  outlookOf(prospect) {
    if (!prospect || !this.assessment.step.anythingAbnormal) return null;
    const { value, screens } = prospect;
    const size = value < this.rules.HARDLY_EVER ? "hardly" : !this.base.several ? "points" : value >= this.rules.OFTEN ? "much" : "little";
    return { size, points: Math.min(wholePercent(value), 99), screens };
  }

  get outlook() {
    const { plan } = this.assessment;
    const outlook = this.outlookOf(plan.couldAdd());
    return outlook && plan.remaining && plan.remaining < outlook.screens ? { ...outlook, screens: 0 } : outlook;
  }

  get late_offers() {
    const offers = this.trail.entries.size ? this.assessment.lateOffers : [];
    const helpful = offers.filter(({ prospect }) => !prospect || prospect.value >= this.rules.WORTH_OFFERING);
    return helpful.map(({ group, prospect }) => ({ group, outlook: this.outlookOf(prospect), address: this.wayInto(group.name) }));
  }

  get alarms() {
    return this.reasoning.alarms;
  }

  get conflict() {
    return this.assessment.conflict.map((finding) => this.line(finding));
  }

  get doubtful() {
    const suspect = this.conflict.length || this.assessment.step.anythingAbnormal ? this.reasoning.suspect : undefined;
    return suspect === undefined ? null : this.line(suspect);
  }

  get another() {
    return addressOf(this.assessment.plan.first);
  }
}
cached(SessionPage);

/** With no `place` of a finding, it is the offer to stop. `form` is what she sent, if that has `problems`. */
export class Screen extends SessionPage {
  template = "question";

  constructor(session, assessment, place, { towards = "", problems = [], form } = {}) {
    super(session, assessment);
    const { path } = assessment;
    const entry = this.trail.entries.get(place);
    Object.assign(this, { place, towards, problems, form, finding: this.base.findings[place], entry: entry?.declined ? null : entry });
    this.number = assessment.placeOf(place) + 1;
    this.address = addressOf(place) || ROOT;
    this.back = addressOf(path[this.number - 2]) || (this.about.opening ? `${ROOT}opening/` : "");
    this.forward = this.entry ? addressOf(path[this.number]) || ROOT : "";
    this.leaders = assessment.differential.slice(0, this.rules.LEADERS);
    this.lines = this.finding ? assessment.screenOf(place) : [];
  }

  get url() {
    return towardsGroup(this.address, this.towards);
  }

  get percent_done() {
    const [done, left] = [this.assessment.path.length, this.assessment.plan.remaining];
    return left === 0 ? 100 : Math.floor((100 * done) / (done + (left ?? this.rules.UNSEEN_SCREENS)));
  }

  get without_signs() {
    return this.reasoning.withoutSigns;
  }

  get is_over() {
    return !this.finding && !this.is_opening;
  }

  get emergencies() {
    const due = this.leaders.filter((ranked) => ranked.diagnosis.urgent && (this.is_over || this.reasoning.standsOut(ranked)));
    return due.filter((ranked) => this.alarms.some(([alarming, loud]) => alarming === ranked && loud));
  }

  get result_is_near() {
    return this.reasoning.standsOut(this.leaders[0]);
  }

  get instruction() {
    const group = this.base.groups.find(({ late, name }) => late && name === this.finding?.group);
    return group && [...this.trail.answers.keys()].every((finding) => this.base.findings[finding].group !== group.name) ? group : null;
  }

  /** The question as the server drew it, with her answer filled in, and without the lines that do not apply. */
  get choices() {
    const { base, entry, finding, form, lines } = this;
    const holder = document.createElement("template");
    holder.innerHTML = lines.length > 1 ? base.checklistScreens[finding.checklist] : finding.screen;
    const fields = (name) => holder.content.querySelectorAll(`[name=${name}]`);
    const keys = (findings) => findings.map((line) => base.findings[line].key);
    const present = lines.filter((line) => this.assessment.step.answers.get(line)?.every((value) => !base.findings[line].states[value].normal));
    const typed = entry && entry.number !== null ? numberText(base, entry.number, 12) : "";
    const given = lines.length > 1 ? keys(present) : typed ? [] : (entry?.values ?? []).map((value) => finding.states[value].key);
    const ticked = form ? [...form.getAll("value"), ...form.getAll("present")] : given;
    for (const line of fields("line")) if (!keys(lines).includes(line.value)) line.closest(".choice").remove();
    for (const box of [...fields("value"), ...fields("present")]) if (ticked.includes(box.value)) box.setAttribute(box.matches("button") ? "aria-current" : "checked", "true");
    for (const box of fields("number")) box.setAttribute("value", form?.get("number") ?? typed);
    return new Html(holder.innerHTML);
  }
}
cached(Screen);

export class OpeningScreen extends Screen {
  is_opening = true;

  constructor(session, assessment, { form, problems } = {}) {
    super(session, assessment, undefined, { problems });
    const { base, trail } = this;
    Object.assign(this, { address: `${ROOT}opening/`, back: "", forward: addressOf(assessment.path[0]), search: form?.get("search")?.trim() ?? "" });
    const sent = (finding, { values, number }) => `${finding + 1}:${values}${number === null ? "" : `:${number.toFixed(6)}`}`;
    const ticked = form?.getAll("sign") ?? [...trail.volunteered].map((finding) => sent(finding, trail.entries.get(finding)));
    const searched = search(base, this.search);
    const signs = [...new Set([...base.cards, ...searched, ...ticked])];
    this.cards = base.cards.map((sign) => this.card(sign, ticked));
    this.found = [...new Set([...searched, ...ticked.filter((sign) => !base.cards.includes(sign))])].map((sign) => this.card(sign, ticked));
    this.nothing_found = this.search && !searched.length;
    this.offers_alternatives = new Set(signs.map((sign) => signIn(sign).finding)).size < signs.length;
  }

  card(value, ticked) {
    const { finding, values, number } = signIn(value);
    const { name, states, pictures, numeric, present } = this.base.findings[finding];
    const plain = values[0] === present && !numeric;
    const [caption, detail] = plain ? [name, ""] : [stated(this.base, finding, values, number), name];
    const own = states[values[0]].pictures;
    return { value, caption: capfirst(caption), detail: capfirst(detail), pictures: own.length || !plain ? own : pictures, ticked: ticked.includes(value) };
  }
}

export class ResultPage extends SessionPage {
  template = "result";
  url = `${ROOT}result/`;

  constructor(session, assessment) {
    super(session, assessment);
    const { reasoning, base } = this;
    this.verdict = reasoning.verdict;
    this.stage_name = base.stage?.name;
    this.broader = this.verdict.trusted ? reasoning.broader.map((each) => ({ ...each, kinds: reasoning.kindsOf(each) })) : [];
    this.named = this.verdict.diagnoses;
    this.names = this.named.map(({ name }) => name).join(" + ");
    this.overriding = this.alarms.filter(([{ diagnosis }, loud]) => loud && !this.named.includes(diagnosis)).map(([ranked]) => ranked);
    this.must_wait = this.overriding.length && !this.named.some(({ urgent }) => urgent);
    this.listed = [...new Set([...this.overriding, ...reasoning.shortlist])];
    this.leading_count = Math.max(this.overriding.length + this.named.length, 1);
    this.signless = !this.conflict.length && reasoning.withoutSigns;
    this.top = this.listed.map((ranked) => this.card(ranked));
    const combinations = this.trail.answers.size ? reasoning.together(this.rules.EXPLANATIONS) : [];
    this.combinations = combinations.map(([causes, probability]) => ({ name: causes.map(({ name }) => name).join(" + ") || base.phrases.noCause, probability }));
  }

  get further() {
    const leaders = this.base.several ? [] : this.assessment.differential.slice(0, this.rules.CANDIDATES);
    const rows = leaders.filter((ranked) => !this.listed.includes(ranked)).map((ranked) => ({ ...ranked, compared: this.compared(ranked) }));
    return this.about.identification || rows.some(({ compared }) => compared.differs.length) ? rows : [];
  }

  compared({ diagnosis }) {
    const { matches, differs, unknown } = this.reasoning.compare(diagnosis);
    const lines = differs.map((difference) => ({ ...difference, ...this.line(difference.finding) }));
    return { matches: matches.length, unknown: this.base.several ? 0 : unknown.length, total: matches.length + differs.length + unknown.length, differs: lines };
  }

  card(ranked) {
    const { reasoning, rules } = this;
    const compared = this.compared(ranked);
    const among = (lines, finding) => lines.some((line) => line.finding === finding);
    const differs = this.signless ? [] : compared.differs;
    const hallmarks = this.about.identification ? [] : reasoning.deniedHallmarks(ranked.diagnosis);
    const denied = hallmarks.filter(({ finding }) => !among(differs, finding)).slice(0, rules.DENIED_SHOWN);
    const gaps = this.about.identification ? reasoning.compare(ranked.diagnosis).unknown : [];
    const reasons = reasoning.decidingAnswers(ranked.diagnosis).filter(([finding]) => !among([...differs, ...denied, ...gaps], finding));
    const headed = this.verdict.code === "most_likely" && this.named.includes(ranked.diagnosis);
    return {
      ...ranked,
      leading: headed && (ranked.diagnosis.urgent || !this.overriding.length),
      alarming: this.alarms.some(([alarming]) => alarming === ranked),
      denied: denied.map(({ finding, values }) => [this.line(finding), stated(this.base, finding, values)]),
      compared: compared.differs.length || !denied.length ? compared : null,
      stage: reasoning.likelyStage(ranked),
      reasons: reasons.map(([finding, bits]) => [this.line(finding), bits > 0, Math.abs(bits) >= rules.STRONG_BITS]),
    };
  }
}
cached(ResultPage);
