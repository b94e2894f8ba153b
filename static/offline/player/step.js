// Inference over listed joint states: engine/inference/diagnoser.py and results.py.

import { TINY, cached, dot, normalised, plogp, range, softmax, sum, times } from "./arrays.js";
import { deniedBelow, refined, remainder, replaceable } from "./refinements.js";
import { closed, counted, implied } from "./relations.js";

/** The weights of the joint states, and the logarithm of the answers' probability. */
function infer(model, answers) {
  const logs = model.logPrior.slice();
  for (const [finding, values] of answers) {
    const either = values.map((value) => model.reported[finding][value]).reduce((one, other) => one.map((p, state) => p + other[state]));
    for (let state = 0; state < logs.length; state++) logs[state] += Math.log(either[state]);
  }
  return softmax(logs);
}

function impossible(base, model, given, findings) {
  const [answers, contradicted] = implied(base, new Map(findings.map((finding) => [finding, given.get(finding)])));
  return contradicted || infer(model, counted(base, answers))[1] === -Infinity;
}

function* combinations(items, size) {
  if (!size) return yield [];
  for (const [i, first] of items.entries()) for (const rest of combinations(items.slice(i + 1), size - 1)) yield [first, ...rest];
}

export class Step {
  /** `diagnoser` holds the tables for one group of users. `volunteered` is a Set of the findings that came unasked. */
  constructor(base, diagnoser, given, volunteered = new Set()) {
    Object.assign(this, { base, diagnoser, given, volunteered });
    const [answers, contradicted] = implied(base, given);
    const heard = volunteered.size && diagnoser.opened;
    this.answers = answers;
    this.evidence = counted(base, answers);
    this.model = heard || diagnoser.plain;
    [this.weights, this.logEvidence] = infer(this.model, this.evidence);
    this.conflicting = contradicted || this.logEvidence === -Infinity;
    if (this.conflicting) [this.weights, this.logEvidence] = infer((this.model = diagnoser.lenient), this.evidence);
    this.posteriors = this.summed(this.weights);
    this.deniedBelow = this.conflicting ? new Map() : deniedBelow(this);
    if (this.deniedBelow.size) this.weighRemainders();
    if (heard) this.hearOpening();
    if (base.tempered) this.temper();
  }

  weighRemainders() {
    const { reported } = this.model;
    const byState = this.model.stratified || this.base.several;
    const alone = (each) => (byState ? reported[each] : reported[each].map((row) => this.summed(this.weights, row).map((p, column) => p / (this.posteriors[column] || 1))));
    const factors = [...this.deniedBelow].map(([broader, kinds]) => {
      const before = alone(broader)[this.evidence.get(broader)[0]];
      return remainder(this, broader, kinds, alone).map((p, i) => p / Math.max(before[i], TINY));
    });
    const factor = factors.reduce((one, other) => one.map((p, i) => p * other[i]));
    const weights = byState ? this.summed(this.weights, factor) : this.posteriors.map((p, column) => p * factor[column]);
    const total = sum(this.base.variables[0].columns, (column) => weights[column]);
    this.logEvidence += Math.log(total);
    if (this.base.several) this.weights = normalised(times(this.weights, factor));
    this.reweight(weights.map((weight) => weight / total));
  }

  hearOpening() {
    const said = [...this.volunteered].filter((finding) => this.evidence.has(finding));
    const odds = (finding, column) => sum(this.answers.get(finding), (value) => this.diagnoser.odds[finding][value][column]) / this.answers.get(finding).length;
    this.reweight(softmax(this.posteriors.map((p, column) => Math.log(p) + sum(said, (finding) => Math.log(odds(finding, column)))))[0]);
  }

  temper() {
    const logs = this.posteriors.map((p, column) => {
      const logPrior = Math.log(this.priors[column] || 1);
      return logPrior + (Math.log(p) - logPrior) / this.temperature();
    });
    this.reweight(this.base.variables.flatMap(({ columns }) => softmax(columns.map((column) => logs[column]))[0]));
  }

  /** With one diagnosis variable, all else follows from the new posteriors. */
  reweight(posteriors) {
    const { columnOf } = this.base.variables[0];
    const scale = this.posteriors.map((before, column) => posteriors[column] / (before || 1));
    if (!this.base.several) this.weights = this.weights.map((weight, state) => weight * scale[columnOf[state]]);
    this.posteriors = posteriors;
  }

  /** After so many `added` answers. Context does not count. */
  temperature(added = 0) {
    return this.base.temperature * (1 + this.base.overlap * Math.max(this.evidence.size - this.context.size + added - 1, 0));
  }

  get context() {
    return new Map([...this.answers].filter(([finding]) => this.base.findings[finding].context));
  }

  /** Given the context. */
  get priors() {
    const [weights, logEvidence] = infer(this.diagnoser.plain, this.context);
    return this.summed(logEvidence === -Infinity ? infer(this.diagnoser.lenient, this.context)[0] : weights);
  }

