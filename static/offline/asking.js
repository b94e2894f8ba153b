// "Ask an expert" in a saved guide. The words and the form are in templates/offline/asking.html.
import { keepForm } from "./outbox.js";
import { addressOf } from "./sessions.js";
import { fill } from "./shelf.js";
import { sendNow } from "./upkeep.js";

export function offerAsking() {
  const template = document.getElementById("asking");
  let part = null;

  function open() {
    if (part) fill(part, { open: true }).querySelector("h2").focus();
  }

  async function send(event, session) {
    event.preventDefault();
    const form = event.target;
    const fields = new FormData(form);
    fields.set("language", document.documentElement.lang.toLowerCase());
    form.inert = true;
    const kept = await keepForm(session, `${addressOf(session)}ask/`, fields, form.dataset.outbox).catch(() => null);
    form.inert = false;
    if (!kept) return fill(part, { open: true, full: true });
    form.remove();
    fill(part, { kept: true }).querySelector("[role=status]").focus();
    sendNow();
  }

  // Puts the offer before an element of the result.
  function offer(session, place) {
    if (!template) return;
    part = fill(template.content.firstElementChild.cloneNode(true), { closed: true });
    part.querySelector("[data-open]").addEventListener("click", open);
    part.querySelector("form").addEventListener("submit", (event) => send(event, session));
    place.before(part);
  }

  return { offer, open };
}
