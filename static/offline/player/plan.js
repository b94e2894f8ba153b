// Which screen comes next, and whether to offer to stop: engine/decisions/plan.py and outlook.py.

import { cached, max, plogp, range, sum, toDecimals, top } from "./arrays.js";
import { analysed, combined, followedUp } from "./preposterior.js";
import { closed } from "./relations.js";

export class Plan {
  constructor(step, skipped) {
    const { base } = step;
    Object.assign(this, { step, base, skipped, findings: base.findings, all: range(base.findings.length) });
    this.rules = { ...base.rules.plan, ...base.rules.outlook, ...base.rules.questionnaire };
    this.done = new Set([...step.answers.keys(), ...skipped]);
    this.unopened = closed(base, step.answers, true);
    this.askable = this.all.filter((finding) => !this.done.has(finding) && !this.unopened.has(finding));
    this.begun = new Set([...step.answers.keys()].map((finding) => this.findings[finding].late));
  }

  /** The best question, context first. */
  get first() {
    const context = this.askable.filter((finding) => this.findings[finding].context);
    return top(context.length ? context : this.askable, (finding) => this.scores[finding], 1)[0];
  }

  get scores() {
    const scores = [...this.forEffort];
    for (const group of this.base.late.filter((name) => this.begun.has(name))) {
      const lead = max(scores);
      for (const finding of this.all) if (this.findings[finding].late === group && this.worthSeeing(finding)) scores[finding] += lead;
    }
    return scores;
  }

  get stop() {
    const { base, rules } = this;
    const best = max([0, ...this.askable.map((finding) => this.bits[finding])]);
    if (this.searching) return best < (base.several ? rules.NO_GAIN : base.leastGain);
    const sure = !base.several && !base.losses && toDecimals(max(this.step.posteriors)) >= rules.SURE;
    if (sure || best < base.leastGain) return true;
    if (!this.analysis || !base.leastRise) return false;
    const refused = new Set([...this.done].filter((finding) => this.unbegun(finding)).map((finding) => this.findings[finding].late));
    const unrefused = this.askable.filter((finding) => !refused.has(this.findings[finding].late));
    for (const { value, effort } of this.prospects(this.analysis, unrefused)) if (value >= this.price(this.asked) * effort) return false;
    return true;
  }

  /** About how many screens are to come, or null while the end is not in sight. */
  get remaining() {
    const { base, rules } = this;
    if (this.stop) return 0;
    if (!this.analysis || (base.several && this.searching)) return null;
    const left = this.screenCount(this.all.filter((finding) => !this.done.has(finding) && this.bits[finding] >= base.leastGain));
    const wrong = sum(base.variables, ({ columns }) => 1 - max(columns.map((column) => this.step.posteriors[column])));
    let count = 1;
    while (count < left && rules.FIRST_YIELD * wrong * rules.DECAY ** count >= this.price(this.asked + count)) count++;
    return count;
  }

  /** The rise in the chance of being right from the next few screens, or from those of one late group. */
  couldAdd(group) {
    const analysis = this.base.losses ? analysed(this.step, null) : this.analysis;
    const among = group ? this.reachable(group) : this.askable.filter((finding) => !this.unbegun(finding));
    return analysis && top([...this.prospects(analysis, among)].reverse(), ({ value }) => toDecimals(value), 1)[0];
  }

  /** The best question of a late group that is worth asking, or the opener that it waits for. */
  wayInto(group) {
    let [finding] = top(this.reachable(group).filter((each) => this.worthSeeing(each)), (each) => this.forEffort[each], 1);
    while (finding !== undefined && !this.askable.includes(finding)) {
      const { gate, term } = this.findings[finding];
      finding = [gate?.opener, ...(term?.broader ?? [])].find((above) => this.unopened.has(above)) ?? gate.opener;
    }
    return finding;
  }

  reachable(group) {
    const shut = closed(this.base, new Map([...this.skipped.map((finding) => [finding, []]), ...this.step.answers]));
    return this.all.filter((finding) => this.findings[finding].late === group && !this.done.has(finding) && !shut.has(finding));
  }

  unbegun(finding) {
    return Boolean(this.findings[finding].late) && !this.begun.has(this.findings[finding].late);
  }

  worthSeeing(finding) {
    return this.bits[finding] >= this.base.leastGain * this.rules.BEGUN_SHARE;
  }

  price(asked) {
    return this.base.leastRise * (1 + (asked / this.rules.PATIENCE) ** 2);
  }

  screenCount(findings) {
    return new Set(findings.map((finding) => this.findings[finding].checklist ?? finding)).size;
  }

  screenOf(finding, among) {
    const { checklist } = this.findings[finding];
    return checklist ? among.filter((other) => this.findings[other].checklist === checklist) : [finding];
  }

  effortOf(screen, efforts) {
    const lines = screen.map((finding) => efforts[finding]);
    return max(lines) * (1 - this.rules.FURTHER_LINE) + this.rules.FURTHER_LINE * sum(lines);
  }

