// Arithmetic on arrays, as in engine/arrays.py. Each module of the player names the Python that it must agree with.

export const TINY = 1e-300;

export const range = (count, from = 0) => Array.from({ length: count }, (_, i) => from + i);
export const sum = (items, of = (item) => item) => items.reduce((total, item, i) => total + of(item, i), 0);
export const max = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
export const min = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
export const argmax = (values) => values.indexOf(max(values));

export function dot(one, other, from = 0) {
  let total = 0;
  for (let i = 0; i < one.length; i++) total += one[i] * other[from + i];
  return total;
}

// Plain loops, since `map` on a typed array is several times slower.
export function times(one, other) {
  const product = new Float64Array(one.length);
  for (let i = 0; i < one.length; i++) product[i] = one[i] * other[i];
  return product;
}

export function taken(row, places) {
  const some = new Float64Array(places.length);
  for (let i = 0; i < places.length; i++) some[i] = row[places[i]];
  return some;
}

export function plogp(probabilities) {
  let total = 0;
  for (const p of probabilities) if (p > 0) total += p * Math.log2(p);
  return total;
}

export function normalised(weights) {
  const total = sum(weights) || 1;
  return weights.map((weight) => weight / total);
}

/** Normalised weights, and the logarithm of their total. */
export function softmax(logs) {
  const peak = max(logs);
  if (peak === -Infinity) return [logs.map(() => 0), peak];
  const weights = logs.map((log) => Math.exp(log - peak));
  return [normalised(weights), peak + Math.log(sum(weights))];
}

// What is ranked is cut short first, so that ties go by the base's order here as they do on the server.
const SPLITTER = 2 ** 23 + 1;
export const toDigits = (value) => value * SPLITTER - (value * SPLITTER - value);
export const toDecimals = (value) => Math.round(value * 1e9) / 1e9;

/** The items with the highest scores, best first. Ties keep their order. */
export function top(items, score, limit = Infinity) {
  const scored = items.map((item) => [item, score(item)]);
  return scored.sort(([, one], [, other]) => (other > one) - (other < one)).slice(0, limit).map(([item]) => item);
}

/** A half goes to the even neighbour, as in Python. */
export function wholePercent(share) {
  const percent = toDecimals(100 * share);
  return percent % 1 === 0.5 ? 2 * Math.round(percent / 2) : Math.round(percent);
}

/** Makes every getter of a class keep its result. */
export function cached({ prototype }) {
  for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (!get) continue;
    Object.defineProperty(prototype, name, { get() { return Object.defineProperty(this, name, { value: get.call(this) })[name]; } });
  }
}
