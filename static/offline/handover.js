// An online interview on a saved guide. Each screen brings the session's state, which is kept; when a tap does not
// get through, it is kept too, and the saved guide takes over.
import { guideFor } from "./guides.js";
import { keepForm } from "./outbox.js";
import { addressOf, mirror } from "./sessions.js";
import { all, get, remove, watch } from "./store.js";
import { sendNow } from "./upkeep.js";

const PATIENCE_MS = 4000;
const FORM_PATIENCE_MS = 10_000;

export const stateOnPage = () => JSON.parse(document.getElementById("handover")?.textContent ?? "null");

function leaveFor(address) {
  document.body.dataset.unguarded = ""; // what she entered is kept, so telltale.js need not ask
  location.assign(address);
}

export async function standBy() {
  if (!stateOnPage()) return;
  let playable = false;
  const check = async () => (playable = Boolean(await guideFor(stateOnPage())));
  const keep = async () => (await all("guides")).some((guide) => guide.slug === stateOnPage().slug) && mirror(stateOnPage());
  addEventListener("htmx:afterSwap", keep);
  addEventListener("htmx:configRequest", ({ detail }) => playable && (detail.timeout = PATIENCE_MS));

  async function takeOver(event) {
    const { xhr, requestConfig: sent } = event.detail;
    const unreachable = !xhr.status || xhr.status > 500 || xhr.status === 429;
    if (!playable || !unreachable || !sent || "outbox" in sent.elt.dataset) return;
    event.stopImmediatePropagation();
    if (!/^(click|submit)$/.test(sent.triggeringEvent?.type)) return; // a search as she types: her ticks stay
    const tap = { address: sent.path, fields: sent.verb === "post" ? [...sent.formData] : null };
    await mirror(stateOnPage(), { tap });
    leaveFor(addressOf(stateOnPage()));
  }
  for (const name of ["sendError", "timeout", "responseError"]) addEventListener(`htmx:${name}`, takeOver, true);

  // A form with photos goes by the outbox, so that a signal which fails halfway through the upload loses nothing.
  let refused = false;
  addEventListener("submit", async (event) => {
    const form = event.target;
    if (!playable || refused || !("outbox" in form.dataset) || event.defaultPrevented) return;
    event.preventDefault();
    event.stopPropagation();
    const fields = new FormData(form);
    [form.inert, form.ariaBusy] = [true, "true"];
    const { id, address } = await keepForm(stateOnPage(), form.getAttribute("action"), fields, form.dataset.outbox).catch(() => ({}));
    await Promise.race([sendNow(), new Promise((resolve) => setTimeout(resolve, FORM_PATIENCE_MS))]);
    const kept = id && (await get("forms", id));
    if (!kept || kept.refused) {
      // Sent as an ordinary form, it needs no room here, and comes back with its errors beside its fields.
      if (kept) await remove("forms", id);
      [form.inert, form.ariaBusy, refused] = [false, null, true];
      form.requestSubmit();
      return void (refused = false);
    }
    const result = `${addressOf(stateOnPage())}result/`;
    if (kept.fields) await mirror(stateOnPage(), { tap: { address: result } });
    leaveFor(kept.fields ? result : address);
  }, true);

  watch(check, ["guides"]);
  await Promise.all([check(), keep()]);
}
