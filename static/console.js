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

  const LINE_BREAK = "⏎";
  const review = document.getElementById("review");
  const list = document.getElementById("offers");
  let offers = [];
  let offersFor = "";
  let active = -1;
  let asking = null;
  for (const [name, value] of Object.entries({ role: "combobox", "aria-autocomplete": "list", "aria-controls": "offers" })) {
    input.setAttribute(name, value);
  }

  function show(found, text, doubtful = false) {
    [offers, offersFor] = [found, text];
    list.replaceChildren(...offers.map(option));
    list.hidden = !offers.length;
    input.setAttribute("aria-expanded", !list.hidden);
    choose(offers.length && !doubtful ? 0 : -1);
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

  async function suggest(event) {
    const text = input.value;
    if (!text.trim() || text.length > 200 || text.includes(LINE_BREAK)) return close();
    asking?.abort();
    asking = new AbortController();
    try {
      const reply = await fetch(`${entry.dataset.suggest}?${new URLSearchParams({ q: text })}`, { signal: asking.signal });
      const found = await reply.json();
      // Enter takes the first suggestion only for a name that is being typed. Anything else is read as it stands.
      show(found.offers, text, found.doubtful || event?.inputType === "insertFromPaste");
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

  function enqueue(values) {
    waiting.push({ ...values, request_id: crypto.getRandomValues(new Uint32Array(3)).join("-") });
    send();
  }

  // The server keeps the entry that met an ended sign-in.
  document.addEventListener("htmx:beforeOnLoad", ({ detail }) => detail.xhr.getResponseHeader("HX-Redirect") && waiting.shift());

  function submit(offer) {
    if (!input.value.trim()) return;
    if (offer?.text) {
      input.value = offer.text;
      return close();
    }
    const values = offer ? { do: offer.order } : { text: input.value.replaceAll(LINE_BREAK, "\n") };
    input.value = "";
    close();
    enqueue(values);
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
    if (offers.length) choose(((active < 0 && move < 0 ? 0 : active) + move + offers.length) % offers.length);
    else if (input.value) suggest();
    else goTo(openOffers()[0] ?? review.querySelector(".done"));
  });

  // A one-line field turns line breaks into spaces, but lists, headings and wrapped sentences depend on them.
  input.addEventListener("paste", (event) => keepLineBreaks(event, event.clipboardData.getData("text")));
  // A phone keyboard's clipboard, dictation and dropped text come without a paste event.
  input.addEventListener("beforeinput", (event) => keepLineBreaks(event, event.data ?? ""));

  function keepLineBreaks(event, text) {
    if (!/[\r\n]/.test(text.trim())) return;
    event.preventDefault();
    input.setRangeText(onOneLine(text), input.selectionStart, input.selectionEnd, "end");
    close();
  }

  function onOneLine(text) {
    return text.trim().replace(/\r\n?|\n/g, LINE_BREAK);
  }

  function giveBackRefused() {
    const refused = review.querySelector("[data-text]")?.dataset.text;
    if (refused && !input.value) input.value = onOneLine(refused);
  }

  // The review. An offer goes as soon as it is answered, and the next takes the keyboard, so keys never wait for the server.
  const openOffers = () => [...review.querySelectorAll("li:not([hidden])")];
  const goTo = (place) => (place?.querySelector("button") ?? input).focus();
  let focusedInReview = "";

  review.addEventListener("click", (event) => {
    const button = event.target.closest("button[name=review]");
    if (!button) return;
    event.preventDefault();
    if (event.detail > 1) return; // the second tap of two would land on the next offer
    const [row, rows] = [button.closest("li"), openOffers()];
    const next = row && (rows[rows.indexOf(row) + 1] ?? rows[rows.indexOf(row) - 1]);
    if (row && event.detail) return enqueue({ review: button.value }); // a tap: nothing moves under the finger yet
    if (row) row.hidden = true;
    if (!event.detail) goTo(next ?? row?.closest(".note").querySelector(".done"));
    enqueue({ review: button.value });
  });

  review.addEventListener("keydown", (event) => {
    const [row, rows] = [event.target.closest("li"), openOffers()];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const buttons = [...(row?.querySelectorAll("button") ?? [])];
    const keyed = buttons.find((button) => button.ariaKeyShortcuts === event.key.toUpperCase());
    if (!(row && move) && !keyed) return;
    event.preventDefault();
    if (move) goTo(rows[rows.indexOf(row) + move] ?? (move > 0 ? row.closest(".note").querySelector(".done") : null));
    else if (!event.repeat) keyed.click();
  });

  document.addEventListener("htmx:beforeSwap", () => {
    focusedInReview = review.contains(document.activeElement) ? document.activeElement.value : "";
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== board) return;
    const button = (value) => review.querySelector(`button[value="${value}"]`);
    for (const { review: pressed } of waiting) button(pressed)?.closest("li")?.toggleAttribute("hidden", true);
    if (focusedInReview) button(focusedInReview)?.focus();
    giveBackRefused();
  });

  show([], "");
  giveBackRefused();
})();
