// Follow-ups and broader findings: engine/model/follow_ups.py.
// Findings and values go by position. Answers are a Map from a finding to the values that were ticked.

const narrowed = (gate, answer) => (answer ? answer.filter((value) => gate.values.includes(value)) : gate.values);
const within = (values, answer) => Boolean(values && answer?.length) && answer.every((value) => values.includes(value));
export const affirmed = (base, finding, answer) => within(base.findings[finding].term?.present, answer);
export const denied = (base, finding, answer) => within(base.findings[finding].term?.absent, answer);

/** The answers in force, and whether one contradicts another above it. */
export function implied(base, answers) {
  const inForce = new Map(answers);
  let contradicted = false;
  for (const finding of [...base.linked].reverse()) {
    if (!inForce.has(finding)) continue;
    const { gate, term } = base.findings[finding];
    const broader = affirmed(base, finding, inForce.get(finding)) ? term.broader : [];
    for (const each of [...(gate ? [gate] : []), ...broader.map((opener) => ({ opener, values: base.findings[opener].term.present }))]) {
      const values = narrowed(each, inForce.get(each.opener));
      if (values.length) inForce.set(each.opener, values);
      else contradicted = true;
    }
  }
  return [inForce, contradicted];
}

const underDenied = (base, answers) => new Set([...answers].flatMap(([finding, answer]) => (denied(base, finding, answer) ? base.findings[finding].term.below : [])));

/** Of the answers in force, those that do not only repeat a narrower yes or a broader no. */
export function counted(base, inForce) {
  const [covered, absent] = [new Set(), underDenied(base, inForce)];
  const isYes = (finding) => affirmed(base, finding, inForce.get(finding));
  for (const finding of [...base.linked].reverse()) {
    if (isYes(finding) && !covered.has(finding)) base.findings[finding].term.standsFor.forEach((broader) => covered.add(broader));
  }
  return new Map([...inForce].filter(([finding]) => !(isYes(finding) ? covered : absent).has(finding)));
}

/** What these answers rule out. If `waiting`, also the follow-ups whose opener has no answer yet. */
export function closed(base, answers, waiting = false) {
  const [shut, absent] = [new Set(), underDenied(base, answers)];
  for (const gate of base.gates) {
    const answer = absent.has(gate.opener) ? base.findings[gate.opener].term.absent : (answers.get(gate.opener) ?? (waiting ? [] : undefined));
    if (shut.has(gate.opener) || !narrowed(gate, answer).length) [gate.finding, ...(base.findings[gate.finding].term?.below ?? [])].forEach((each) => shut.add(each));
  }
  return new Set([...shut, ...absent]);
}