  get asked() {
    return this.screenCount([...this.done].filter((finding) => !this.findings[finding].context && this.step.answers.has(finding) === this.step.evidence.has(finding)));
  }

  get searching() {
    return this.asked < this.rules.LONGEST_SEARCH && !this.step.anythingAbnormal;
  }

  get analysis() {
    return analysed(this.step, this.base.losses);
  }

  get checklists() {
    return this.base.checklists.map((name) => this.askable.filter((finding) => this.findings[finding].checklist === name));
  }

  /** For each unanswered opener and set of opening values: their chance, and the follow-ups behind them. */
  get openings() {
    const chance = ({ opener, values }) => sum(this.step.predicted(opener).filter((_, value) => values.includes(value)));
    return this.base.openings.filter(({ opener }) => !this.done.has(opener)).map((opening) => ({ ...opening, chance: chance(opening) }));
  }

  /** What each finding's screen promises: its gains, and those of its follow-ups, up to the entropy. */
  get bits() {
    const bits = this.step.gains.map((gain, finding) => (this.done.has(finding) ? 0 : gain));
    const entropy = -plogp(this.step.posteriors);
    for (const { opener, chance, followUps } of this.openings) {
      const behind = sum(followUps, (finding) => bits[finding] * this.findings[finding].rate);
      bits[opener] += chance * Math.min(behind, Math.max(entropy - bits[opener], 0));
    }
    for (const screen of this.checklists) {
      const total = Math.min(sum(screen, (finding) => bits[finding]), entropy);
      for (const finding of screen) bits[finding] = total;
    }
    return bits;
  }

  get efforts() {
    return this.findings.map(({ effort }, finding) => effort + (this.rules.LATE_COST - 1) * this.unbegun(finding));
  }

  /** Each screen's worth, which is its rise and a credit for its bits, over its effort. */
  get forEffort() {
    const { analysis, rules } = this;
    const worth = this.step.gains.map((gain, finding) => (this.done.has(finding) ? 0 : rules.BIT_WORTH * gain));
    const efforts = [...this.efforts];
    const score = (finding) => toDecimals(worth[finding] / efforts[finding]);
    for (const finding of analysis ? top(this.all, score, rules.SHORTLIST) : []) {
      if (worth[finding] > 0) worth[finding] += analysis.value(analysis.of(finding, this.findings[finding].context ? 0 : 1));
    }
    const alone = [...worth];
    for (const { opener, chance, followUps } of this.openings) {
      const [best] = top(followUps, score, 1);
      if (score(best) <= score(opener)) continue;
      worth[opener] += chance * worth[best];
      efforts[opener] += chance * efforts[best];
    }
    const scores = this.all.map(score);
    const total = (screen, values = worth) => sum(screen, (finding) => values[finding]);
    top(this.checklists.filter((screen) => screen.length > 1), (screen) => toDecimals(total(screen))).forEach((screen, rank) => {
      const whole = analysis && rank < rules.CHECKLISTS_WEIGHED && this.lines(analysis, screen);
      const together = whole ? analysis.value(whole) + rules.BIT_WORTH * analysis.gain(whole) - total(screen, alone) : 0;
      for (const finding of screen) scores[finding] = toDecimals((total(screen) + together) / this.effortOf(screen, efforts));
    });
    return scores;
  }

  /** The outcomes of a checklist's most telling lines. */
  lines(analysis, screen) {
    const telling = top(screen, (finding) => toDecimals(this.step.gains[finding]), Math.floor(Math.log2(this.rules.MAX_OUTCOMES)));
    return combined(telling.map((finding) => analysis.of(finding)));
  }

  /** The outcomes and effort of a question, with the follow-up that it is asked for, if it is. */
  withFollowUp(analysis, finding) {
    const { forEffort, efforts } = this;
    for (const { values, chance, followUps } of this.openings.filter(({ opener }) => opener === finding)) {
      const [best] = top(followUps, (each) => forEffort[each], 1);
      if (forEffort[best] > forEffort[finding]) return [followedUp(analysis.of(finding), values, analysis.of(best)), efforts[finding] + chance * efforts[best]];
    }
    return [analysis.of(finding), efforts[finding]];
  }

  /** What the best screen would bring, then the best two together, and so on. */
  *prospects(analysis, among) {
    const shown = new Set();
    let [soFar, screens, effort] = [null, 0, 0];
    for (const finding of top(among, (each) => this.forEffort[each], this.rules.SHORTLIST)) {
      if (shown.has(finding)) continue;
      const screen = this.screenOf(finding, among);
      screen.forEach((line) => shown.add(line));
      const [outcomes, own] = screen.length > 1 ? [this.lines(analysis, screen), this.effortOf(screen, this.efforts)] : this.withFollowUp(analysis, finding);
      if (soFar && soFar.likelihoods.length * outcomes.likelihoods.length > this.rules.MAX_OUTCOMES) return;
      soFar = soFar ? combined([soFar, outcomes]) : outcomes;
      yield { screens: ++screens, effort: (effort += own), value: analysis.value(soFar) };
    }
  }
}
cached(Plan);
