// SQLite with almanac, for browsers and Node. Databases live in memory, and come and go as the bytes of their files.
import start, { type Runtime } from 'compiled/almanac.cjs';
import compressed from 'compiled/almanac.wasm.gz';

/** An integer is a bigint and a real is a number, so no value is rounded or changes its type. */
export type Value = null | bigint | number | string | Uint8Array;

export class SqliteError extends Error {
  override name = 'SqliteError';
  /** SQLite's primary result code, such as 9 for a statement that was stopped. */
  readonly code: number;
  /** Where in the SQL the token at fault begins, if SQLite names one. */
  readonly offset: number | undefined;

  constructor(code: number, message: string, offset?: number) {
    super(message);
    this.code = code;
    this.offset = offset;
  }
}

export interface Statement {
  /** The text, with the comments that came before it. */
  readonly sql: string;
  readonly columns: string[];
  /** Runs the statement as its rows are asked for. Give a value for each parameter, or none to leave all NULL. */
  rows(parameters?: readonly Value[]): Generator<Value[], void>;
}

export interface Database {
  readonly inTransaction: boolean;
  /** Changes with each commit to the main database. */
  readonly dataVersion: number;
  /** Asked often while a statement runs. True makes it fail with code 9. */
  shouldStop: () => boolean;
  /** Runs every statement, and gives the rows of the last. Those that have parameters get these values. */
  run(sql: string, parameters?: readonly Value[]): Value[][];
  /** Prepares one statement after the other. Each can be run until the next is asked for. */
  statements(sql: string): Generator<Statement, void>;
  /** From now on, a name in double quotes that names nothing is an error, and not a string. */
  forbidDoubleQuotedStrings(): void;
  /** The main database as the bytes of a file. */
  serialize(): Uint8Array<ArrayBuffer>;
  close(): void;
}

const [OK, NOMEM, MISUSE, RANGE, ROW, DONE] = [0, 7, 21, 25, 100, 101];
const [INTEGER, REAL, TEXT, BLOB] = [1, 2, 3, 4];
const TRANSIENT = -1;
const FREE_ON_CLOSE_AND_RESIZABLE = 3;
const SCRATCH_BYTES = 1 << 16;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const connections = new Map<number, Connection>();
let starting: Promise<void> | undefined;
let c: Runtime;
/** Holds what one call into C takes or gives by pointer. */
let scratch: number;

async function startRuntime(): Promise<void> {
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream('gzip'));
  const wasmBinary = await new Response(stream).arrayBuffer();
  c = await start({ wasmBinary, shouldStop: (db) => connections.get(db)?.shouldStop() ?? false });
  scratch = allocate(SCRATCH_BYTES);
}

function errorOf(code: number): SqliteError {
  return new SqliteError(code, c.UTF8ToString(c._sqlite3_errstr(code)));
}

function allocate(size: number): number {
  const block = size < 2 ** 31 ? c._sqlite3_malloc(size) : 0;
  if (block === 0) throw errorOf(NOMEM);
  return block;
}

/** A copy with a zero byte after it, which the caller frees. */
function copyIn(bytes: Uint8Array): number {
  const block = allocate(bytes.length + 1);
  c.HEAPU8.set(bytes, block);
  c.HEAPU8[block + bytes.length] = 0;
  return block;
}

function wordAt(pointer: number): number {
  return c.HEAP32[pointer / 4] ?? 0;
}

function bind(statement: number, index: number, value: Value): number {
  if (value === null) return c._sqlite3_bind_null(statement, index);
  if (typeof value === 'number') return c._sqlite3_bind_double(statement, index, value);
  if (typeof value === 'bigint') {
    if (BigInt.asIntN(64, value) !== value) throw new SqliteError(RANGE, `${String(value)} does not fit in 64 bits`);
    return c._sqlite3_bind_int64(statement, index, value);
  }
  const isText = typeof value === 'string';
  if (!isText && !(value instanceof Uint8Array)) {
    throw new TypeError(`parameter ${String(index)} must be null, a bigint, a number, a string or a Uint8Array`);
  }
  if (isText && value.length * 3 <= SCRATCH_BYTES) {
    const { written } = encoder.encodeInto(value, c.HEAPU8.subarray(scratch, scratch + SCRATCH_BYTES));
    return c._sqlite3_bind_text(statement, index, scratch, written, TRANSIENT);
  }
  const bytes = isText ? encoder.encode(value) : value;
  const block = copyIn(bytes);
  const code = c[isText ? '_sqlite3_bind_text' : '_sqlite3_bind_blob'](
    statement,
    index,
    block,
    bytes.length,
    TRANSIENT,
  );
  c._sqlite3_free(block);
  return code;
}

function valueOf(statement: number, column: number): Value {
  const type = c._sqlite3_column_type(statement, column);
  if (type === INTEGER) return c._sqlite3_column_int64(statement, column);
  if (type === REAL) return c._sqlite3_column_double(statement, column);
  if (type !== TEXT && type !== BLOB) return null;
  const from = type === TEXT ? c._sqlite3_column_text(statement, column) : c._sqlite3_column_blob(statement, column);
  const size = c._sqlite3_column_bytes(statement, column);
  if (from === 0 && (type === TEXT || size > 0)) throw errorOf(NOMEM);
  const bytes = c.HEAPU8.subarray(from, from + size);
  return type === TEXT ? decoder.decode(bytes) : bytes.slice();
}

