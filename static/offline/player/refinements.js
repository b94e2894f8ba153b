// What to expect of a finding whose answer could replace one that counts now: engine/inference/refinements.py and remainders.py.

import { TINY, sum } from "./arrays.js";
import { affirmed, denied } from "./relations.js";

/** For each such finding, the counted answers that its no would replace, and those that its yes would. */
export function replaceable({ base, answers, evidence }) {
  const found = new Map();
  if (base.valueCount * base.columnCount > base.rules.remainders.MOST_ENTRIES) return found;
  for (const [finding, answer] of evidence) {
    const { term } = base.findings[finding];
    const narrower = affirmed(base, finding, answer) && term.below.filter((other) => base.findings[other].term.standsFor.includes(finding));
    for (const other of narrower || (denied(base, finding, answer) ? term.above : [])) {
      if (answers.has(other)) continue;
      if (!found.has(other)) found.set(other, { absent: [], present: [] });
      found.get(other)[narrower ? "present" : "absent"].push([finding, answer[0]]);
    }
  }
  return found;
}

/** For each yes that counts, the noes below it. */
export function deniedBelow({ base, evidence }) {
  const found = new Map();
  for (const [finding, answer] of evidence) {
    const { term, gate } = base.findings[finding];
    for (const broader of !gate && denied(base, finding, answer) ? term.above : []) {
      if (affirmed(base, broader, evidence.get(broader))) found.set(broader, [...(found.get(broader) ?? []), finding]);
    }
  }
  return found;
}

/** The chance of that yes, given those noes. */
export function remainder({ base, evidence, diagnoser }, broader, kinds, alone) {
  const { present: [yes], absent: [no] } = base.findings[broader].term;
  const [ifAbsent, ifPresent] = [no, yes].map((value) => diagnoser.reporting[broader][value][yes]);
  const divisors = kinds.map((kind) => {
    const [{ absent }, ticked, rows] = [base.findings[kind].term, evidence.get(kind), alone(kind)];
    const ifTrue = sum(absent, (value) => sum(ticked, (each) => diagnoser.reporting[kind][value][each])) / absent.length;
    return rows[0].map((_, i) => sum(ticked, (each) => rows[each][i]) / Math.max(ifTrue, TINY));
  });
  return alone(broader)[yes].map((p, i) => {
    const given = ifPresent - (ifPresent - p) / Math.max(divisors.reduce((product, row) => product * row[i], 1), TINY);
    return Math.min(Math.max(given, ifAbsent, base.rules.remainders.UNLISTED), p);
  });
}

/** `alone` gives any finding's likelihoods by itself, as a row for each value. */
export function refined(finding, term, replaced, alone) {
  return ["absent", "present"].filter((side) => replaced[side].length).reduce((rows, side) => {
    const divisors = replaced[side].map(([other, value]) => alone(other)[value]);
    const before = rows[0].map((_, i) => sum(term[side], (value) => rows[value][i]));
    const after = before.map((p, i) => Math.min(p / Math.max(divisors.reduce((product, row) => product * row[i], 1), TINY), 1));
    const ofSide = (value, p) => (term[side].includes(value) ? p : 1 - p);
    return rows.map((row, value) => row.map((p, i) => (p / Math.max(ofSide(value, before[i]), TINY)) * ofSide(value, after[i])));
  }, alone(finding));
}
