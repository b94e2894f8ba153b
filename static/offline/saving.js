// "Save for offline use" on a guide's page. All the words are in templates/offline/saving.html.
import { canSave, removeGuides, save, savedGuides } from "./guides.js";
import { fill, sizeOf } from "./shelf.js";
import { watch } from "./store.js";
import { askServer } from "./visitor.js";

export function offerSaving() {
  const part = document.getElementById("saving");
  if (!part) return;
  if (!canSave()) return void fill(part, { insecure: !isSecureContext, unable: isSecureContext });
  const { slug, source } = part.dataset;
  let state = {};
  let installer = null;

  async function draw() {
    const guide = (await savedGuides()).find((each) => each.slug === slug);
    const ready = Boolean(guide);
    fill(part, { ...state, ready, unsaved: !ready && !state.saving, saving: !ready && state.saving, size: guide && sizeOf(guide.bytes), installable: installer });
  }

  async function saveNow() {
    state = { saving: true };
    draw();
    navigator.storage?.persist?.(); // or the browser may clear it all when the phone is nearly full
    const shown = (share) => (part.querySelector("progress").value = share);
    // Her cases are to be her account's, so the device must know who she is before the signal goes.
    const known = "exported" in part.dataset ? Promise.resolve() : askServer();
    state = await known.then(() => save(source, shown)).then(() => ({}), (error) => (error.name === "QuotaExceededError" ? { full: true } : { failed: true }));
    await draw();
    part.querySelector("[data-if=ready]:not([hidden]), [data-save]").focus();
  }

  part.querySelector("[data-save]").addEventListener("click", saveNow);
  part.querySelector("[data-remove]").addEventListener("click", ({ target }) => confirm(target.dataset.remove) && removeGuides((guide) => guide.slug === slug));
  part.querySelector("[data-install]").addEventListener("click", () => (installer.prompt(), (installer = null), draw()));
  addEventListener("beforeinstallprompt", (event) => (event.preventDefault(), (installer = event), draw()));
  addEventListener("appinstalled", saveNow);
  watch(draw, ["guides"]);
  draw().catch(() => fill(part, { unable: true }));
}
