// Answers the interview's requests on the phone, as diagnose/interview/views.py does on the server.
// A session is `{code, group, started, finished, log}`. Its log holds keys, and an entry is one request's actions.

import { Assessment } from "./assessment.js";
import { Refusal, actionsFor, openingActions } from "./entering.js";
import { OpeningScreen, ResultPage, Screen } from "./screens.js";
import { Trail } from "./trail.js";
import { consequences, say } from "./wording.js";

function routeOf(address) {
  const [, name, number, query] = /(?:(opening|result|finish)\/|q\/(\d+)\/)?(\?.*)?$/.exec(address);
  return { name, finding: number && number - 1, towards: new URLSearchParams(query).get("towards") ?? "" };
}

export class Interview {
  constructor(base, session) {
    Object.assign(this, { base, session });
    const placed = ({ finding, values, ...rest }) => {
      const { place, states } = base.byKey.get(finding);
      return { number: null, ...rest, finding: place, values: values.map((value) => states.findIndex(({ key }) => key === value)) };
    };
    const replay = (trail, { actions, volunteered = [] }) => trail.act(actions.map(placed), volunteered.map((key) => base.byKey.get(key).place))[0];
    this.now = new Assessment(session.log.reduce(replay, new Trail(base)), session.group);
  }

  /** The page at an address. It has its own `url`, which differs where the server would redirect. */
  get(address) {
    const { session, now, base } = this;
    const { name, finding, towards } = routeOf(address);
    if (name === "result") return new ResultPage(session, now);
    if (base.findings[finding]) return this.withdrawn(finding) ?? new Screen(session, now, finding, { towards });
    if (base.about.opening && (name === "opening" || !now.trail.entries.size)) return new OpeningScreen(session, now);
    return new Screen(session, now, now.nextQuestion());
  }

  /** The page after a form was sent to an address. The session has then changed, unless it was refused. */
  post(address, form) {
    const { name, finding, towards } = routeOf(address);
    try {
      if (name === "finish") return this.finish();
      return name === "opening" ? this.open(form) : (this.withdrawn(finding) ?? this.answer(finding, towards, form));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const refused = { form, towards, problems: [error.message] };
      return name === "opening" ? new OpeningScreen(this.session, this.now, refused) : new Screen(this.session, this.now, finding, refused);
    }
  }

  finish() {
    const { session } = this;
    if (!session.finished || session.log.at(-1)?.at > session.finished) session.finished = Date.now();
    return new ResultPage(session, this.now);
  }

  open(form) {
    if (form.has("find")) return new OpeningScreen(this.session, this.now, { form });
    const actions = openingActions(this.now.trail, form);
    const now = this.record(actions, form, actions.map(({ finding }) => finding));
    return this.goTo(now.nextQuestion({ goOn: !now.trail.entries.size }), consequences(now));
  }

  answer(finding, group, form) {
    const now = this.record(actionsFor(this.now.trail, finding, form), form);
    const towards = group && form.get("skip") !== "group" && now.planWithDeclined.wayInto(group) !== undefined ? group : "";
    const unchanged = now.changes.length ? undefined : finding;
    return this.goTo(now.nextQuestion({ unchanged, goOn: form.has("more"), towards }), consequences(now), towards);
  }

  withdrawn(finding) {
    return this.now.trail.unasked.has(finding) ? this.goTo(this.now.nextQuestion(), say(this.base, "notAsked", this.base.findings[finding].name)) : null;
  }

  goTo(finding, notice, towards) {
    return Object.assign(new Screen(this.session, this.now, finding, { towards }), { notice });
  }

  record(actions, form, volunteered = []) {
    const { findings } = this.base;
    const [trail, changes] = this.now.trail.act(actions, volunteered);
    const keyed = ({ finding, values, ...rest }) => ({ ...rest, finding: findings[finding].key, values: values.map((value) => findings[finding].states[value].key) });
    const id = form.get("request_id") || crypto.getRandomValues(new Uint32Array(3)).join("-");
    if (changes.length) this.session.log.push({ id, at: Date.now(), actions: actions.map(keyed), volunteered: volunteered.map((finding) => findings[finding].key) });
    return (this.now = new Assessment(trail, this.session.group, changes));
  }
}
