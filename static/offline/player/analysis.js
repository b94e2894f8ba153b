// Whether anything fits, and what each answer weighs: engine/analysis/goodness_of_fit.py and weight_of_evidence.py.

import { TINY, cached, dot, normalised, range, sum, toDecimals, toDigits, top } from "./arrays.js";
import { closed, counted, implied } from "./relations.js";
import { Step } from "./step.js";

/** A z-score of a step's answers: about 0 for a typical case, and higher for a worse fit. */
export function fitScore(step) {
  const { base, answers, posteriors } = step;
  const rules = base.rules.goodness_of_fit;
  const findings = [...step.evidence.keys()].filter((finding) => !base.findings[finding].context);
  if (!findings.length) return 0;
  const offered = findings.filter((finding) => step.volunteered.has(finding));
  const incidental = Math.min(rules.MOST_INCIDENTAL, (rules.STRIKING * (base.findings.length - answers.size)) / (offered.length || 1));
  const leaders = base.several ? [undefined] : top(range(base.columnCount), (column) => toDigits(posteriors[column]), rules.LEADERS);
  const scores = leaders.map((leader) => {
    // A finding is judged given its parents, which are taken to be independent.
    const beliefs = base.core.map((variable) => (base.several && variable.columns ? variable.columns.map((column) => posteriors[column]) : step.marginal(variable, leader)));
    const weights = step.weights.map((_, state) => base.core.reduce((product, { stateOf }, i) => product * beliefs[i][stateOf[state]], 1));
    let [excess, variance, thirdMoment] = [0, 0, 0];
    for (const finding of findings) {
      const share = offered.includes(finding) ? incidental : 0;
      const expected = step.diagnoser.givenParents[finding].map((row) => dot(row, weights) + TINY);
      const surprise = expected.map((p) => Math.min(-Math.log(p), share ? rules.INCIDENTAL_SURPRISE : rules.MOST_SURPRISE));
      const [first, second, third] = [1, 2, 3].map((power) => (1 - share) * sum(expected, (p, value) => p * surprise[value] ** power) + share * rules.INCIDENTAL_SURPRISE ** power);
      excess += dot(normalised(expected.map((p, value) => p * answers.get(finding).includes(value))), surprise) - first;
      variance += second - first ** 2;
      thirdMoment += third - 3 * first * second + 2 * first ** 3;
    }
    variance = Math.max(variance, 0) + rules.LEAST_VARIANCE;
    const skew = Math.min(Math.max(thirdMoment / variance ** 1.5, rules.SKEW_RANGE[0]), rules.SKEW_RANGE[1]);
    return (6 / skew) * (Math.cbrt(1 + (skew * excess) / Math.sqrt(variance) / 2) - 1) + skew / 6;
  });
  return dot(normalised(leaders.map((leader) => posteriors[leader] ?? 1)), scores) / Math.sqrt(Math.max(step.temperature(), 1));
}

export class WeightOfEvidence {
  constructor({ base, given, volunteered }, diagnoser) {
    const evidence = counted(base, implied(base, given)[0]);
    Object.assign(this, { base, volunteered, diagnoser, rules: base.rules.weight_of_evidence });
    this.given = new Map([...given].filter(([finding]) => evidence.has(finding)));
  }

  without(findings, volunteered) {
    return new Step(this.base, this.diagnoser, new Map([...this.given].filter(([finding]) => !findings.includes(finding))), volunteered);
  }

  /** For each answer, the steps with and without it. A follow-up implies its opener, so it is in neither. */
  get pairs() {
    const whole = this.without([], this.volunteered);
    return [...this.given.keys()].slice(-this.rules.MOST_WEIGHED).map((finding) => {
      const below = [...closed(this.base, new Map([[finding, []]]))].filter((other) => this.given.has(other));
      return [finding, below.length ? this.without(below, this.volunteered) : whole, this.without([finding, ...below], this.volunteered)];
    });
  }

  /** Each answer with its bits for or against a diagnosis, heaviest first. */
  weights({ column }) {
    const rivals = this.base.variables[this.base.variableOf[column]].columns.filter((other) => other !== column);
    const odds = ({ posteriors }) => Math.log2(posteriors[column]) - Math.log2(sum(rivals, (rival) => posteriors[rival]));
    const weights = this.pairs.map(([finding, withIt, withoutIt]) => [finding, toDecimals(odds(withIt) - odds(withoutIt))]);
    return top(weights.filter(([, bits]) => !Number.isNaN(bits)), ([, bits]) => Math.abs(bits));
  }

  /** The answer most likely to be a slip. In a conflict, it is one of those. */
  suspect(conflict) {
    const chances = conflict.length ? this.blameFor(conflict) : this.chancesOfSlip();
    return top(chances, ([, chance]) => toDecimals(chance), 1)[0]?.[0];
  }

  chancesOfSlip() {
    return this.pairs.flatMap(([finding, withIt, withoutIt]) => {
      const foreseen = Math.max(Math.exp(withIt.logEvidence - withoutIt.logEvidence), TINY);
      const [ifFalse, ifTrue] = this.reported(finding);
      return this.base.findings[finding].context || ifTrue <= ifFalse ? [] : [[finding, (ifFalse * (ifTrue - foreseen)) / (ifTrue - ifFalse) / foreseen]];
    });
  }

  blameFor(conflict) {
    return [...this.given.keys()].reverse().filter((finding) => conflict.includes(finding)).map((finding) => {
      const rest = this.without([finding]);
      return [finding, rest.conflicting ? -Infinity : rest.logEvidence + Math.log(this.reported(finding)[0])];
    });
  }

  /** The chance of giving this answer if it is false, and if it is true. */
  reported(finding) {
    const given = this.given.get(finding);
    const chances = this.diagnoser.reporting[finding].map((row) => sum(given, (value) => row[value]));
    const others = Math.max(chances.length - given.length, 1);
    const ifFalse = sum(chances, (chance, value) => (given.includes(value) ? 0 : chance));
    return [(ifFalse || this.rules.UNMODELLED_SLIP) / others, sum(given, (value) => chances[value]) / given.length];
  }
}
cached(WeightOfEvidence);
