// Files of several games are kept in IndexedDB, so that the picker outlasts a reload.
// A collection is { id, blob, titles }.

const STORE = "collections";

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function store(mode) {
  const opening = indexedDB.open("azero");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "id" });
  return (await outcome(opening)).transaction(STORE, mode).objectStore(STORE);
}

export const takeCollection = async (id) => outcome((await store("readonly")).get(id));

/** Keep `collection`, and of the others only those whose ids are `wanted`. */
export async function keepCollection(collection, wanted) {
  const collections = await store("readwrite");
  for (const id of await outcome(collections.getAllKeys())) if (!wanted.includes(id)) collections.delete(id);
  await outcome(collections.put(collection));
}
