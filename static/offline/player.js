// Plays a guide inside its page, with the screen's address in the hash. It knows nothing of storage or the network.

import { Interview } from "./player/interview.js";
import { opened } from "./player/pack.js";
import { OpeningScreen, ROOT } from "./player/screens.js";
import { renderer } from "./player/templates.js";

const HOME = `${ROOT}base/`;
const REHEARSED = 12; // screens

export async function load(document) {
  const player = new Player(document, await opened(document.getElementById("pack").textContent));
  player.rehearse();
  return player;
}

class Player {
  /** Gives a new session for a group of users. */
  onStart = null;
  /** Saves a session that has changed. The next screen waits for it. */
  onChange = null;

  constructor(document, base) {
    Object.assign(this, { base, render: renderer(base), home: document.getElementById("home"), stage: document.getElementById("player"), title: document.title });
    document.addEventListener("submit", (event) => this.submitted(event));
    document.addEventListener("click", (event) => this.clicked(event));
    document.addEventListener("input", ({ target }) => target.name === "search" && this.search(target.form));
    addEventListener("hashchange", () => (!location.hash || location.hash.startsWith(ROOT)) && this.show(this.session));
  }

  /** Plays some screens unseen while she reads the front page, since code that has not run yet takes twice as long. */
  async rehearse() {
    const interview = new Interview(this.base, { group: "", started: 0, log: [] });
    for (let turn = 0; turn < REHEARSED; turn++) {
      await new Promise((resolve) => setTimeout(resolve));
      const { plan } = interview.now;
      if (this.home.hidden || plan.first === undefined) return;
      const form = new FormData();
      form.set("value", this.base.findings[plan.first].states[0].key);
      const screen = interview.answer(plan.first, "", form);
      this.render(screen.template, { screen });
    }
  }

  /** Shows the screen that the hash names. With no hash or no session, that is the guide's front page. */
  show(session) {
    this.session = session;
    if (!session || !location.hash.startsWith(ROOT) || location.hash === HOME) return this.draw(null);
    this.draw(new Interview(this.base, session).get(location.hash), "replaceState");
  }

  /** Goes to where a session stands, or to one of its screens. */
  open(session, address = ROOT) {
    this.session = session;
    this.draw(new Interview(this.base, session).get(address), "pushState");
  }

  /** Does what the server would do with a form that was posted to an address. */
  async submit(address, form) {
    if (/start\/$/.test(address)) return this.open(await this.onStart(form.get("group") ?? ""));
    const { session } = this;
    const [logged, finished] = [session.log.length, session.finished];
    const screen = new Interview(this.base, session).post(address, form);
    if (session.log.length > logged || session.finished !== finished) await this.onChange(session);
    this.draw(screen, screen.problems?.length ? "replaceState" : "pushState");
  }

  draw(screen, move) {
    if (screen) history[move](history.state, "", screen.url);
    this.stage.innerHTML = screen ? this.render(screen.template, { screen, notice: screen.notice }) : "";
    this.home.querySelector("[data-awaits-player]").disabled = false;
    this.home.hidden = Boolean(screen);
    const heading = (screen ? this.stage : this.home).querySelector("h1");
    document.title = screen ? `${heading.textContent} · Telltale` : this.title;
    scrollTo(0, 0);
    const problem = screen?.problems?.length && this.stage.querySelector("form [role=alert]");
    Object.assign(problem || heading, { tabIndex: -1 }).focus({ preventScroll: !problem });
    this.stage.dispatchEvent(new CustomEvent("player:drawn", { bubbles: true, detail: { screen, session: this.session } }));
  }

  /** The rules of every page apply: see telltale.js. */
  mayGo(event, elt, verb) {
    event.preventDefault();
    const detail = { elt, verb, target: this.stage, triggeringEvent: event };
    return !this.busy && elt.dispatchEvent(new CustomEvent("player:confirm", { bubbles: true, cancelable: true, detail }));
  }

  async submitted(event) {
    const { target: form, submitter } = event;
    const address = form.getAttribute("action") ?? "";
    if (!(address.startsWith(ROOT) || /start\/$/.test(address)) || !this.mayGo(event, form, "post")) return;
    const sent = new FormData(form);
    if (submitter?.name) sent.append(submitter.name, submitter.value);
    this.busy = true;
    await this.submit(address, sent).finally(() => (this.busy = false));
  }

  clicked(event) {
    const link = event.target.closest(`a[href^="${ROOT}"]`);
    if (!link || !this.mayGo(event, link, "get")) return;
    if (link.hash !== HOME) return this.open(this.session, link.hash);
    history.pushState(history.state, "", location.pathname + location.search);
    this.draw(null);
  }

  search(form) {
    const screen = new OpeningScreen(this.session, new Interview(this.base, this.session).now, { form: new FormData(form) });
    document.getElementById("found").innerHTML = this.render("found", { screen });
  }
}
