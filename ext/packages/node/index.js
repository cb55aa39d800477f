"use strict";

const path = require("node:path");

function getLoadablePath() {
  return path.join(__dirname, "almanac.so");
}

function load(db) {
  if (typeof db?.loadExtension !== "function") {
    throw new TypeError("sqlite-almanac: load() needs an open database with a loadExtension method, as better-sqlite3 has");
  }
  db.loadExtension(getLoadablePath());
}

module.exports = { getLoadablePath, load };
