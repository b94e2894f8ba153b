// What this device keeps. Pages and the service worker share it, so each change is one transaction.

// The site's root: a static guide may be in any folder, beside others.
export const ROOT = new URL("../../", import.meta.url).pathname;
export const NAME = `telltale:${ROOT}`;
const TABLES = ["guides", "sessions", "forms", "facts"];

const finished = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = request.onabort = () => reject(request.error);
});

let opened = null;

async function table(name, mode) {
  opened ??= finished(Object.assign(indexedDB.open(NAME, 1), {
    onupgradeneeded: ({ target }) => TABLES.forEach((each) => target.result.createObjectStore(each, { keyPath: "id" })),
  }));
  const database = await opened;
  database.onclose = database.onversionchange = () => (database.close(), (opened = null));
  // Strict, so that an answer outlasts a battery that goes flat.
  return database.transaction(name, mode, { durability: "strict" }).objectStore(name);
}

export const all = async (name) => finished((await table(name)).getAll());
export const get = async (name, id) => finished((await table(name)).get(id));

const announcer = new BroadcastChannel(NAME);

// `revise` is given the record, if there is one, and returns what is to be kept. Nothing deletes it.
// With `lost`, it returns once the browser has the change, and calls that if it then fails to reach the disk.
export async function change(name, id, revise, lost) {
  const records = await table(name, "readwrite");
  const committed = finished(records.transaction);
  const revised = revise(await finished(records.get(id)));
  if (revised) records.put(revised);
  else records.delete(id);
  records.transaction.commit();
  const announced = committed.then(() => announcer.postMessage(name));
  if (lost) announced.catch(lost);
  else await announced;
  return revised;
}

export const put = (name, record) => change(name, record.id, () => record);
export const amend = (name, id, fields) => change(name, id, (record) => record && { ...record, ...fields });
export const remove = (name, id) => change(name, id, () => null);

// Calls `listener` after any page has changed a table, or one of those that are named.
export function watch(listener, tables = TABLES) {
  new BroadcastChannel(NAME).onmessage = ({ data }) => tables.includes(data) && listener();
}

// One tab at a time. A page that is not secure has no locks, and neither saves nor sends anything.
export const alone = (job, work) => navigator.locks?.request(`${NAME}${job}`, work);
