// Saved guides. Each edition has a cache of its own, and a record with the server's listing of it and
//   ready     all its files are there
//   retired   no new case starts on it; it stays while a session needs it
//   account   whose it is, if it is not public
//   saved, language   when it was last checked, and on a page in which language
import { isRunning, isWaiting } from "./sessions.js";
import { NAME, ROOT, all, alone, amend, get, put, remove } from "./store.js";

const AT_ONCE = 4;
const FILE_MS = 60_000;
const CHECK_EVERY_MS = 3_600_000;

export const canSave = () => isSecureContext && "serviceWorker" in navigator && "locks" in navigator;

const newestFirst = async () => (await all("guides")).filter((guide) => guide.ready).sort((a, b) => Boolean(a.retired) - Boolean(b.retired) || b.saved - a.saved);
export const savedGuides = async () => (await newestFirst()).filter((guide) => !guide.retired);
export const guideFor = async (session) => (await newestFirst()).find((guide) => guide.slug === session.slug && guide.version === session.version);
export const savedFile = (guide, address) => caches.match(address, { cacheName: guide.id, ignoreVary: true });

async function download(address) {
  const response = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(FILE_MS) });
  if (response.status !== 429) return response;
  // A whole class may be saving it from one address.
  await new Promise((resolve) => setTimeout(resolve, 1000 * (Number(response.headers.get("Retry-After")) || 10)));
  return download(address);
}

// Saves the edition that `source` now lists. A save that was cut short goes on from where it was.
export const save = (source, progress = () => {}) => alone("guides", async () => {
  const response = await download(source);
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  const { files, page, ...listing } = await response.json();
  const absolute = (address) => new URL(address, response.url).pathname;
  const id = `${NAME}${listing.slug}:${listing.edition}`;
  const checked = { saved: Date.now(), language: document.documentElement.lang };
  const guide = { ...listing, ...checked, id, source: response.url, address: absolute(listing.address) };
  const cache = await caches.open(id);
  const present = new Set((await cache.keys()).map((request) => new URL(request.url).pathname));
  const missing = [page, ...files].map(absolute).filter((address) => !present.has(address));
  if (missing.length || !(await get("guides", id))) await put("guides", { ...guide, ready: false });
  const fetchMissing = async () => {
    for (let address; (address = missing.shift()); progress(1 - missing.length / (files.length + 1))) {
      // A picture's address names its content, so an earlier edition's copy will do.
      const file = (address.includes("/pictures/") && (await caches.match(address, { ignoreVary: true }))) || (await download(address));
      const another = (file.headers.get("Edition") ?? listing.edition) !== listing.edition;
      if (!file.ok || another || (file.redirected && listing.sync)) throw new Error(address);
      // Some web hosts redirect index.html, and a browser shows no page that came that way.
      await cache.put(address, new Response(await file.blob(), file));
    }
  };
  const failure = (await Promise.allSettled(Array.from({ length: AT_ONCE }, fetchMissing))).find((each) => each.reason);
  if (failure) throw failure.reason;
  await startWorker();
  // She may have removed it, or signed out, meanwhile.
  if (!(await amend("guides", id, { ...guide, page: absolute(page), ready: true, retired: false }))) return caches.delete(id);
  await retire((other) => other.slug === guide.slug && other.id !== id);
});

async function startWorker() {
  await navigator.serviceWorker.register(`${ROOT}service-worker.js`, { type: "module", updateViaCache: "none" });
  await navigator.serviceWorker.ready;
}

async function retire(matches) {
  for (const guide of (await all("guides")).filter(matches)) await amend("guides", guide.id, { retired: true });
}

export async function removeGuides(matches) {
  for (const guide of (await all("guides")).filter(matches)) {
    // The record goes last, so that a removal which is cut short is taken up again.
    await amend("guides", guide.id, { ready: false, retired: true });
    await caches.delete(guide.id);
    await remove("guides", guide.id);
  }
}

// Picks up a new version or another language. `urgent` says which guides not to leave for their hourly check.
export async function refresh(account, urgent, listing) {
  const wanted = (await all("guides")).filter((guide) => !guide.retired && (!guide.account || guide.account === account));
  const stale = (guide) => guide.language !== document.documentElement.lang || Math.abs(Date.now() - guide.saved) > CHECK_EVERY_MS;
  const due = wanted.filter((guide) => urgent(guide) || !guide.ready || stale(guide));
  for (const { source, slug, account: owner } of new Map(due.map((guide) => [guide.slug, guide])).values()) {
    await save(listing ?? source).catch(({ status }) => {
      const same = (guide) => guide.slug === slug;
      if (status === 404 && owner) return removeGuides(same);
      if (status === 404 || status === 410) return retire(same);
    });
  }
}

// While a page shows a guide, it is not cleared away.
export const holdOpen = (guide) => navigator.locks?.request(guide.id, { mode: "shared" }, () => new Promise(() => {}));

export const clearAway = () => alone("guides", async () => {
  const needed = new Set((await navigator.locks.query()).held.map((lock) => lock.name));
  for (const session of await all("sessions")) if (isRunning(session) || isWaiting(session)) needed.add((await guideFor(session))?.id);
  await removeGuides((guide) => guide.retired && !needed.has(guide.id));
  const kept = new Set((await all("guides")).map((guide) => guide.id));
  for (const name of await caches.keys()) if (name.startsWith(NAME) && !name.slice(NAME.length).includes("/") && !kept.has(name)) await caches.delete(name);
});
