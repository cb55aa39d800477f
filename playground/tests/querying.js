// What the tests of the page's logic share.

/** @typedef {import('../library/almanac').Database} Database */

/** Gives the page's way to ask a database. @param {Database} db @returns {import('../worker/messages').Query} */
export function queryOf(db) {
  return (sql, values) =>
    new Promise((resolve) => {
      for (const statement of db.statements(sql))
        resolve({ columns: statement.columns, rows: [...statement.rows(values)] });
    });
}

/** Rows as lines such as 'north|5'. @param {import('../library/almanac').Value[][]} rows */
export const linesOf = (rows) => rows.map((row) => row.map(String).join('|'));

/** From 0 up to 1, and the same for the same seed. @param {number} seed */
export function randomNumbers(seed) {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
