// For the site's own pages: a guide's page, and all others once something is kept on this device.
import { canSave, savedGuides } from "./guides.js";
import { standBy, stateOnPage } from "./handover.js";
import { countWaiting } from "./outbox.js";
import { offerSaving } from "./saving.js";
import { addressOf, idIn } from "./sessions.js";
import { showShelf } from "./shelf.js";
import { ROOT, watch } from "./store.js";
import { keepUp, letThrough, sendNow } from "./upkeep.js";
import { signOut } from "./visitor.js";

const SIGN_OUT_PATIENCE_MS = 5000;

let guides = [];
const takeStock = async () => (guides = await savedGuides().catch(() => []));

function isSaved(url, source) {
  const ofGuide = guides.some(({ address }) => url.pathname === address || url.pathname === `${address}start/`);
  return guides.length > 0 && (ofGuide || (source.href && (url.pathname === ROOT || idIn(url))));
}

let cleared = false;

async function beforeSigningOut(event) {
  const form = event.target;
  const { signOut: address, unsent } = document.getElementById("offline-script").dataset;
  if (cleared || form.getAttribute("action") !== address) return;
  event.preventDefault();
  await Promise.race([sendNow({ insist: true }), new Promise((resolve) => setTimeout(resolve, SIGN_OUT_PATIENCE_MS))]);
  // Storage that fails must not keep her signed in.
  if ((await countWaiting((record) => record.account).catch(() => 0)) && !confirm(unsent)) return;
  await signOut().catch(() => {});
  cleared = true;
  form.requestSubmit();
}

const state = stateOnPage();
// A screen of the saved guide was loaded afresh, and the site answered.
if (state && /^#\/\w/.test(location.hash)) location.replace(addressOf(state) + location.hash.slice(2));

if (self === top) offerSaving();
if (self === top && canSave()) {
  watch(takeStock, ["guides"]);
  takeStock();
  letThrough(isSaved);
  addEventListener("submit", beforeSigningOut, true);
  standBy();
  showShelf();
  const slug = document.querySelector("[rel=manifest]")?.dataset.slug;
  keepUp((guide) => guide.slug === slug || (guide.slug === state?.slug && guide.version !== state.version));
}
