// The workbench's one way of saving, and small conveniences. Every page works without them.
(() => {
  // In the questionnaire, a word and a typed figure exclude each other.
  document.addEventListener("input", ({ target }) => {
    const figure = target.closest(".chips")?.querySelector(".figure");
    if (target === figure) for (const radio of figure.parentElement.querySelectorAll(":checked")) radio.checked = false;
    else if (figure) figure.value = "";
  });

  function light({ target }) {
    const key = target.closest(".node")?.dataset.key;
    for (const edge of target.closest(".network")?.querySelectorAll(".edge") ?? []) {
      edge.classList.toggle("lit", edge.dataset.from === key || edge.dataset.to === key);
    }
  }
  document.addEventListener("mouseover", light);
  document.addEventListener("focusin", light);

  const more = document.querySelector(".extras details");
  document.addEventListener("click", ({ target }) => more && !more.contains(target) && (more.open = false));

  const work = document.getElementById("work");
  if (!work) return;
  const status = document.getElementById("save-status");
  const content = () => JSON.stringify([...new FormData(work)]);
  const shown = content();
  const unsaved = () => content() !== shown;
  const local = (url) => url.pathname + url.search + url.hash;
  work.addEventListener("input", () => status && (status.textContent = unsaved() ? status.dataset.unsaved : ""));

  // Whatever leaves the page saves it first, and the server then leads on. See knowledge/workbench/views/working.py.
  function saveAndGo(event, name, url) {
    if (!unsaved() || url.origin !== location.origin) return;
    event.preventDefault();
    const button = Object.assign(document.createElement("button"), { name, value: local(url), hidden: true });
    work.append(button);
    // A form cannot be sent from within the sending of another.
    setTimeout(() => work.requestSubmit(button));
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([target], [download], [href^='#'])");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) saveAndGo(event, "then", new URL(link.href));
  });

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form === work) return notePlace(event.submitter);
    const url = new URL(form.getAttribute("action") ?? location.href, location.href);
    if (form.method !== "get") return; // telltale.js asks first
    url.search = new URLSearchParams(new FormData(form));
    saveAndGo(event, "then", url);
  });

  // After a button that stays on the page, she is where she was, and ready to add the next.
  function notePlace(button) {
    const adding = [...work.querySelectorAll("[name^=add_]")].find((field) => field.value !== field.defaultValue && !field.options);
    const pressed = button?.name === "do" ? button.value : null;
    sessionStorage.place = JSON.stringify({ page: location.href, top: scrollY, field: adding?.id, pressed });
  }

  const place = JSON.parse(sessionStorage.place ?? "null");
  delete sessionStorage.place;
  const notice = document.querySelector("#messages .success");
  if (place?.page !== location.href || !notice) return;
  if (status) {
    status.textContent = notice.textContent;
    notice.remove();
  }
  scrollTo(0, place.top);
  (document.getElementById(place.field) ?? [...work.elements].find((each) => each.value === place.pressed))?.focus();
})();