class PreparedStatement implements Statement {
  readonly sql: string;
  readonly columns: string[];
  readonly parameterCount: number;
  readonly #connection: Connection;
  #handle: number;

  constructor(connection: Connection, handle: number, sql: string) {
    this.#connection = connection;
    this.#handle = handle;
    this.sql = sql;
    this.parameterCount = c._sqlite3_bind_parameter_count(handle);
    this.columns = Array.from({ length: c._sqlite3_column_count(handle) }, (_, column) =>
      c.UTF8ToString(c._sqlite3_column_name(handle, column)),
    );
  }

  *rows(parameters: readonly Value[] = []): Generator<Value[], void> {
    if (parameters.length > 0 && parameters.length !== this.parameterCount) {
      const counts = `${String(this.parameterCount)} parameters, but ${String(parameters.length)} values`;
      throw new SqliteError(RANGE, `the statement has ${counts} were given`);
    }
    for (let index = 0; index < this.parameterCount; index++) {
      const code = bind(this.#usable(), index + 1, parameters.length > 0 ? (parameters[index] as Value) : null);
      this.#connection.check(code);
    }
    try {
      let code;
      while ((code = c._sqlite3_step(this.#usable())) === ROW) {
        yield this.columns.map((_, column) => valueOf(this.#handle, column));
      }
      if (code !== DONE) this.#connection.check(code);
    } finally {
      c._sqlite3_reset(this.#handle);
    }
  }

  finalize(): void {
    c._sqlite3_finalize(this.#handle);
    this.#handle = 0;
  }

  #usable(): number {
    this.#connection.usable();
    if (this.#handle === 0) throw new SqliteError(MISUSE, 'run a statement before you ask for the next');
    return this.#handle;
  }
}

class Connection implements Database {
  shouldStop = (): boolean => false;
  #handle: number;

  constructor(file?: Uint8Array) {
    const code = c._open_connection(scratch);
    this.#handle = wordAt(scratch);
    connections.set(this.#handle, this);
    try {
      if (code !== OK) throw errorOf(code);
      if (file?.length) this.#load(file);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get inTransaction(): boolean {
    return c._sqlite3_get_autocommit(this.usable()) === 0;
  }

  get dataVersion(): number {
    return c._data_version(this.usable());
  }

  forbidDoubleQuotedStrings(): void {
    c._forbid_double_quoted_strings(this.usable());
  }

  run(sql: string, parameters: readonly Value[] = []): Value[][] {
    let rows: Value[][] = [];
    for (const statement of this.statements(sql)) {
      rows = [...statement.rows(statement.parameterCount > 0 ? parameters : [])];
    }
    return rows;
  }

  *statements(sql: string): Generator<PreparedStatement, void> {
    if (sql.includes('\0')) throw new SqliteError(MISUSE, 'SQL cannot hold a NUL character; write char(0)');
    const text = copyIn(encoder.encode(sql));
    try {
      for (let from = text, to; c.HEAPU8[from] !== 0; from = to) {
        const code = c._sqlite3_prepare_v2(this.usable(), from, -1, scratch, scratch + 4);
        const fault = code === OK ? -1 : c._sqlite3_error_offset(this.#handle);
        this.check(code, fault < 0 ? undefined : decoder.decode(c.HEAPU8.subarray(text, from + fault)).length);
        const handle = wordAt(scratch);
        to = wordAt(scratch + 4);
        if (handle === 0) continue; // only comments
        const statement = new PreparedStatement(this, handle, decoder.decode(c.HEAPU8.subarray(from, to)));
        try {
          yield statement;
        } finally {
          statement.finalize();
        }
      }
    } finally {
      c._sqlite3_free(text);
    }
  }

  serialize(): Uint8Array<ArrayBuffer> {
    if (this.inTransaction) throw new SqliteError(MISUSE, 'a transaction is open; run COMMIT or ROLLBACK first');
    const from = c._sqlite3_serialize(this.usable(), 0, scratch, 0);
    const size = wordAt(scratch);
    if (from === 0 && size !== 0) throw errorOf(NOMEM);
    const file = c.HEAPU8.slice(from, from + size);
    c._sqlite3_free(from);
    return file;
  }

  close(): void {
    connections.delete(this.#handle);
    c._sqlite3_close_v2(this.#handle);
    this.#handle = 0;
  }

  check(code: number, offset?: number): void {
    if (code !== OK) throw new SqliteError(code, c.UTF8ToString(c._sqlite3_errmsg(this.#handle)), offset);
  }

  usable(): number {
    if (this.#handle === 0) throw new SqliteError(MISUSE, 'the database is closed');
    return this.#handle;
  }

  #load(file: Uint8Array): void {
    const block = copyIn(file);
    // Memory can have no write-ahead log. These two bytes of the header say whether the file uses one.
    if (file[18] === 2 && file[19] === 2) c.HEAPU8.fill(1, block + 18, block + 20);
    const size = BigInt(file.length);
    this.check(c._sqlite3_deserialize(this.#handle, 0, block, size, size, FREE_ON_CLOSE_AND_RESIZABLE));
    this.run('SELECT count(*) FROM sqlite_schema');
  }
}

/** Opens an empty database, or a copy of the one whose file has these bytes. */
export async function open(file?: Uint8Array): Promise<Database> {
  if (file !== undefined && !(file instanceof Uint8Array))
    throw new TypeError("open takes a file's bytes, as a Uint8Array");
  await (starting ??= startRuntime());
  return new Connection(file);
}
