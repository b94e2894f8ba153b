// Sessions as this device keeps them. Beside the player's fields, each has
//   slug, name, version, account   its guide, and who was signed in (0 for nobody)
//   seen                           the server's last event as we know it; null until the server has the session
//   sent, sentFinished             how much of the log the server has, and which finish
//   local                          it belongs to a static guide, and is never sent
//   tap                            what an online page failed to send, for the player to do
//   hidden                         it is unsent, and its account has signed out
import { ROOT, all, change, get, remove } from "./store.js";

const CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"; // as in diagnose/models.py
const DAY = 86_400_000;
const KEPT_DAYS = 30; // once sent. By then the laboratory has its code

const random = (letters, length) => [...crypto.getRandomValues(new Uint32Array(length))].map((n) => letters[n % letters.length]).join("");
export const newId = () => random(CODE_LETTERS + CODE_LETTERS.toLowerCase(), 24);

// It is not stored yet. A static guide's has no code, since no laboratory could look it up.
export async function newSession(guide, group) {
  const account = guide.account || ((await get("facts", "visitor").catch(() => null))?.account ?? 0);
  const code = guide.sync ? `${random(CODE_LETTERS, 4)}-${random(CODE_LETTERS, 4)}` : "";
  const { slug, name, version } = guide;
  const progress = { started: Date.now(), finished: null, log: [], seen: null, sent: 0, sentFinished: null };
  return { id: newId(), code, slug, name, version, account, group, local: !guide.sync, ...progress };
}

export const isWaiting = (session) => !session.local && (session.seen === null || session.sent < session.log.length || session.finished !== session.sentFinished);
export const lastChange = (session) => Math.max(session.started, session.finished ?? 0, session.log.at(-1)?.at ?? 0);
export const isFinished = (session) => (session.finished ?? 0) >= lastChange(session);
export const isRunning = (session) => !isFinished(session) && (session.log.length > 0 || Date.now() - session.started < DAY);

export const addressOf = (session) => (session.local ? `?case=${session.id}` : `${ROOT}s/${session.id}/`);
export const idIn = ({ pathname, search }) => pathname.slice(ROOT.length).match(/^s\/([\w-]+)\//)?.[1] ?? new URLSearchParams(search).get("case");

// Only added to, since another tab may have the same session open.
export function append(id, entries, finished, lost) {
  return change("sessions", id, (kept) => kept && { ...kept, log: [...kept.log, ...entries], finished: finished ?? kept.finished }, lost);
}

// The server's state replaces ours, unless we have something that it lacks or the page that brought it is stale.
export function mirror(state, more = {}) {
  const fresh = { ...state, sent: state.log.length, sentFinished: state.finished };
  return change("sessions", state.id, (kept) => ({ ...(kept && (isWaiting(kept) || kept.seen > state.seen) ? kept : fresh), ...more }));
}

export async function forgetOldSessions() {
  const forms = await all("forms");
  for (const session of await all("sessions")) {
    const own = forms.filter((form) => form.session === session.id);
    // Counted from when it was sent, and not from its own times, which a wrong clock may have put years back.
    const age = Date.now() - Math.max(session.sentAt ?? 0, lastChange(session));
    if (age < KEPT_DAYS * DAY || isWaiting(session) || own.some((form) => form.fields)) continue;
    await Promise.all([remove("sessions", session.id), ...own.map((form) => remove("forms", form.id))]);
  }
}
