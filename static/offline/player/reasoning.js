// What an interview comes to, and why: diagnose/core/verdict.py, cautions.py and reasoning.py.

import { WeightOfEvidence } from "./analysis.js";
import { TINY, argmax, cached, max, min, range, sum, toDecimals, toDigits, top, wholePercent } from "./arrays.js";
import { counted } from "./relations.js";
import { Step } from "./step.js";

export class Reasoning {
  constructor(assessment) {
    const { base, step, differential, answers, diagnoser } = assessment;
    Object.assign(this, { assessment, base, step, differential, answers, diagnoser, rules: { ...base.rules.verdict, ...base.rules.cautions } });
  }

  standsOut({ probability }) {
    return wholePercent(probability) / 100 >= (this.base.several ? this.rules.CAUSE_PRESENT : this.rules.LIKELY);
  }

  /** Why no diagnosis may be named yet, if so. */
  get withoutSigns() {
    if (this.step.anythingAbnormal) return null;
    if ([...this.answers.keys()].every((finding) => this.base.findings[finding].circumstance)) return this.answers.size ? "no_findings" : "no_answers";
    return this.differential[0].diagnosis.normal && this.standsOut(this.differential[0]) ? null : "nothing_abnormal";
  }

  /** The top three, and any further cause that is probably present too. A likely emergency comes first. */
  get shortlist() {
    const listed = this.differential.slice(0, 3 * this.rules.SHOWN).filter((ranked, place) => place < this.rules.SHOWN || this.standsOut(ranked));
    return top(listed, (ranked) => ranked.diagnosis.urgent && this.standsOut(ranked));
  }

  get verdict() {
    const { assessment, shortlist } = this;
    const verdict = (code, named = [], ask_more = false) => ({ code, diagnoses: named.map((ranked) => ranked.diagnosis), ask_more, trusted: this.base.trusted.includes(code) });
    const likely = shortlist.filter((ranked) => this.standsOut(ranked));
    if (this.step.conflicting) return verdict("conflict");
    if (this.withoutSigns) return verdict(this.withoutSigns, [], assessment.plan.first !== undefined);
    if (this.assessment.poor_fit) return verdict("poor_fit");
    if (likely.length) return verdict("most_likely", likely);
    return this.base.several ? verdict("no_cause", [], !assessment.stop) : verdict("unsure", shortlist.slice(0, 2), !assessment.stop);
  }

  /** The broader diagnoses that are possible, likeliest first: knowledge/core/rolling_up.py. */
  get rolledUp() {
    const { base, step } = this;
    const total = (columns, posteriors = step.posteriors) => sum(columns, (column) => posteriors[column]);
    const ofAny = (columns) => {
      const holds = (state) => columns.some((column) => base.variables[base.variableOf[column]].columnOf[state] === column);
      const chance = (sum(step.weights, (weight, state) => weight * holds(state)) * total(columns)) / Math.max(total(columns, step.totals), TINY);
      return Math.min(Math.max(chance, ...columns.map((column) => step.posteriors[column])), total(columns), 1);
    };
    const summed = base.broader.map((broader) => ({ ...broader, probability: Math.min(total(broader.columns), 1) }));
    const inferred = top(summed, ({ probability }) => toDigits(probability), base.rules.rolling_up.MOST_INFERRED);
    const found = base.several ? summed.filter((each) => inferred.includes(each)).map((each) => ({ ...each, probability: ofAny(each.columns) })) : summed;
    return top(found.filter(({ probability }) => probability), ({ probability }) => toDigits(probability));
  }

  /** The most specific of those that stand out, unless they or something under them do by themselves. */
  get broader() {
    const likely = this.rolledUp.filter((each) => this.standsOut(each));
    const alone = this.shortlist.filter((ranked) => this.standsOut(ranked)).map(({ diagnosis }) => diagnosis);
    const said = [...alone.map(({ key }) => key), ...[...alone, ...likely].flatMap(({ above }) => above)];
    return top(likely.filter(({ key }) => !said.includes(key)), ({ columns }) => -columns.length, this.base.several ? this.rules.SHOWN : 1);
  }

  kindsOf({ columns }) {
    return this.differential.filter(({ diagnosis, probability }) => probability && columns.includes(diagnosis.column)).slice(0, this.rules.SHOWN);
  }

