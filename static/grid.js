// The grid: a cell shows what it means as soon as it is left, arrow keys move about, and a picker offers the words or the values.
(() => {
  const grid = document.getElementById("grid");
  if (!grid) return;
  const { words, columns } = JSON.parse(document.getElementById("picker-data").textContent);
  const [title, status, choices] = ["title", "status", "choices"].map((id) => document.getElementById(`picker-${id}`));
  const grades = grid.dataset.grades.split("|");

  // The browser's own list of words would take the arrow keys.
  for (const input of grid.querySelectorAll("td input")) input.removeAttribute("list");

  function say(text) {
    status.textContent = text;
    status.classList.toggle("refused", Boolean(text));
  }

  // Nothing is written until the page is saved, which checks every cell again, so a lost reply costs nothing.
  async function check(input) {
    const sent = input.value;
    const query = new URLSearchParams({ trial: 1, [input.name]: sent });
    const reply = await fetch(`${grid.dataset.trial}?${query}`).then((response) => response.json()).catch(() => null);
    if (!reply || input.value !== sent) return;
    const cell = input.parentElement;
    const own = JSON.parse((cell.dataset.own ??= JSON.stringify({ figure: input.nextElementSibling.textContent, shade: cell.classList[0] })));
    const box = reply.boxes[0] ?? { ...own, text: sent };
    if (box.problem) return refuse(input, box.problem);
    [input.nextElementSibling.textContent, cell.className] = [box.figure, box.shade];
    if (input !== document.activeElement) input.value = box.text;
    accept(input);
  }

  function refuse(input, problem) {
    input.parentElement.classList.add("refused");
    input.setAttribute("aria-invalid", "true");
    input.title = problem;
    say(`${input.ariaLabel}: ${problem}`);
  }

  function accept(input) {
    input.parentElement.classList.remove("refused");
    input.removeAttribute("aria-invalid");
    input.title = "";
    if (!grid.querySelector("td.refused")) say("");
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

  function enter(input, text) {
    input.value = text;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    check(input);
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
        enter(input, text);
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
    else choices.replaceChildren(...buttons, choice(grid.dataset.blank, false, ""));
  }

  choices.addEventListener("mousedown", (event) => event.preventDefault());
  grid.addEventListener("change", ({ target }) => check(target));
  grid.addEventListener("click", ({ target }) => target.matches("td, td small") && target.closest("td").querySelector("input")?.focus());
  grid.addEventListener("focusin", ({ target }) => {
    if (!target.matches("td input")) return;
    target.select();
    offer(target);
    if (target.title) say(target.title);
  });
  grid.addEventListener("keydown", (event) => {
    const input = event.target;
    if (!input.matches("td input") || event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    if (event.key === "Escape") return enter(input, input.defaultValue);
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
    input.blur();
    move(input, ...steps);
    if (document.activeElement === document.body) input.focus();
  });
})();
