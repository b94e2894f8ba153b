// The grid: each cell is saved as it is left, arrow keys move about, and a picker offers the words or the values.
(() => {
  const form = document.getElementById("grid");
  if (!form) return;
  const { words, columns } = JSON.parse(document.getElementById("picker-data").textContent);
  const [title, status, choices] = ["title", "status", "choices"].map((id) => document.getElementById(`picker-${id}`));
  const grades = form.dataset.grades.split("|");
  const inputs = form.querySelectorAll("td input");
  // One request at a time: each reply renames its cell, and the next edit of that cell must carry the new name.
  let queue = Promise.resolve();
  let waiting = 0;

  // The browser's own list of words would take the arrow keys.
  for (const input of inputs) input.removeAttribute("list");

  function say(text, refused = false) {
    status.textContent = text;
    status.classList.toggle("refused", refused);
  }

  function save(input) {
    waiting += 1;
    say(form.dataset.saving);
    queue = queue.then(() => send(input)).catch(() => refuse(input, form.dataset.lost)).finally(() => (waiting -= 1));
  }

  async function send(input) {
    const sent = input.value;
    const [box] = (await telltale.post(form, { [input.name]: sent })).boxes;
    if (box?.field) {
      input.name = `box:${box.field}`;
      input.nextElementSibling.textContent = box.figure;
      input.parentElement.className = box.shade;
      const untouched = input.value === sent;
      input.defaultValue = box.text;
      if (!box.problem && untouched) input.value = box.text;
    }
    if (box?.problem) return refuse(input, box.problem);
    accept(input);
    const refused = Boolean(form.querySelector("td.refused"));
    say(document.activeElement.title || form.dataset[refused ? "unsaved" : "saved"], refused);
  }

  function refuse(input, problem) {
    input.parentElement.classList.add("refused");
    input.setAttribute("aria-invalid", "true");
    input.title = problem;
    say(`${input.ariaLabel}: ${problem}`, true);
  }

  function accept(input) {
    input.parentElement.classList.remove("refused");
    input.removeAttribute("aria-invalid");
    input.title = "";
  }

  function move(input, down, right) {
    const cell = input.parentElement;
    const rows = cell.closest("table").rows;
    let [row, column] = [cell.parentElement.rowIndex + down, cell.cellIndex + right];
    for (; rows[row]?.cells[column]; row += down, column += right) {
      const next = rows[row].cells[column].querySelector("input");
      if (next) return next.focus();
    }
  }

  function commit(input) {
    if (input.value !== input.defaultValue) save(input);
  }

  const quoted = (name) => (/[,()="]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name);
  const written = (name, grade) => "(".repeat(grade - 1) + quoted(name) + ")".repeat(grade - 1);

  // 0 for a value that is not listed, then 1 to 3 for common, less common and rare. The brackets may hold a run of values.
  function gradesIn(text, names) {
    const found = new Map();
    let depth = 0;
    for (const [token] of text.matchAll(/"(?:[^"]|"")*"|[()]|[^,()"\s][^,()"]*/g)) {
      if (token === "(" || token === ")") depth += token === "(" ? 1 : -1;
      else found.set(token.trim().toLowerCase(), Math.min(depth, 2) + 1);
    }
    return names.map((name) => found.get(quoted(name).toLowerCase()) ?? 0);
  }

  function offer(input) {
    const names = columns[input.parentElement.cellIndex - 1];
    const choice = (label, on, text) => {
      const button = Object.assign(document.createElement("button"), { type: "button", tabIndex: -1, textContent: label });
      button.classList.toggle("on", on);
      button.addEventListener("click", () => {
        input.value = text;
        commit(input);
        if (names) offer(input);
        else move(input, 1, 0);
      });
      return button;
    };
    const now = names && gradesIn(input.value, names);
    const raised = (place) => now.map((grade, other) => (other === place ? (grade + 1) % 4 : grade));
    const listing = (chosen) => names.flatMap((name, place) => (chosen[place] ? [written(name, chosen[place])] : [])).join(", ");
    const buttons = names
      ? names.map((name, place) => choice(`${name} · ${grades[now[place]]}`, now[place] > 0, listing(raised(place))))
      : ("explained" in input.dataset ? ["yes"] : words).map((word) => choice(word, word === input.value, word));
    title.textContent = input.ariaLabel;
    // A list of exact shares is only shown, since one click would replace every number in it.
    if (names && /=\s*[\d.]/.test(input.value)) choices.replaceChildren(input.value);
    else choices.replaceChildren(...buttons, choice(form.dataset.blank, false, ""));
  }

  choices.addEventListener("mousedown", (event) => event.preventDefault());
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", ({ target }) => commit(target));
  form.addEventListener("click", ({ target }) => target.matches("td, td small") && target.closest("td").querySelector("input")?.focus());
  form.addEventListener("focusin", ({ target }) => {
    if (!target.matches("td input")) return;
    target.select();
    offer(target);
    if (target.title) say(target.title, true);
  });
  form.addEventListener("keydown", (event) => {
    const input = event.target;
    if (!input.matches("td input") || event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    if (event.key === "Escape") {
      input.value = input.defaultValue;
      return accept(input);
    }
    if (event.key === "F2") return input.setSelectionRange(input.value.length, input.value.length);
    const steps = {
      Enter: [event.shiftKey ? -1 : 1, 0],
      ArrowDown: [1, 0],
      ArrowUp: [-1, 0],
      ArrowLeft: input.selectionStart === 0 && !event.shiftKey && [0, -1],
      ArrowRight: input.selectionEnd === input.value.length && !event.shiftKey && [0, 1],
    }[event.key];
    if (!steps) return;
    event.preventDefault();
    const pending = waiting;
    input.blur();
    if (event.key === "Enter" && waiting === pending) commit(input);
    move(input, ...steps);
    if (document.activeElement === document.body) input.focus();
  });
  addEventListener("beforeunload", (event) => {
    if (form.querySelector("td.refused") || waiting > 1) event.preventDefault();
  });
})();
