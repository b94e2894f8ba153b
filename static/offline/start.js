// The page of a saved or static guide. It gives the player its sessions, keeps them, and has them sent.
import { offerFor, openForm, showAsked } from "./asking.js";
import { guideFor, holdOpen, savedGuides } from "./guides.js";
import { load } from "./player.js";
import { offerSaving } from "./saving.js";
import { addressOf, append, idIn, newSession } from "./sessions.js";
import { showShelf } from "./shelf.js";
import { ROOT, amend, get, put, watch } from "./store.js";
import { keepUp, letThrough, sendSoon } from "./upkeep.js";

const about = JSON.parse(document.getElementById("about").textContent);
const frontPage = about.sync ? about.address : location.pathname;
const orNothing = (reading) => reading.catch(() => undefined); // a browser may refuse all storage

// The sessions that this page has shown, each with how much of its log is in storage.
const opened = new Map();
const stored = new Map();

function adopt(session) {
  opened.set(session.id, session);
  stored.set(session.id, session.log.length);
  return session;
}

async function keep(session) {
  const before = stored.get(session.id);
  const lost = () => {
    stored.set(session.id, Math.min(before, stored.get(session.id)));
    document.getElementById("unkept").hidden = false;
  };
  const writing = stored.has(session.id) ? append(session.id, session.log.slice(before), session.finished, lost) : put("sessions", session);
  const kept = await orNothing(writing);
  if (kept) adopt(Object.assign(session, kept));
  document.getElementById("unkept").hidden = Boolean(kept);
  if (about.sync) sendSoon();
}

async function begin(group) {
  const latest = (await orNothing(savedGuides()))?.find(({ slug }) => slug === about.slug);
  const session = await newSession(latest ?? about, group);
  opened.set(session.id, session);
  await keep(session);
  if (session.version === about.version) return session;
  // A newer version was saved while this page was open, and the service worker has its page.
  location.assign(addressOf(session));
  return new Promise(() => {});
}

// The server's address of a screen, such as /s/…/q/3/, as the player writes it.
function screenAt(address) {
  const { pathname, search } = new URL(address, location.href);
  return about.sync ? `#/${pathname.split("/").slice(3).join("/")}${search}` : "#/";
}

async function resume(session) {
  const { tap } = session;
  const here = location.hash.startsWith("#/") ? location.hash : screenAt(tap?.address ?? location.href);
  const asking = here === "#/ask/";
  history.replaceState(null, "", addressOf(session) + (asking ? "#/result/" : here));
  if (tap?.fields) {
    const form = new FormData();
    for (const [name, value] of tap.fields) form.append(name, value);
    await player.submit(here, form);
  } else {
    player.show(session);
  }
  if (asking && offerFor(session)) openForm(offerFor(session));
  if (tap) await amend("sessions", session.id, { tap: null });
}

// Signing out in another tab, or deleting the case, must not leave it on this screen.
async function leaveIfGone() {
  const id = idIn(location);
  const session = stored.has(id) && (await get("sessions", id));
  if (saved?.account && !(await guideFor(about))) location.replace(ROOT);
  else if (stored.has(id) && (!session || session.hidden)) location.replace(frontPage);
}

const [player, saved, found] = await Promise.all([load(document), orNothing(guideFor(about)), orNothing(get("sessions", idIn(location) ?? ""))]);
Object.assign(player, { onStart: begin, onChange: keep });
const shelf = document.getElementById("shelf");
const shelfsPlace = shelf.parentElement;
const redrawShelf = showShelf(() => idIn(location));

document.addEventListener("player:drawn", ({ detail: { screen, session } }) => {
  // Each screen has its session's ordinary address, which opens with or without a signal.
  const address = new URL(screen ? addressOf(session) + location.hash : frontPage, location.href).href;
  if (address !== location.href) history.replaceState(history.state, "", address);
  const code = player.stage.querySelector(".laboratory");
  if (code) code.after(shelf);
  else if (shelf.parentElement !== shelfsPlace) shelfsPlace.append(shelf);
  redrawShelf();
  const offer = code && offerFor(session);
  // As on the site, it comes before the diagnoses unless one of them is likely.
  const first = offer && screen.verdict.code !== "most_likely" && player.stage.querySelector(".diagnosis");
  if (first) first.before(offer);
  else if (offer) (player.stage.querySelector(".otherwise") ?? code).after(offer);
  if (offer) showAsked(offer, session);
});

// Back may lead to another path, of which the player is not told: the front page, or an earlier case.
addEventListener("popstate", () => {
  const id = idIn(location);
  if (id && !opened.has(id)) location.reload();
  else if (opened.get(id) !== player.session || !player.home.hidden) player.show(opened.get(id));
});

document.body.classList.add("playing");
if (found?.version === about.version && !found.hidden) await resume((player.session = adopt(found)));
else player.show(null);

if (saved) holdOpen(saved);
watch(leaveIfGone);
offerSaving();
letThrough((url, source) => source.href && !url.hash && url.origin === location.origin);
// Each language of a static guide has a listing of its own, and the saved guide follows the page that she has open.
keepUp((guide) => guide.slug === about.slug, about.sync ? null : document.getElementById("saving").dataset.source);
