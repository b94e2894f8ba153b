// Plays random interviews through the offline player, and notes each request and what came of it.
async ({ seed, count, drawn }) => {
  const from = (name) => import(`/static/offline/player/${name}.js`);
  const [{ opened }, { Interview }, { renderer }, { Reasoning }] = await Promise.all(["pack", "interview", "templates", "reasoning"].map(from));
  const base = await opened(document.getElementById("pack").textContent);
  const render = renderer(base);

  const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const any = (items) => items[Math.floor(random() * items.length)];
  const weighted = (weights, left = random()) => Math.max(weights.findIndex((weight) => (left -= weight) < 0), 0);

  function form(screen, seen) {
    const luck = random();
    if (luck < 0.02) return [];
    if (luck < 0.15) return [["skip", screen.instruction && luck < 0.1 ? "group" : "1"], ...(screen.lines.length > 1 ? lines(screen) : [])];
    if (screen.is_opening) return screen.cards.filter(() => random() < 0.2).map(({ value }) => ["sign", value]);
    if (screen.lines.length > 1) {
      const present = screen.lines.map((line) => base.findings[line]).filter((finding) => !seen(finding).normal);
      return [...lines(screen), ...(present.length ? present.map(({ key }) => ["present", key]) : [["none", "1"]])];
    }
    const { finding } = screen;
    const state = seen(finding);
    if (finding.numeric && (finding.measured || luck < 0.6)) return [["number", luck < 0.18 ? any(["-7", "soft", "1,250"]) : String((finding.measured === "count" && luck > 0.3 ? Math.ceil : Number)(state.low ?? state.high - 1))]];
    return [state, ...(luck > 0.85 && finding.present === null ? [any(finding.states)] : [])].map(({ key }) => ["value", key]);
  }
  const lines = (screen) => screen.lines.map((line) => ["line", base.findings[line].key]);

  function standing({ now }) {
    const { code, diagnoses, ask_more } = new Reasoning(now).verdict;
    const key = (finding) => base.findings[finding]?.key ?? null;
    return {
      probabilities: base.diagnoses.map(({ column }) => now.step.posteriors[column]),
      question: key(now.plan.first),
      stop: now.stop,
      remaining: now.plan.remaining,
      conflict: now.conflict.map(key),
      verdict: [code, diagnoses.map(({ key }) => key), ask_more],
    };
  }

  function play() {
    const session = { code: "", group: any(Object.keys(base.diagnosers)), started: 0, finished: null, log: [] };
    const { logPrior, reported } = base.diagnosers[""].plain;
    const [truth, careless] = [weighted([...logPrior].map(Math.exp)), any([0, 0.1, 0.6])];
    const seen = ({ states, place }) => (random() < careless ? any(states) : states[weighted(reported[place].map((row) => row[truth]))]);
    const [requests, standings] = [[], []];

    function request(address, fields) {
      const interview = new Interview(base, session);
      const sent = new FormData();
      fields?.forEach((field) => sent.append(...field));
      const screen = fields ? interview.post(address, sent) : interview.get(address);
      if (standings.length < session.log.length) standings.push(standing(interview));
      if (drawn) requests.push({ address, fields, url: screen.url, html: render(screen.template, { screen, notice: screen.notice }) });
      return screen;
    }

    let screen = request("#/");
    for (let turn = 0; turn < 25; turn++) {
      const luck = random();
      const onward = screen.is_over && any([screen.another, ...screen.late_offers.map(({ address }) => address)]);
      if (luck < 0.08 && screen.answers.length) screen = request(any(screen.answers).address);
      else if (luck < 0.1) screen = request(any([screen.back || "#/", `#/q/${any(base.findings).place + 1}/`]));
      else if (!screen.is_over) screen = request(screen.url, [...form(screen, seen), ...(screen.assessment.stop && !screen.entry ? [["more", "1"]] : [])]);
      else if (onward && luck < 0.5) screen = request(onward);
      else break;
    }
    request("#/finish/", []);
    return { session, requests, standings };
  }

  return JSON.stringify(Array.from({ length: count }, play));
}
