// Sending what waits: sessions first, and then the forms that belong to them.
// Everything carries an id by which the server knows a repeat, so what may not have arrived is simply sent again.
import { isWaiting, newId } from "./sessions.js";
import { ROOT, all, alone, amend, change, get, put } from "./store.js";
import { askServer } from "./visitor.js";

const ENTRIES_AT_ONCE = 100; // as in diagnose/offline/sent.py
const SESSION_MS = 20_000;
const FORM_MS = 300_000; // photos, on a weak signal
const REFUSAL_STANDS_MS = 86_400_000;

export async function waiting() {
  const sessions = (await all("sessions")).filter((session) => isWaiting(session) && !session.hidden);
  return { sessions, forms: (await all("forms")).filter((form) => form.fields && !form.hidden) };
}

export const countWaiting = async (matches = () => true) => Object.values(await waiting()).flat().filter(matches).length;

// A form, with any files, that is to be posted to `address` once the server has its session.
export async function keepForm(session, address, formData, label) {
  const sent = ([name, value]) => !/^(csrfmiddlewaretoken|form_stamp|request_id)$/.test(name) && value.size !== 0;
  // The bytes themselves: a camera's file may be gone by the time that it is sent.
  const copy = async ([name, value]) => [name, value.size ? { bytes: await value.arrayBuffer(), name: value.name, type: value.type } : value];
  const fields = await Promise.all([...formData].filter(sent).map(copy));
  return put("forms", { id: newId(), session: session.id, account: session.account, address, fields, label, at: Date.now() });
}

let visitor = null;

// Fails while there is no way through. With `insist`, what was refused is tried again too.
export const send = ({ insist = false, known = null } = {}) => alone("outbox", async () => {
  const { sessions, forms } = await waiting();
  if (!sessions.length && !forms.length) return;
  visitor = known ?? ((!insist && visitor) || (await askServer()));
  const due = ({ refused }) => insist || refused?.account !== visitor.account || Math.abs(Date.now() - refused.at) > REFUSAL_STANDS_MS;
  // One that the server chokes on must not hold up the others.
  let failure = null;
  const attempt = (sending) => sending.catch((error) => (error.status === 500 ? (failure = error) : Promise.reject(error)));
  try {
    for (const session of sessions.filter(due).sort((a, b) => a.started - b.started)) await attempt(sendSession(session.id));
    for (const form of forms.filter(due).sort((a, b) => a.at - b.at)) await attempt(sendForm(form));
    if (failure) throw failure;
  } catch (error) {
    visitor = null;
    throw error;
  }
});

async function sendSession(id) {
  for (let session; (session = await get("sessions", id)) && isWaiting(session); ) {
    const { code, version, account, group, seen, started } = session;
    const log = session.log.slice(session.sent, session.sent + ENTRIES_AT_ONCE);
    const sent = session.sent + log.length;
    const finished = sent === session.log.length && session.finished !== session.sentFinished ? session.finished : null;
    const body = JSON.stringify({ id, code, version, account, group, seen, started, finished, log, now: Date.now() });
    const response = await post("sessions", id, `${ROOT}kb/${session.slug}/sync/`, body, SESSION_MS);
    if (!response) return;
    const state = await response.json();
    if (state.id !== id) throw new Error(response.url);
    const clockError = log.length && state.log.length ? state.log[0].at - log.at(-1).at : session.clockError;
    const done = { sent, seen: state.seen, clockError, sentAt: Date.now(), refused: null };
    await change("sessions", id, (kept) => kept && { ...kept, ...done, sentFinished: finished ?? kept.sentFinished });
  }
}

async function sendForm(form) {
  const session = await get("sessions", form.session);
  if (session && isWaiting(session)) return;
  const body = new FormData();
  for (const [name, value] of form.fields) body.append(name, value.bytes ? new File([value.bytes], value.name, { type: value.type }) : value);
  body.set("request_id", form.id);
  body.set("at", new Date(form.at + (session?.clockError ?? visitor.clockError)).toISOString());
  const response = await post("forms", form.id, form.address, body, FORM_MS);
  if (response && response.status !== 204) throw new Error(response.url);
  if (response) await amend("forms", form.id, { fields: null, refused: null });
}

// The reply; or nothing, where the server refused and its reasons are now on the record.
async function post(table, id, address, body, patience) {
  const headers = { "X-CSRFToken": visitor.token, Outbox: "1", ...(body instanceof FormData ? {} : { "Content-Type": "application/json" }) };
  const response = await fetch(address, { method: "POST", body, headers, redirect: "manual", signal: AbortSignal.timeout(patience) });
  if (response.ok) return response;
  const { status } = response;
  const problems = (await response.json().catch(() => null))?.problems;
  // With no reasons, 403 is a token from before a sign-in, and 429 a limit that ends within the minute.
  if (status >= 500 || (!problems && [403, 408, 429].includes(status))) throw Object.assign(new Error(address), { status });
  await amend(table, id, { refused: { problems: problems ?? [], account: visitor.account, at: Date.now() } });
}
