/** An open database that can load extensions, such as better-sqlite3's. */
export interface Database {
  loadExtension(path: string): unknown;
}

/** Adds almanac's operators and functions to the connection. */
export function load(db: Database): void;

/** The absolute path of the loadable extension. */
export function getLoadablePath(): string;
