// Answers in the pack's own words: diagnose/wording.py. See diagnose/offline/phrases.py for the phrases.

export const say = (base, phrase, ...values) => base.phrases[phrase].replace(/\{(\d)\}/g, (_, place) => values[place]);

export const numberText = (base, number, digits) => String(Number(number.toPrecision(digits))).replace(".", base.decimalMark);

export function stated(base, finding, values, number = null) {
  const { states, unit, measured } = base.findings[finding];
  const names = values.map((value) => states[value].name.trim());
  if (number === null) return names.join(base.phrases.or) || base.phrases.cantTell;
  const typed = `${numberText(base, number, 6)} ${unit}`.trim();
  return measured ? typed : say(base, "numberIn", typed, names[0]);
}

/** What a request did to follow-ups, if anything. */
export function consequences({ base, changes }) {
  const names = changes.filter(({ kind, indirect, unseen }) => kind === "retracted" && indirect && !unseen).map(({ finding }) => base.findings[finding].name);
  return names.length ? say(base, "takenBack", names.join(base.phrases.comma)) : "";
}
