// What any open page does for this device: send what waits, pick up new versions, and clear away what is done with.
import { canSave, clearAway, refresh } from "./guides.js";
import { countWaiting, send } from "./outbox.js";
import { forgetOldSessions } from "./sessions.js";
import { ROOT, all, watch } from "./store.js";
import { askServer } from "./visitor.js";

const COOKIE_SECONDS = 400 * 86_400; // the most that browsers allow
const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 16_000;

let retry = null;
let pause = FIRST_RETRY_MS;
let sending = false;
let more = false;

// A weak signal comes and goes with no event to say so, and so does a server. Resolves to whether it got through.
export async function sendNow(options) {
  clearTimeout(retry);
  [retry, sending, more] = [null, true, false];
  const through = await send(options).then(() => true, () => false);
  sending = false;
  if (through) {
    pause = FIRST_RETRY_MS;
    if (more) sendSoon();
  } else {
    clearTimeout(retry);
    retry = setTimeout(() => document.hidden || sendNow(), pause);
    pause = Math.min(2 * pause, LAST_RETRY_MS);
    navigator.serviceWorker.ready.then((worker) => worker.sync?.register("outbox")).catch(() => {});
  }
  return through;
}

export function sendSoon() {
  more = true;
  if (canSave() && !sending && !retry) sendNow();
}

const isInUse = () => Promise.all([all("guides"), all("sessions")]).then((tables) => tables.flat().length > 0, () => false);

// `urgent` picks the guides to check at once. A static guide gives its listing, and has no server to ask or send to.
export function keepUp(urgent, staticListing = null) {
  if (!canSave()) return;
  const server = !staticListing;
  async function round() {
    if (!(await isInUse())) return;
    const visitor = server ? await askServer().catch(() => null) : { account: 0 };
    if (await countWaiting()) await sendNow({ known: visitor });
    if (visitor) await refresh(visitor.account, urgent, staticListing);
    await forgetOldSessions();
    await clearAway();
  }
  // The cookie tells the server to put these scripts on its pages, and a session's state.
  const tellServer = async () => (document.cookie = `offline=1; path=${ROOT}; samesite=lax; max-age=${(await isInUse()) ? COOKIE_SECONDS : 0}`);
  if (server) watch(tellServer, ["guides"]);
  if (server) tellServer();
  addEventListener("online", round);
  document.addEventListener("visibilitychange", () => document.hidden || round());
  round();
}

// With no network, telltale.js holds back every link and form. The service worker can answer for these.
export function letThrough(isSaved) {
  for (const name of ["click", "submit"]) {
    addEventListener(name, (event) => {
      const source = event.target.closest(name === "click" ? "a[href]:not([hx-get])" : "form:not([hx-post])");
      const url = source && new URL(source.href ?? source.getAttribute("action") ?? "", location.href);
      if (url && !navigator.onLine && isSaved(url, source)) event.stopImmediatePropagation();
    }, true);
  }
}
