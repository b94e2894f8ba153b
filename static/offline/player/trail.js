// What has been said, and what an action does to that: diagnose/core/trail.py and actions.py.
// An action is `{kind, finding, values, number, indirect}`.

import { cached } from "./arrays.js";
import { closed, implied } from "./relations.js";

export const action = (kind, finding, more) => ({ kind, finding, values: [], number: null, indirect: false, ...more });

export class Trail {
  constructor(base, entries = new Map()) {
    Object.assign(this, { base, entries });
  }

  where(holds) {
    return [...this.entries].filter(([, entry]) => holds(entry)).map(([finding]) => finding);
  }

  get answers() {
    return new Map(this.where(({ values, paused }) => values.length && !paused).map((finding) => [finding, this.entries.get(finding).values]));
  }

  get skipped() {
    return [...this.entries.keys()].filter((finding) => !this.answers.has(finding));
  }

  get declined() {
    return this.where((entry) => entry.declined);
  }

  get volunteered() {
    return new Set(this.where((entry) => entry.volunteered).filter((finding) => this.answers.has(finding)));
  }

  /** What must not be shown: closed, waiting or implied, and with no answer to change. */
  get unasked() {
    const [inForce] = implied(this.base, this.answers);
    const unopened = [...closed(this.base, inForce, true), ...[...inForce.keys()].filter((finding) => this.base.findings[finding].term?.below.length)];
    return new Set(unopened.filter((finding) => !this.answers.has(finding)));
  }

  /** The trail after one line of a log, or this very trail if the line changes nothing. */
  after({ kind, finding, values, number }, volunteered) {
    const entries = new Map(this.entries);
    const earlier = entries.get(finding);
    const entry = { values, number, volunteered: earlier?.volunteered ?? volunteered, paused: false, declined: false };
    if (kind === "answered" || kind === "skipped") entries.set(finding, entry);
    else if (kind === "declined") entries.set(finding, earlier ?? { ...entry, volunteered: false, declined: true });
    else if (kind === "retracted") entries.delete(finding);
    else if (earlier?.values.length) entries.set(finding, { ...earlier, paused: kind === "paused" });
    return JSON.stringify(entries.get(finding)) === JSON.stringify(earlier) ? this : new Trail(this.base, entries);
  }

  /** The trail after one request's actions, and those of them and of their consequences that made a difference. */
  act(actions, volunteered = []) {
    const spared = new Set(actions.filter(({ kind }) => kind === "answered" || kind === "skipped").map(({ finding }) => finding));
    const changes = [];
    let trail = this;
    for (const cause of actions) {
      const reached = cause.indirect ? [] : trail.reachedBy(cause).filter((finding) => !spared.has(finding));
      for (const each of [cause, ...reached.map((finding) => action("retracted", finding, { indirect: true }))]) {
        const changed = trail.after(each, volunteered.includes(each.finding));
        if (changed !== trail) changes.push({ ...each, unseen: trail.declined.includes(each.finding) });
        trail = changed;
      }
    }
    return [trail, changes];
  }

  /** What an action takes back: the rest of a group that she takes up after all, and what it closes. */
  reachedBy({ kind, finding, values }) {
    const { findings } = this.base;
    const takenUp = kind === "answered" && this.declined.includes(finding);
    const shut = closed(this.base, new Map([[finding, values]]));
    return [...this.declined.filter((other) => takenUp && findings[other].group === findings[finding].group), ...[...this.entries.keys()].filter((other) => shut.has(other))];
  }

  /** What may be asked with a finding: itself, or its checklist's lines that apply and are not paused. */
  linesOf(finding) {
    const { checklist } = this.base.findings[finding];
    const applies = (line) => !this.unasked.has(line) && (line === finding || !this.entries.get(line)?.paused);
    return checklist ? this.base.findings.filter((other) => other.checklist === checklist).map(({ place }) => place).filter(applies) : [finding];
  }

  /** Each finding's screen. That of a line is its checklist, and which time that comes up. */
  get screens() {
    const { findings } = this.base;
    const screens = new Map([...this.volunteered].map((finding) => [finding, 1]));
    const times = new Map();
    let shown = [];
    for (const finding of this.where((entry) => !entry.declined)) {
      const { checklist, gate } = findings[finding];
      if (!checklist) shown = [];
      if (!checklist || screens.has(finding)) continue;
      if (findings[shown[0]]?.checklist !== checklist || shown.includes(gate?.opener)) {
        times.set(checklist, (times.get(checklist) ?? 0) + 1);
        shown = [];
      }
      shown.push(finding);
      screens.set(finding, times.get(checklist));
    }
    return findings.map(({ checklist, place }) => (checklist ? `${screens.get(place) ?? (times.get(checklist) ?? 0) + 1} ${checklist}` : place));
  }
}
cached(Trail);
