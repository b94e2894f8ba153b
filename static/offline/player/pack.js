// Opens a pack, which diagnose/offline/pack.py has written, into the `base` that the other modules read.

import { plogp, range, sum } from "./arrays.js";

function inflated(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export async function opened(text) {
  const pack = await inflated(text).json();
  const arrays = await Promise.all(pack.arrays.map(async (array) => new Float64Array(await inflated(array).arrayBuffer())));
  const findings = pack.findings.map((finding, place) => ({ ...finding, place }));
  for (const gate of pack.gates) findings[gate.finding].gate = gate;
  const stateCount = pack.core.reduce((product, size) => product * size, 1);
  const columnCount = sum(pack.core.slice(0, pack.diagnosisVariables));

  /** For each finding, a row for each of its values. */
  function byFinding(array, width) {
    let end = 0;
    return findings.map(({ states }) => states.map(() => arrays[array].subarray(end, (end += width ?? states.length))));
  }

  let [stride, first] = [stateCount, 0];
  const core = pack.core.map((size, place) => {
    stride /= size;
    const stateOf = Int32Array.from(range(stateCount), (state) => Math.floor(state / stride) % size);
    if (place >= pack.diagnosisVariables) return { size, stateOf };
    first += size;
    return { size, stateOf, columns: range(size, first - size), columnOf: stateOf.map((state) => first - size + state) };
  });
  const variables = core.slice(0, pack.diagnosisVariables);

  function model(listed) {
    if (!listed) return null;
    const [reported, known] = [byFinding(listed.reported, stateCount), []];
    // Minus a finding's entropy in each joint state, which no answer changes.
    const plogps = (finding) => (known[finding] ??= Float64Array.from(range(stateCount), (state) => plogp(reported[finding].map((row) => row[state]))));
    return { ...listed, logPrior: arrays[listed.logPrior], reported, plogps };
  }

  const diagnoser = (listed) => listed && {
    plain: model(listed.plain),
    lenient: model(listed.lenient),
    opened: model(listed.opened),
    odds: listed.opened && byFinding(listed.odds, columnCount),
    givenParents: byFinding(listed.givenParents, stateCount),
    reporting: byFinding(listed.reporting),
  };
  return {
    ...pack,
    findings,
    diagnoses: pack.diagnoses.map((diagnosis, place) => ({ ...diagnosis, place })),
    core,
    variables,
    columnCount,
    valueCount: sum(findings, ({ states }) => states.length),
    flat: core.length === 1, // Its joint states are the diagnoses, as in a key.
    several: variables.length > 1,
    tempered: pack.temperature !== 1 || pack.overlap !== 0,
    variableOf: variables.flatMap(({ columns }, variable) => columns.map(() => variable)),
    byKey: new Map(findings.map((finding) => [finding.key, finding])),
    diagnosers: Object.fromEntries(Object.entries(pack.diagnosers).map(([group, listed]) => [group, diagnoser(listed)])),
    forgiving: diagnoser(pack.forgiving),
  };
}
