// Shows what is on this device. All the words are in templates/offline/shelf.html.
import { savedGuides } from "./guides.js";
import { addressOf, isFinished, isWaiting, lastChange } from "./sessions.js";
import { all, remove, watch } from "./store.js";
import { sendNow } from "./upkeep.js";

const RECENT = 10; // cases listed beside those that wait
const language = document.documentElement.lang;

export const sizeOf = (bytes) => (Math.max(bytes, 1e5) / 1e6).toLocaleString(language, { style: "unit", unit: "megabyte", maximumFractionDigits: 1 });
const timeOf = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

// Fills each `data-text` with its value, and shows each `data-if` whose value is true.
export function fill(part, values) {
  for (const each of part.querySelectorAll("[data-text]")) each.textContent = values[each.dataset.text] ?? "";
  for (const each of part.querySelectorAll("[data-if]")) each.hidden = !values[each.dataset.if];
  return part;
}

function caseRow(session, form) {
  const record = form ?? session;
  const unsent = form ? Boolean(form.fields) : isWaiting(session);
  const refused = unsent && (record.refused ?? (form && isWaiting(session) && session.refused));
  const address = form && !unsent ? form.address : addressOf(session) + (isFinished(session) && !session.local ? "result/" : "");
  const values = {
    name: form?.label ?? session.name,
    code: session.code,
    time: timeOf(form?.at ?? lastChange(session)),
    unfinished: !form && !isFinished(session),
    waiting: unsent && !refused,
    sent: !unsent && !session.local,
    refused,
    problems: refused?.problems?.join(" "),
    typed: refused && form?.fields.filter(([name]) => name === "note").map(([, text]) => text).join(),
  };
  return { address, values, unsent, session, form };
}

async function caseRows() {
  const forms = await all("forms");
  const sessions = (await all("sessions")).filter((session) => !session.hidden).sort((a, b) => lastChange(b) - lastChange(a));
  return sessions.flatMap((session) => [caseRow(session), ...forms.filter((form) => form.session === session.id).map((form) => caseRow(session, form))]);
}

async function discard({ session, form }) {
  for (const each of await all("forms")) if (form ? each.id === form.id : each.session === session.id) await remove("forms", each.id);
  if (!form) await remove("sessions", session.id);
}

// `current` gives the session on the screen, if one is: the shelf then speaks of that alone. Returns how to redraw it.
export function showShelf(current = () => null) {
  const shelf = document.getElementById("shelf");
  if (!shelf) return () => {};
  const shownAs = new Map();
  const wereUnsent = new Set();

  function list(name, rows) {
    const part = shelf.querySelector(`[data-list=${name}]`);
    const shown = JSON.stringify(rows.map((row) => [row.address, row.values]));
    // Redrawing what has not changed would take a link from under her finger.
    if (shownAs.get(name) === shown) return;
    shownAs.set(name, shown);
    part.hidden = !rows.length;
    part.querySelector("ul").replaceChildren(...rows.map((row) => {
      const item = fill(shelf.querySelector(`[data-row=${row.session ? "case" : "guide"}]`).content.cloneNode(true), row.values);
      item.querySelector("a").href = row.address;
      item.querySelector("[data-discard]")?.addEventListener("click", ({ target }) => confirm(target.dataset.discard) && discard(row));
      return item;
    }));
  }

  async function draw() {
    if (shelf.closest("[hidden]")) return; // behind a question, whose answer must show at once
    const rows = (await caseRows().catch(() => [])).filter((row) => !current() || row.session.id === current());
    for (const row of rows) if (row.unsent) wereUnsent.add((row.form ?? row.session).id);
    // A page of the site lists her cases itself, and shows here only what she has seen go.
    const listed = ({ session, form }) => ("all" in shelf.dataset ? form || session.log.length || session.finished : wereUnsent.has((form ?? session).id));
    list("waiting", rows.filter((row) => row.unsent));
    list("kept", rows.filter((row) => !row.unsent && listed(row)).slice(0, RECENT));
    if ("guides" in shelf.dataset) list("guides", (await savedGuides()).map((guide) => ({ address: guide.address, values: { name: guide.name, size: sizeOf(guide.bytes) } })));
  }

  shelf.querySelector("[data-send]").addEventListener("click", async ({ target }) => {
    const unreachable = shelf.querySelector("[data-unreachable]");
    [unreachable.hidden, target.ariaBusy] = [true, "true"];
    [unreachable.hidden, target.ariaBusy] = [await sendNow({ insist: true }), null];
  });
  watch(draw);
  draw();
  return draw;
}
