// What answers are worth before they are given: engine/decisions/preposterior.py.
// Outcomes are `{likelihoods, questions}`, with a row of (weighed diagnoses x strata) for each combination of answers.

import { TINY, argmax, dot, max, min, normalised, plogp, range, sum, taken, times, toDecimals, toDigits, top } from "./arrays.js";

const both = (one, other) => ({
  likelihoods: one.likelihoods.flatMap((first) => other.likelihoods.map((second) => times(first, second))),
  questions: one.questions + other.questions,
});

export const combined = (parts) => parts.reduce(both);

export function followedUp(opener, values, followUp) {
  const opened = both({ ...opener, likelihoods: values.map((value) => opener.likelihoods[value]) }, followUp);
  return { ...opened, likelihoods: [...opener.likelihoods.filter((_, value) => !values.includes(value)), ...opened.likelihoods] };
}

/** The analysis over the diagnoses that hold nearly all the stakes, or null while too many are in question. */
export function analysed(step, losses) {
  const { base, posteriors } = step;
  const { MOST_CAUSES, MOST_STATES, MOST_ENTRIES, NEARLY_ALL, IN_SIGHT } = base.rules.plan;
  const most = Math.min(base.several ? MOST_CAUSES : MOST_STATES, Math.max(2, Math.floor(MOST_ENTRIES / (base.valueCount || 1))));
  const spans = losses?.map((row) => max(row) - min(row));
  const meanSpan = spans && sum(spans) / spans.length;
  const harm = (column) => (spans ? spans[column] + meanSpan : 1);
  const stakes = base.several
    ? base.variables.map(({ columns }) => sum(columns, (column) => posteriors[column] * (1 - posteriors[column]) * harm(column)))
    : posteriors.map((p, column) => p * harm(column));
  const order = top(range(stakes.length), (i) => toDigits(stakes[i]), most);
  const held = (count) => toDecimals((sum(order.slice(0, count), (i) => stakes[i]) + TINY) / (sum(stakes) + TINY));
  const weighed = order.slice(0, range(most, 2).find((count) => held(count) >= NEARLY_ALL));
  if (held(weighed.length) < IN_SIGHT) return null;
  return new Preposterior(step, base.several ? weighed.map((i) => base.variables[i].columns) : [weighed], losses);
}

class Preposterior {
  /** `variables` lists, for each variable that is weighed, its places on the diagnosis axis. */
  constructor(step, variables, losses) {
    const { base, posteriors } = step;
    Object.assign(this, { step, losses, columns: variables.flat() });
    this.beliefs = variables.flatMap((columns) => normalised(columns.map((column) => posteriors[column])));
    this.spans = variables.map((columns) => range(columns.length, this.columns.indexOf(columns[0])));
    this.places = this.columns.flatMap((column) => range(step.strata, column * step.strata));
    this.shares = this.columns.map((column) => step.shares[column]);
    // The causes that are not weighed still bear on the choice.
    const beside = (choice) => (variables.length > 1 ? sum(posteriors, (p, column) => (this.columns.includes(column) ? 0 : p * losses[column][choice])) : 0);
    this.beside = losses?.[0].map((_, choice) => beside(choice));
    this.today = this.expected(this.beliefs).map((choices) => argmax(choices.map((loss) => -toDigits(loss))));
    this.nothing = base.rules.preposterior.NOTHING * (losses ? max(losses.flat().map(Math.abs)) : 1);
  }

  of(finding, questions = 1) {
    return { likelihoods: this.step.likelihoods(finding).map((row) => taken(row, this.places)), questions };
  }

  /** The expected fall in loss from seeing which of these outcomes comes about. */
  value(outcomes) {
    const value = sum(this.mixed(outcomes), (likelihoods) => this.fall(likelihoods, outcomes.questions));
    return value > this.nothing ? value : 0;
  }

  gain(outcomes) {
    const joints = this.mixed(outcomes).map((row) => row.map((p, i) => p * this.beliefs[i]));
    const chances = joints.flatMap((row) => this.spans.map((span) => sum(span, (i) => row[i])));
    return sum(joints, plogp) - plogp(chances) - plogp(this.beliefs);
  }

  mixed({ likelihoods }) {
    return likelihoods.map((row) => this.shares.map((shares, i) => dot(shares, row, i * shares.length)));
  }

  fall(likelihoods, added) {
    const { step, beliefs, spans, columns } = this;
    const then = step.temperature(added);
    const kept = step.temperature() / then;
    const moved = (i) => (step.base.tempered && added ? step.priors[columns[i]] ** (1 - kept) * beliefs[i] ** kept * likelihoods[i] ** (1 / then) : beliefs[i] * likelihoods[i]);
    const chances = spans.map((span) => sum(span, (i) => beliefs[i] * likelihoods[i]));
    const after = spans.flatMap((span) => normalised(span.map(moved)));
    const saved = this.expected(after).map((choices, decision) => choices[this.today[decision]] - min(choices));
    return this.losses ? (saved[0] * sum(chances)) / chances.length : dot(chances, saved);
  }

  /** The loss of each choice: in one decision with utilities, or else in one for each variable. */
  expected(beliefs) {
    if (!this.losses) return this.spans.map((span) => span.map((i) => 1 - beliefs[i]));
    return [this.beside.map((beside, choice) => beside + sum(this.columns, (column, i) => beliefs[i] * this.losses[column][choice]))];
  }
}
