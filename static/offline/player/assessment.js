// An interview at one moment: diagnose/core/assessment.py.

import { fitScore } from "./analysis.js";
import { cached, toDecimals, toDigits, top } from "./arrays.js";
import { Plan } from "./plan.js";
import { Step } from "./step.js";

export class Assessment {
  constructor(trail, group, changes = []) {
    const { base, answers } = trail;
    Object.assign(this, { base, trail, answers, changes });
    this.diagnoser = base.diagnosers[group] ?? base.diagnosers[""];
    this.step = new Step(base, this.diagnoser, answers, trail.volunteered);
    this.conflict = this.step.conflict;
  }

  get differential() {
    const ranked = this.base.diagnoses.map((diagnosis) => ({ diagnosis, name: diagnosis.name, probability: this.step.posteriors[diagnosis.column] }));
    return top(ranked, ({ probability }) => toDigits(probability));
  }

  get plan() {
    return new Plan(this.step, this.trail.skipped);
  }

  get stop() {
    return this.plan.stop;
  }

  get poor_fit() {
    return toDecimals(fitScore(this.step) - this.base.fitThreshold) > 0;
  }

  get planWithDeclined() {
    const { skipped, declined } = this.trail;
    return declined.length ? new Plan(this.step, skipped.filter((finding) => !declined.includes(finding))) : this.plan;
  }

  /** The late groups that are not begun and have something to ask, even if she has declined them. */
  get lateOffers() {
    const plan = this.planWithDeclined;
    const begun = new Set([...this.answers.keys()].map((finding) => this.base.findings[finding].group));
    const offers = this.base.groups.filter(({ late, name }) => late && !begun.has(name)).map((group) => ({ group, first: plan.wayInto(group.name) }));
    return offers.filter(({ first }) => first !== undefined).map((offer) => ({ ...offer, prospect: plan.couldAdd(offer.group.name) }));
  }

  /** Undefined is the offer to stop. */
  nextQuestion({ unchanged, goOn, towards } = {}) {
    const within = towards ? this.planWithDeclined.wayInto(towards) : undefined;
    const later = unchanged === undefined ? undefined : this.path[this.placeOf(unchanged) + 1];
    return within ?? later ?? (goOn || !this.stop ? this.plan.first : undefined);
  }

  /** The screens so far, in the order that they came up, each as one of its findings. */
  get path() {
    const { trail, base } = this;
    const hidden = (finding) => (trail.skipped.length && trail.unasked.has(finding)) || (base.about.opening && trail.volunteered.has(finding));
    const shown = trail.where((entry) => !entry.declined).filter((finding) => !hidden(finding));
    return [...new Map(shown.map((finding) => [trail.screens[finding], finding])).values()];
  }

  /** Of a finding's screen along the path. One that is new comes last. */
  placeOf(finding) {
    const place = this.path.findIndex((other) => this.trail.screens[other] === this.trail.screens[finding]);
    return place < 0 ? this.path.length : place;
  }

  screenOf(finding) {
    return this.trail.linesOf(finding).filter((line) => this.trail.screens[line] === this.trail.screens[finding]);
  }
}
cached(Assessment);
