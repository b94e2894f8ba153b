// From a submitted form to actions: diagnose/entering.py and diagnose/interview/opening.py.

import { closed, implied } from "./relations.js";
import { action } from "./trail.js";
import { numberText, say } from "./wording.js";

export class Refusal extends Error {}

export function actionsFor(trail, finding, form) {
  const { base } = trail;
  const { states, group, numeric, measured } = base.findings[finding];
  if (form.get("skip") === "group") {
    const known = implied(base, trail.answers)[0];
    const rest = base.findings.filter((other) => other.group === group && !known.has(other.place) && !trail.entries.has(other.place));
    return rest.map(({ place }) => action("declined", place, { indirect: true }));
  }
  if (form.has("line")) return checklistActions(trail, trail.linesOf(finding).filter((line) => form.getAll("line").includes(base.findings[line].key)), form);
  if (form.has("skip")) return [action("skipped", finding)];
  const values = states.flatMap(({ key }, value) => (form.getAll("value").includes(key) ? [value] : []));
  const typed = form.get("number")?.trim();
  if (typed && numeric) return [numberAction(base, finding, typed, values)];
  if (!values.length) throw new Refusal(say(base, measured ? "typeNumber" : numeric ? "typeOrTick" : "tickOne"));
  return [action("answered", finding, { values })];
}

/** A line that was shown and left unticked is a "no". Not knowing the rest takes back nothing that she noticed. */
function checklistActions({ base, answers, volunteered }, lines, form) {
  const ticked = form.has("none") ? [] : lines.filter((line) => form.getAll("present").includes(base.findings[line].key));
  if (form.has("skip")) {
    const noticed = implied(base, new Map([...answers].filter(([finding]) => volunteered.has(finding))))[0];
    return lines.filter((line) => !(noticed.has(line) && ticked.includes(line))).map((line) => action("skipped", line));
  }
  if (!ticked.length && !form.has("none")) throw new Refusal(say(base, "tickAll"));
  const present = ticked.flatMap((line) => [line, ...(base.findings[line].term?.above ?? [])]);
  const given = new Map(lines.map((line) => [line, [base.findings[line].states.findIndex(({ normal }) => normal !== present.includes(line))]]));
  const shut = closed(base, given);
  return lines.filter((line) => !shut.has(line)).map((line) => action("answered", line, { values: given.get(line) }));
}

function numberAction(base, finding, typed, ticked) {
  const { states, unit, outside, measured } = base.findings[finding];
  const number = numberIn(base, typed, unit);
  const ranged = states.filter(({ low, high }) => low !== null || high !== null);
  const state = ranged.find(({ low, high }) => (low ?? -Infinity) <= number && number < (high ?? Infinity)) ?? ranged.find(({ high }) => high === number);
  if (!state || (measured === "count" && number % 1)) throw new Refusal(outside.replace("{0}", numberText(base, number, 6)));
  if (ticked.some((value) => states[value] !== state)) throw new Refusal(say(base, "disagree"));
  return action("answered", finding, { values: [states.indexOf(state)], number });
}

/** With either decimal mark, an Arabic keyboard's digits, and perhaps the finding's own unit. */
function numberIn(base, typed, unit) {
  const plain = typed.replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16).replace("٫", ".").replace("،", ",").replace("−", "-");
  const text = (unit && plain.toLowerCase().endsWith(unit.toLowerCase()) ? plain.slice(0, -unit.length) : plain).trim();
  const [, whole, mark, rest] = /^([-+]?[1-9]\d{0,2})([.,])(\d{3})$/.exec(text) ?? [];
  if (mark && mark !== base.decimalMark) throw new Refusal(say(base, "ambiguous", text, whole + rest, whole + base.decimalMark + rest));
  const number = Number(text.replace(/(?<=\d)[\s'’٬](?=\d{3})/g, "").replace(",", "."));
  if (!/^[-+]?[\d.,]/.test(text) || /[box]/i.test(text) || !Number.isFinite(number)) throw new Refusal(say(base, "notANumber", plain.slice(0, 40)));
  return number;
}

/** A card's value is `finding's number:values' places`, and online perhaps `:number`. */
export function signIn(sent) {
  const [number, places, typed] = sent.split(":");
  return { finding: number - 1, values: places.split(",").map(Number), number: typed ? Number(typed) : null };
}

const wordsOf = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The signs whose names hold most of the words, or of their beginnings. Sentences are read only online. */
export function search(base, text) {
  const typed = wordsOf(text);
  const signs = base.findings.flatMap((finding) => finding.states.flatMap((state, value) => (state.normal || finding.measured ? [] : [[finding, state, value]])));
  const hits = signs.map(([finding, state]) => {
    const words = wordsOf([finding.name, state.name, ...finding.synonyms, ...state.synonyms].join(" "));
    return typed.filter((word) => words.some((own) => own === word || (word.length > 2 && own.startsWith(word)))).length;
  });
  const most = hits.reduce((one, other) => Math.max(one, other), 1);
  return signs.filter((_, i) => hits[i] === most).slice(0, base.rules.opening.FOUND).map(([finding, , value]) => `${finding.place + 1}:${value}`);
}

/** The ticks become answers, and what she volunteered before and has now unticked is taken back. */
export function openingActions({ base, volunteered }, form) {
  const ticked = form.has("skip") ? [] : form.getAll("sign");
  const typed = form.has("skip") ? "" : form.get("search")?.trim();
  if (typed && !search(base, typed).some((sign) => ticked.includes(sign))) throw new Refusal(say(base, "notUnderstood", typed));
  if (!ticked.length && !form.has("skip")) throw new Refusal(say(base, "tickNoticed"));
  const answers = new Map();
  for (const { finding, values, number } of ticked.map(signIn)) {
    const earlier = answers.get(finding)?.values;
    const all = [...new Set([...(earlier ?? []), ...values])].sort((one, other) => one - other);
    answers.set(finding, action("answered", finding, { values: all, number: earlier ? null : number }));
  }
  return [...[...volunteered].filter((finding) => !answers.has(finding)).map((finding) => action("retracted", finding)), ...answers.values()];
}
