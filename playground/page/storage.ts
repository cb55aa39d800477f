// Keeps workspaces in IndexedDB. Every write names the revision that it builds on, so no tab overwrites another's work.
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';

export interface Entry {
  id: string;
  name: string;
  /** The name of the example that it began as. */
  example?: string;
  text: string;
  revision: string;
  savedAt: number;
}

/** Files have a store of their own, so that a keystroke does not write one again. */
interface Schema extends DBSchema {
  entries: { key: string; value: Entry };
  files: { key: string; value: Blob };
}

let opening: Promise<IDBPDatabase<Schema>> | undefined;
let persisting: Promise<boolean> | undefined;

async function connection(): Promise<IDBPDatabase<Schema>> {
  const forget = () => (opening = undefined);
  try {
    return await (opening ??= openDB<Schema>('almanac-playground', 1, {
      upgrade(db) {
        db.createObjectStore('entries', { keyPath: 'id' });
        db.createObjectStore('files');
      },
      terminated: forget,
    }));
  } catch (error) {
    forget();
    throw error;
  }
}

/** crypto.randomUUID is missing on pages that come by plain HTTP. */
export function uniqueId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join('');
}

export async function storedEntries(): Promise<Entry[]> {
  return (await connection()).getAll('entries');
}

export async function load(id: string): Promise<{ entry?: Entry; file?: Blob }> {
  const both = (await connection()).transaction(['entries', 'files']);
  const [entry, file] = await Promise.all([both.objectStore('entries').get(id), both.objectStore('files').get(id)]);
  return { entry, file };
}

export interface Change {
  /** Undefined deletes it. */
  entry?: Entry;
  file?: Blob;
  /** Whether `file` is the one of the revision that this builds on. */
  sameFile: boolean;
}

/** Makes all of the change or none. False, and nothing is written, if what is stored is no longer `revision`. */
export async function store(id: string, revision: string | undefined, change: Change): Promise<boolean> {
  const both = (await connection()).transaction(['entries', 'files'], 'readwrite');
  const [entries, files] = [both.objectStore('entries'), both.objectStore('files')];
  const write = async () => {
    const present = await entries.get(id);
    if (present && present.revision !== revision) return false;
    if (!present || !change.sameFile) await (change.file ? files.put(change.file, id) : files.delete(id));
    await (change.entry ? entries.put(change.entry) : entries.delete(id));
    return true;
  };
  const [written] = await Promise.all([write(), both.done]);
  // Or the browser may clear the storage when its disk runs short. Firefox asks the user, so this asks only once.
  if (change.file && isSecureContext) persisting ??= navigator.storage.persist().catch(() => false);
  return written;
}
