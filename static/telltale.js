// The rules that every page gets: see docs/architecture.md.
document.documentElement.classList.add("js");

(() => {
  const on = (name, listener, capture) => addEventListener(name, listener, capture);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const banner = () => document.getElementById("connection");
  const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
  const posts = (form) => form?.getAttribute("method") === "post";
  const halt = (event) => (event.preventDefault(), event.stopImmediatePropagation());

  // A second tap on the spot that has just led somewhere was meant for the last screen. Keys are never held back.
  const TAP_MS = 400;
  const TAP_PIXELS = 48;
  let tap = null;
  let memory = {};
  try { memory = sessionStorage; } catch {} // refused wherever cookies are
  const noteTap = () => tap && (memory.tap = JSON.stringify(tap));

  on("click", (event) => {
    if (!event.isTrusted) return;
    tap = event.detail ? { at: performance.timeOrigin + event.timeStamp, x: event.clientX, y: event.clientY } : null;
    const last = JSON.parse(memory.tap ?? "null");
    if (!tap || !last || Math.abs(tap.at - last.at) > TAP_MS || Math.hypot(tap.x - last.x, tap.y - last.y) > TAP_PIXELS) return;
    halt(event);
    noteTap();
  }, true);

  on("keydown", () => (tap = null), true);

  // Work is what someone changed in a form that posts, or what came back refused or still to be used (`data-pending`).
  const touched = new Set();
  let agreed = false;
  let accepted = null; // the form whose reply is leading to another page
  const guarded = (field) => posts(field.form) && !field.closest("[data-unguarded], #changelist") && !field.form.querySelector("[type=password]");
  const ticks = (field) => /checkbox|radio/.test(field.type);

  function changed(field) {
    if (!field.options) return ticks(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
    const options = [...field.options];
    const first = !field.multiple && !options.some((each) => each.defaultSelected) && options[0];
    return options.some((each) => each.selected !== (each.defaultSelected || each === first));
  }

  function unsaved(sent) {
    const refused = all("form:has([aria-invalid=true]) :is([type=text], textarea, [aria-invalid=true]), [data-pending]").filter((field) => field.value && !ticks(field));
    return [...[...touched].filter(changed), ...refused].filter((field) => field.isConnected && guarded(field) && field.form !== sent);
  }

  const forget = (form) => touched.forEach((field) => field.form === form && touched.delete(field));
  on("input", ({ target }) => touched.add(target), true);
  // Agreeing to leave holds for one departure, which may turn out to be a download.
  on("beforeunload", (event) => {
    if (!agreed && (unsent || unsaved(accepted).length)) event.preventDefault();
    [agreed, accepted] = [false, null];
  });

  // A failed request: how to send it again, and what to do after it.
  let retry = null;
  let unsent = null;
  let afterwards = null;
  let doubtful = false;
  let probed = false;
  const contentOf = (data) => JSON.stringify([...data].filter(([name]) => name !== "request_id"));

  function showFailure(again, refused = false, full = false) {
    [retry, doubtful] = [again, !refused];
    banner().querySelector("[data-lost]").hidden = refused || full;
    banner().querySelector("[data-full]").hidden = !full;
    banner().querySelector("[data-refused]").hidden = !refused;
    banner().hidden = false;
    banner().querySelector("button").focus();
  }

  function tryAgain() {
    const again = retry;
    retry = null;
    banner().hidden = true;
    again?.();
  }

  function failed({ detail: { xhr, requestConfig: sent, target } }) {
    if (!sent) return;
    const { elt, verb, path, formData, triggeringEvent: cause } = sent;
    const refused = xhr.status >= 400 && xhr.status < 500 && xhr.status !== 429;
    afterwards = null;
    if (refused || !elt.isConnected) return (unsent = null), showFailure(() => location.reload(), true);
    if (verb !== "post") return unsent || showFailure(() => htmx.ajax(verb, path, { source: elt, target }));
    const shown = () => elt.elements && contentOf(new FormData(elt));
    const before = shown();
    unsent = { form: elt, formData, lost: !xhr.status, edited: () => shown() !== before };
    // A form is sent as it now stands, by its main button if it was changed meanwhile.
    const button = () => (shown() !== before && elt.querySelector("button:not([name], [type=button], [form])")) || cause.submitter;
    const again = () => (cause?.type === "submit" ? send(elt, button())() : htmx.ajax(verb, path, { source: elt, target, values: formData }));
    showFailure(again, false, xhr.status === 507);
  }

  for (const name of ["sendError", "timeout", "responseError"]) on(`htmx:${name}`, failed);
  on("online", () => retry && doubtful && !unsent?.edited() && tryAgain());

  // The same content keeps its request id, so that the server can tell a repeat from a change of mind.
  on("htmx:configRequest", ({ detail: { verb, formData } }) => {
    if (verb !== "post" || formData.has("request_id")) return;
    formData.set("request_id", unsent && contentOf(unsent.formData) === contentOf(formData) ? unsent.formData.get("request_id") : newId());
  });

  // Whether a link or button may go ahead now. If not, `redo` may do it later. `within` is the part that it replaces.
  function mayGo(form, redo, within = document) {
    noteTap();
    const waiting = unsent && unsent.form !== form;
    if (waiting && unsent.lost) return (afterwards = redo), tryAgain(), false;
    if (within === document && (doubtful || !navigator.onLine)) {
      // A page that fails to load would leave only the browser's own error.
      const reached = () => ((doubtful = false), (probed = true), redo(), (probed = false));
      if (!probed) return fetch(document.querySelector("[rel=icon]").href, { cache: "no-store" }).then(reached, () => showFailure(redo)), false;
    }
    const lost = unsaved(form).filter((field) => within.contains(field));
    if ((waiting || lost.length) && !confirm(banner().dataset.unsaved)) return lost[0]?.focus(), false;
    if (within !== document) lost.forEach((field) => touched.delete(field));
    if (waiting) unsent = null;
    // A confirmation is the reply to a post, which Back cannot fetch again. The page that it came from takes its place.
    const back = document.querySelector("[data-back]")?.dataset.back;
    if (back && within === document) history.replaceState(null, "", back);
    return true;
  }

  const follow = (link) => () => (link.isConnected ? link.click() : location.assign(link.href));
  // htmx learns which button it was only from a click.
  const send = (form, button) => () => (button?.isConnected ? button.click() : form.isConnected && form.requestSubmit());

  on("click", (event) => {
    if (event.target.closest("#connection button")) tryAgain();
    if (event.target.closest("[data-print]")) print();
    const link = event.target.closest("a[href]:not([target], [download])");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link.hash && link.href.split("#")[0] === location.href.split("#")[0]) return;
    // A swap may have changed the address since the page was made.
    if (link.matches("[data-sign-in]") && link.search) link.search = new URLSearchParams({ next: location.pathname + location.search });
    if (mayGo(null, follow(link))) agreed = true;
    else event.preventDefault();
  });

  on("submit", (event) => {
    const { target: form, submitter } = event;
    if (event.defaultPrevented) return;
    if (!mayGo(submitter?.matches("[data-ignores-fields]") ? null : form, send(form, submitter))) return event.preventDefault();
    agreed = true;
    forget(form);
    if (!form.form_stamp || !form.matches(":not([autocomplete=off]):has(input:not([type=hidden]), select, textarea)")) return;
    history.replaceState({ ...history.state, sent: [shapeOf(form), form.csrfmiddlewaretoken.value, form.form_stamp.value] }, "");
  });

  // Back loads a page afresh and refills its fields. With its old stamp, the same form is still known for a repeat.
  const shapeOf = (form) => [form.getAttribute("action"), ...[...form.elements].map((field) => field.name)].join();
  function restamp() {
    if (performance.getEntriesByType("navigation")[0]?.type !== "back_forward" || !history.state?.sent) return;
    const [shape, token, stamp] = history.state.sent;
    const form = [...document.forms].find((each) => shapeOf(each) === shape);
    if (form?.form_stamp?.value.split(":")[0] !== stamp.split(":")[0]) return;
    [form.csrfmiddlewaretoken.value, form.form_stamp.value] = [token, stamp];
  }

  function beforeSwap(event) {
    const { elt, target, triggeringEvent: cause } = event.detail;
    if (!/^(click|submit)$/.test(cause?.type)) return;
    const form = elt.closest("form");
    const redo = elt.href ? follow(elt) : elt === form ? send(form, cause.submitter) : () => elt.click();
    if (!mayGo(event.detail.verb === "post" ? form : null, redo, target)) event.preventDefault();
  }

  for (const source of ["htmx", "player"]) on(`${source}:confirm`, beforeSwap);

  on("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig: sent } }) => {
    if (xhr.status >= 400) return;
    doubtful = false;
    if (sent.verb === "post") forget(sent.elt.closest("form"));
    if (sent.verb === "post" && xhr.getResponseHeader("HX-Redirect")) accepted = sent.elt.closest("form");
    if (unsent && sent.elt !== unsent.form) return;
    unsent = retry = null;
    banner().hidden = true;
    if (afterwards) setTimeout(afterwards);
    afterwards = null;
  });

  // What is unsaved in a part that is swapped goes back into the same fields.
  const nameOf = (field) => [field.form?.getAttribute("id"), field.form?.getAttribute("action"), field.name, ticks(field) && field.value].join();
  let carried = [];
  on("htmx:beforeSwap", () => (carried = [...touched].filter(changed).filter(guarded).map((field) => [field, nameOf(field)])));
  on("htmx:afterSwap", () => {
    for (const [old, name] of carried.splice(0).filter(([field]) => !field.isConnected)) {
      const field = all("input, select, textarea").find((each) => nameOf(each) === name);
      touched.delete(old);
      if (!field) continue;
      const property = ticks(field) ? "checked" : field.type === "file" ? "files" : "value";
      field[property] = old[property];
      touched.add(field);
    }
  });

  // An error is brought into view, and the keyboard goes to its field.
  function showError(within) {
    const errors = all("[aria-invalid=true], .errorlist, .notice.error, .notice.bad[role=alert]:not([hidden])", within);
    const error = errors.find((each) => each.matches("input:not([type=hidden]), select, textarea")) ?? errors[0];
    if (!error) return;
    for (let fold = error; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    if (error.tabIndex < 0) error.tabIndex = -1;
    error.focus({ preventScroll: true });
    error.scrollIntoView({ block: "center" });
  }

  on("htmx:afterSettle", ({ target }) => setTimeout(() => document.activeElement.matches("[role=combobox]") || showError(target)));
  on("DOMContentLoaded", () => {
    restamp();
    showError(document);
    document.querySelector("[data-send-at-once]")?.submit();
  });
})();
