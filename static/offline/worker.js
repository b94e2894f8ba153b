// The service worker. The site comes first, and a saved guide stands in when it fails, hangs or is down.
// It stores nothing itself, so no page of anyone's is ever in a cache.
import { guideFor, savedFile, savedGuides } from "./guides.js";
import { send } from "./outbox.js";
import { addressOf, idIn, isWaiting, newSession } from "./sessions.js";
import { ROOT, get, put } from "./store.js";

const PATIENCE_MS = 4000;
const SAVED_SIZES = [640, 320]; // of pictures, as in diagnose/offline/guide.py

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("sync", (event) => event.waitUntil(sendUnattended()));

// The signal is back. A page that is in sight does its own sending, and failing here has the browser call again later.
async function sendUnattended() {
  if ((await clients.matchAll()).some((page) => page.visibilityState === "visible")) throw new Error("A page is sending.");
  await send();
}

addEventListener("fetch", (event) => {
  const { request } = event;
  const url = new URL(request.url);
  if (url.origin !== location.origin) return;
  const path = url.pathname.slice(ROOT.length);
  if (request.destination === "document") {
    if (request.method === "GET") event.respondWith(page(event, url).catch(() => fetch(request)));
    else if (/^kb\/[^/]+\/start\/$/.test(path)) event.respondWith(start(event, path.split("/")[1]));
  } else if (request.destination && /^(static|pictures)\//.test(path)) {
    event.respondWith(file(event, path));
  }
});

// The network's reply, unless that is no use or late and there is a stand-in.
async function orElse(request, standIn, { patient = false } = {}) {
  const reply = fetch(request);
  const late = new Promise((resolve) => patient || setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([reply.catch(() => null), late]);
  const down = !response || response.status > 500 || (response.status === 429 && !patient);
  return (down && (await standIn())) || reply;
}

// A saved page gets the scripts that were saved with it, which it asks for at once.
const savedPages = new Map();

async function show(event, guide, address = guide?.page) {
  const response = guide && (await savedFile(guide, address));
  if (response) savedPages.set(event.resultingClientId, guide);
  return response;
}

// The list of what is on this device. A static guide has only its own page.
const showDevice = async (event, [guide]) => guide && show(event, guide, guide.home ?? guide.page);

async function page(event, url) {
  const kept = idIn(url) && (await get("sessions", idIn(url)));
  const session = kept && !kept.hidden && kept;
  const guides = await savedGuides();
  const folder = url.pathname.replace(/\/index(\.[\w-]+)*$/, "/");
  const guide = session ? await guideFor(session) : guides.find(({ address }) => [folder, `${folder}/`].includes(address));
  // The server would show a session without its latest answers, and a static host with another version's questions.
  const ahead = session && (session.tap || session.local || isWaiting(session));
  const standIn = async () => (await show(event, guide)) || showDevice(event, guides);
  return (ahead && (await show(event, guide))) || orElse(event.request, standIn, { patient: !guide && url.pathname !== ROOT });
}

async function start(event, slug) {
  const form = await event.request.clone().formData();
  const guides = await savedGuides().catch(() => []);
  const guide = form.get("view") !== "console" && guides.find((each) => each.slug === slug);
  if (!guide) return orElse(event.request, () => showDevice(event, guides), { patient: true });
  const begin = async () => put("sessions", await newSession(guide, form.get("group") || guide.group));
  return orElse(event.request, async () => Response.redirect(addressOf(await begin()), 303));
}

async function file({ request, clientId }, path) {
  const anyCopy = (address) => caches.match(address, { ignoreVary: true });
  const guide = savedPages.get(clientId);
  const saved = guide ? await savedFile(guide, request.url) : path.startsWith("pictures/") && (await anyCopy(request.url));
  // A guide is saved with each picture in one size.
  const addresses = [request.url, ...SAVED_SIZES.map((size) => request.url.replace(/\d+\.webp$/, `${size}.webp`))];
  return saved || orElse(request, async () => (await Promise.all(addresses.map(anyCopy))).find(Boolean));
}