  get asGiven() {
    return new WeightOfEvidence(this.step, this.diagnoser);
  }

  /** In a conflict the differential allows for a slip, so its explanation must too. */
  get evidence() {
    return this.step.conflicting && this.base.forgiving ? new WeightOfEvidence(this.step, this.base.forgiving) : this.asGiven;
  }

  get suspect() {
    return this.step.conflicting || this.assessment.poor_fit ? this.asGiven.suspect(this.step.conflict) : undefined;
  }

  decidingAnswers(diagnosis) {
    const { DECISIVE_BITS, REASONS_FOR, REASONS_AGAINST } = this.rules;
    const weights = this.evidence.weights(diagnosis);
    return [...weights.filter(([, bits]) => bits >= DECISIVE_BITS).slice(0, REASONS_FOR), ...weights.filter(([, bits]) => bits <= -DECISIVE_BITS).slice(0, REASONS_AGAINST)];
  }

  likelyStage({ diagnosis, probability }) {
    if (!(diagnosis.staged && this.answers.size && probability)) return null;
    const { stage } = this.base;
    const chances = this.step.marginal(this.base.core[stage.place], diagnosis.column);
    const likeliest = argmax(chances.map(toDigits));
    return max(chances) - min(chances) >= this.rules.EVEN ? [stage.states[likeliest], chances[likeliest]] : null;
  }

  /** The urgent diagnoses that the findings speak for, each with whether its alarm is loud. */
  get alarms() {
    const { LEAST_ALARM, EVIDENCE, LOUD_ALARM, SHOWN } = this.rules;
    const raised = ({ diagnosis, probability }) => probability * (1 - this.step.priors[diagnosis.column]) >= EVIDENCE * this.step.priors[diagnosis.column] * (1 - probability);
    const urgent = this.differential.filter(({ diagnosis, probability }) => diagnosis.urgent && probability >= LEAST_ALARM && this.step.anythingAbnormal);
    const found = urgent.filter((ranked) => this.standsOut(ranked) || raised(ranked)).map((ranked) => [ranked, ranked.probability >= LOUD_ALARM]);
    return found.filter(([, loud], place) => loud || place < SHOWN);
  }

  get unasked() {
    return new Step(this.base, this.base.diagnosers[""], new Map());
  }

  /** The signs that a diagnosis nearly always shows and that the answers deny, the surest first. */
  deniedHallmarks({ column }) {
    const found = [...this.answers].flatMap(([finding, given]) => {
      const { states, circumstance } = this.base.findings[finding];
      const usual = this.unasked.joints(finding).map((row) => row[column] / (this.unasked.totals[column] || 1));
      const general = this.unasked.predicted(finding);
      const unseen = range(states.length).filter((value) => !states[value].normal && !given.includes(value));
      const values = given.every((value) => states[value].normal) ? unseen : top(unseen, (value) => toDigits(usual[value]), 1);
      const [share, overall] = [usual, general].map((chances) => sum(values, (value) => chances[value]));
      return !circumstance && toDecimals(share - Math.max(this.rules.HALLMARK, overall + this.rules.DISTINCTIVE)) >= 0 ? [{ finding, values, share }] : [];
    });
    return top(found, ({ share }) => toDecimals(share));
  }

  /** The answers held against a diagnosis's description: diagnose/core/comparing.py. */
  compare({ place }) {
    const found = { matches: [], differs: [], unknown: [] };
    for (const [finding, given] of counted(this.base, this.answers)) {
      const { context, described } = this.base.findings[finding];
      const { values, complete, text } = described.distinct[described.of[place]];
      if (!context) found[given.some((value) => values.includes(value)) ? "matches" : complete ? "differs" : "unknown"].push({ finding, described: text });
    }
    return found;
  }

  /** The likeliest combinations of causes, each with its probability. */
  together(limit) {
    const { diagnoses, variables, variableOf, several } = this.base;
    const found = new Map();
    for (const [state, weight] of several ? this.step.weights.entries() : []) {
      const causes = diagnoses.filter(({ column }) => variables[variableOf[column]].columnOf[state] === column);
      const key = causes.map(({ column }) => column).join();
      if (weight) found.set(key, [causes, weight + (found.get(key)?.[1] ?? 0)]);
    }
    return top([...found.values()], ([, probability]) => toDigits(probability), limit);
  }
}
cached(Reasoning);
