// Whose device this is. What belongs to an account is there only until she signs out or someone else signs in.
// A sign-in that merely ran out removes nothing: she may be about to need her guide.
import { removeGuides } from "./guides.js";
import { isWaiting } from "./sessions.js";
import { ROOT, all, amend, put, remove } from "./store.js";

const PATIENCE_MS = 8000;

// Fails if the server cannot be reached, or if something else answers for it, as a hotel's login page does.
export async function askServer() {
  const response = await fetch(`${ROOT}offline/visitor/`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const visitor = await response.json();
  if (!visitor.token) throw new Error(response.statusText);
  if (visitor.account || visitor.signedOut) await keepOnly(visitor.account);
  await put("facts", { id: "visitor", account: visitor.account });
  return { ...visitor, clockError: visitor.now - Date.now() };
}

// Unsent work of another account is hidden until that account is back. All the rest of hers goes.
export async function keepOnly(account) {
  const foreign = (record) => Boolean(record.account) && record.account !== account;
  await removeGuides(foreign);
  const forms = await all("forms");
  const unsent = {
    forms: (form) => form.fields,
    sessions: (session) => isWaiting(session) || forms.some((form) => form.session === session.id && form.fields),
  };
  for (const table of ["forms", "sessions"]) {
    for (const record of await all(table)) {
      if (foreign(record) && !unsent[table](record)) await remove(table, record.id);
      else if (foreign(record) !== Boolean(record.hidden)) await amend(table, record.id, { hidden: foreign(record) });
    }
  }
}

export async function signOut() {
  await keepOnly(0);
  await put("facts", { id: "visitor", account: 0 });
}
