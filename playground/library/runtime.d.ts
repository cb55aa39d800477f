// What Emscripten makes. cmake/wasm.cmake exports each _name that stands here.

declare module 'compiled/almanac.wasm.gz' {
  const compressed: Uint8Array<ArrayBuffer>;
  export default compressed;
}

declare module 'compiled/almanac.cjs' {
  type Pointer = number;

  export interface Runtime {
    /** Replaced whenever memory grows, so it must be read anew after each call. */
    HEAPU8: Uint8Array;
    HEAP32: Int32Array;
    UTF8ToString(text: Pointer): string;
    _data_version(db: Pointer): number;
    _forbid_double_quoted_strings(db: Pointer): void;
    _open_connection(db: Pointer): number;
    _sqlite3_bind_blob(statement: Pointer, index: number, bytes: Pointer, size: number, free: Pointer): number;
    _sqlite3_bind_double(statement: Pointer, index: number, value: number): number;
    _sqlite3_bind_int64(statement: Pointer, index: number, value: bigint): number;
    _sqlite3_bind_null(statement: Pointer, index: number): number;
    _sqlite3_bind_parameter_count(statement: Pointer): number;
    _sqlite3_bind_text(statement: Pointer, index: number, text: Pointer, size: number, free: Pointer): number;
    _sqlite3_close_v2(db: Pointer): number;
    _sqlite3_column_blob(statement: Pointer, column: number): Pointer;
    _sqlite3_column_bytes(statement: Pointer, column: number): number;
    _sqlite3_column_count(statement: Pointer): number;
    _sqlite3_column_double(statement: Pointer, column: number): number;
    _sqlite3_column_int64(statement: Pointer, column: number): bigint;
    _sqlite3_column_name(statement: Pointer, column: number): Pointer;
    _sqlite3_column_text(statement: Pointer, column: number): Pointer;
    _sqlite3_column_type(statement: Pointer, column: number): number;
    _sqlite3_deserialize(db: Pointer, schema: 0, bytes: Pointer, size: bigint, room: bigint, flags: number): number;
    _sqlite3_errmsg(db: Pointer): Pointer;
    _sqlite3_error_offset(db: Pointer): number;
    _sqlite3_errstr(code: number): Pointer;
    _sqlite3_finalize(statement: Pointer): number;
    _sqlite3_free(block: Pointer): void;
    _sqlite3_get_autocommit(db: Pointer): number;
    _sqlite3_malloc(size: number): Pointer;
    _sqlite3_prepare_v2(db: Pointer, sql: Pointer, size: number, statement: Pointer, tail: Pointer): number;
    _sqlite3_reset(statement: Pointer): number;
    _sqlite3_serialize(db: Pointer, schema: 0, size: Pointer, flags: number): Pointer;
    _sqlite3_step(statement: Pointer): number;
  }

  export default function start(options: {
    wasmBinary: ArrayBuffer;
    shouldStop(db: Pointer): boolean;
  }): Promise<Runtime>;
}
