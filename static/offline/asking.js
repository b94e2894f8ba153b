// "Ask an expert" in a saved guide. The words and the form are in templates/offline/asking.html.
import { keepForm } from "./outbox.js";
import { addressOf } from "./sessions.js";
import { fill } from "./shelf.js";
import { all } from "./store.js";
import { sendNow } from "./upkeep.js";

// One for each session, so that what she has typed is still there after Back and Forward.
const offers = new Map();

export const openForm = (offer) => fill(offer, { open: true }).querySelector("h2").focus();

// Nothing, if nobody answers for this guide.
export function offerFor(session) {
  const template = document.getElementById("asking");
  if (!template || offers.has(session.id)) return offers.get(session.id);
  const offer = fill(document.importNode(template.content.firstElementChild, true), { closed: true });
  offer.querySelector("[data-open]").addEventListener("click", () => openForm(offer));
  offer.querySelector("form").addEventListener("submit", (event) => (event.preventDefault(), send(event.target, offer, session)));
  return offers.set(session.id, offer).get(session.id);
}

// If she has asked already, the list that says so comes before the offer, lest she ask twice.
export async function showAsked(offer, session) {
  const forms = await all("forms").catch(() => []);
  if (offer.isConnected && forms.some((form) => form.session === session.id)) offer.before(document.getElementById("shelf"));
}

async function send(form, offer, session) {
  const fields = new FormData(form);
  form.inert = true;
  const kept = await keepForm(session, `${addressOf(session)}ask/`, fields, form.dataset.outbox).catch(() => null);
  form.inert = false;
  if (!kept) return fill(offer, { open: true, full: true });
  // The list of what is waiting takes the form's place, and says how it fares.
  const shelf = document.getElementById("shelf");
  offers.delete(session.id);
  offer.replaceWith(shelf);
  shelf.focus();
  sendNow();
}
