"use strict";

const path = require("node:path");

function getLoadablePath() {
  const suffix = { win32: "dll", darwin: "dylib" }[process.platform] ?? "so";
  return path.join(__dirname, `almanac.${suffix}`);
}

function load(db) {
  if (typeof db?.loadExtension !== "function") {
    throw new TypeError("sqlite-almanac: load() needs an open database with a loadExtension method, as better-sqlite3 has");
  }
  db.loadExtension(getLoadablePath());
}

module.exports = { getLoadablePath, load };
