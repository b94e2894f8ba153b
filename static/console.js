// The console's type-ahead and keys. Without this script the same forms and links work as whole pages.
(() => {
  const board = document.getElementById("board");
  if (!board) return;
  const entry = document.getElementById("entry");
  const input = document.getElementById("text");
  const PANELS = ["differential", "findings", "why", "next", "decision"];

  // Links that only change the view swap the board. The address keeps the view, for reload and for later posts.
  board.addEventListener("click", async (event) => {
    const link = event.target.closest("a[data-view]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    await htmx.ajax("get", link.href, { source: board, target: board });
    const panel = document.getElementById(link.dataset.view);
    if (panel && !document.getElementById(link.id)) panel.focus({ preventScroll: true });
    if (panel?.getBoundingClientRect().top > innerHeight - 100) panel.scrollIntoView();
  });
  addEventListener("popstate", () => location.hash || location.reload());

  // A button that was pressed may be gone after the swap. The keyboard then carries on from its panel.
  let lastPanel = null;
  document.addEventListener("htmx:beforeSwap", () => {
    lastPanel = document.activeElement.closest("#board .card, #doubt")?.id;
  });
  document.addEventListener("htmx:afterSwap", () => {
    document.querySelector("main > .notice.info")?.remove(); // it was about the board that came with the page
    if (!lastPanel || document.activeElement !== document.body) return;
    (document.getElementById(lastPanel) ?? document.getElementById("findings")).focus({ preventScroll: true });
  });

  document.addEventListener("keydown", (event) => {
    const panel = event.altKey && document.getElementById(PANELS[event.code.replace("Digit", "") - 1]);
    // On some keyboards Alt and a digit is how a sign such as | is typed.
    if (panel && !/^[|@#[\]{}\\]$/.test(event.key)) {
      event.preventDefault();
      panel.focus();
    }
    if (event.key === "Escape") input?.focus();
  });
  if (!entry) return;

  const list = document.getElementById("offers");
  let offers = [];
  let offersFor = "";
  let active = -1;
  let asking = null;
  for (const [name, value] of Object.entries({ role: "combobox", "aria-autocomplete": "list", "aria-controls": "offers" })) {
    input.setAttribute(name, value);
  }

  function show(found, text) {
    [offers, offersFor] = [found, text];
    list.replaceChildren(...offers.map(option));
    list.hidden = !offers.length;
    input.setAttribute("aria-expanded", !list.hidden);
    choose(offers.length ? 0 : -1);
  }

  function option(offer, place) {
    const item = Object.assign(document.createElement("li"), { id: `offer-${place}`, role: "option" });
    const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    item.append(`${offer.name}: `, part("b", offer.answer), part("small", offer.via));
    item.addEventListener("mousedown", (event) => event.preventDefault());
    item.addEventListener("click", () => submit(offer));
    return item;
  }

  function choose(place) {
    active = place;
    for (const [each, item] of [...list.children].entries()) item.ariaSelected = each === place;
    if (place < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `offer-${place}`);
  }

  function close() {
    asking?.abort();
    show([], "");
  }

  async function suggest() {
    const text = input.value;
    if (!text.trim() || text.length > 200) return close();
    asking?.abort();
    asking = new AbortController();
    try {
      const reply = await fetch(`${entry.dataset.suggest}?${new URLSearchParams({ q: text })}`, { signal: asking.signal });
      show((await reply.json()).offers, text);
    } catch {
      // Overtaken by the next key, or offline. Enter still sends the text as it stands.
    }
  }

  // Entries go one at a time and in order, so typing never waits. One that fails stays at the head until it gets through.
  const waiting = [];
  let sending = false;

  function send() {
    if (sending || !waiting.length) return;
    sending = true;
    htmx.ajax("post", location.href, { source: entry, target: board, values: waiting[0] }).catch(() => {});
  }

  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    const mine = detail.requestConfig?.formData.get("request_id") === waiting[0]?.request_id;
    if (mine) sending = false;
    if (mine && detail.successful) waiting.shift();
    if (detail.successful) setTimeout(send);
  });

  function submit(offer) {
    if (!input.value.trim()) return;
    const request_id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    waiting.push({ text: input.value, request_id, ...(offer && { do: offer.order }) });
    input.value = "";
    close();
    send();
  }

  entry.addEventListener("submit", (event) => {
    event.preventDefault();
    // Suggestions for what was typed a moment ago must not stand in for what is there now.
    submit(offersFor === input.value ? offers[active] : null);
  });
  addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

  input.addEventListener("input", suggest);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (!move) return;
    event.preventDefault();
    if (offers.length) choose((active + move + offers.length) % offers.length);
    else suggest();
  });

  // A one-line field turns line breaks into spaces, which would let a "no" run on into the next line.
  input.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    if (!/[\r\n]/.test(text)) return;
    event.preventDefault();
    input.setRangeText(text.trim().replace(/\s*[\r\n]+\s*/g, "; "), input.selectionStart, input.selectionEnd, "end");
    suggest();
  });

  show([], "");
})();