  /** Weights, each times its entry of `row` if there is one, summed down to the diagnosis axis. */
  summed(weights, row) {
    const totals = new Array(this.base.columnCount).fill(0);
    let rest = row ? times(weights, row) : weights;
    // The last variable varies fastest. It is summed out, and then the one before.
    for (const { size, columns } of [...this.base.core].reverse()) {
      const folded = new Float64Array(rest.length / size);
      for (let block = 0, state = 0; block < folded.length; block++) {
        for (let i = 0; i < size; i++, state++) {
          folded[block] += rest[state];
          if (columns) totals[columns[i]] += rest[state];
        }
      }
      rest = folded;
    }
    return totals;
  }

  /** P(state of one of the core's variables | answers), given also a place on the diagnosis axis if there is one. */
  marginal({ size, stateOf }, column) {
    const totals = new Array(size).fill(0);
    const { columnOf } = this.base.variables[this.base.variableOf[column] ?? 0];
    this.weights.forEach((weight, state) => (column === undefined || columnOf[state] === column) && (totals[stateOf[state]] += weight));
    return normalised(totals);
  }

  get replaceable() {
    return replaceable(this);
  }

  predicted(finding) {
    if (this.replaceable.has(finding)) return this.joints(finding).map((row) => sum(this.base.variables[0].columns, (column) => row[column]));
    return this.model.reported[finding].map((row) => dot(row, this.weights));
  }

  /** P(reported value, diagnosis | answers): (values, diagnosis axis). */
  joints(finding) {
    if (!this.replaceable.has(finding)) return this.jointsAlone(finding);
    return this.likelihoods(finding).map((row) => this.posteriors.map((p, column) => p * dot(this.shares[column], row, column * this.strata)));
  }

  jointsAlone(finding) {
    return (this.known[finding] ??= this.model.reported[finding].map((row) => this.summed(this.weights, row)));
  }

  /** P(reported value | diagnosis, stratum, answers): (values, diagnosis axis x strata). A stratum is such as a stage. */
  likelihoods(finding) {
    const alone = (each) => (this.model.stratified || this.base.flat ? this.model.reported[each] : this.jointsAlone(each).map((row) => row.map((p, column) => p / (this.totals[column] || 1))));
    const givenNoes = (each) => alone(each).map((row, value) => (this.deniedBelow.has(each) && value === this.evidence.get(each)[0] ? remainder(this, each, this.deniedBelow.get(each), alone) : row));
    return this.replaceable.has(finding) ? refined(finding, this.base.findings[finding].term, this.replaceable.get(finding), givenNoes) : alone(finding);
  }

  get strata() {
    return this.model.stratified ? this.weights.length / this.base.columnCount : 1;
  }

  /** P(stratum | diagnosis, answers). */
  get shares() {
    return range(this.base.columnCount).map((column) => (this.model.stratified ? normalised(this.weights.slice(column * this.strata, (column + 1) * this.strata)) : [1]));
  }

  get known() {
    return [];
  }

  /** The diagnoses' posteriors that `joints` add up to. Those of several causes are not tempered. */
  get totals() {
    return this.summed(this.weights);
  }

  /** Mutual information with the diagnoses, summed over their variables. */
  get gains() {
    const shut = closed(this.base, this.answers);
    const { variables } = this.base;
    const [entropy, shownEntropy] = [-plogp(this.totals), -plogp(this.posteriors)];
    const byVariable = (row) => plogp(row) - plogp(variables.map(({ columns }) => sum(columns, (column) => row[column])));
    return range(this.base.findings.length).map((finding) => {
      if (this.answers.has(finding) || shut.has(finding)) return 0;
      const alone = !this.replaceable.has(finding);
      const gain = alone && this.base.flat
        ? dot(this.weights, this.model.plogps(finding)) - plogp(this.predicted(finding))
        : (alone ? entropy : shownEntropy) + sum(this.joints(finding), byVariable);
      return gain < this.base.rules.arrays.ROUNDING ? 0 : gain;
    });
  }

  get anythingAbnormal() {
    const { findings, about } = this.base;
    return [...this.answers].some(([finding, values]) => !findings[finding].circumstance && values.some((value) => about.identification || !findings[finding].states[value].normal));
  }

  /** A smallest set of answers that cannot hold together: engine/inference/conflicts.py. */
  get conflict() {
    if (!this.conflicting) return [];
    const all = [...this.given.keys()].filter((finding) => this.evidence.has(finding)).sort((one, other) => one - other);
    const fails = (findings) => impossible(this.base, this.diagnoser.plain, this.given, findings);
    const without = (findings, finding) => findings.filter((other) => other !== finding);
    const found = all.reduceRight((kept, finding) => (fails(without(kept, finding)) ? without(kept, finding) : kept), all);
    if (!found.some((member) => fails(without(all, member)))) return found;
    for (let size = 1, count = all.length; size < found.length && count <= this.base.rules.conflicts.MAX_SETS_TRIED; count *= (all.length - size) / ++size) {
      for (const some of combinations(all, size)) if (fails(some)) return some;
    }
    return found;
  }
}
cached(Step);
