import { readdirSync, readFileSync } from "node:fs";
import type { Server } from "node:http";
import { join } from "node:path";
import dynalite from "dynalite";
import stores, { type Database } from "dynalite/db/index.js";
import { guardDatabase } from "./database-guard.ts";
import { isLogDamaged } from "./level-log.ts";
import type { TableManifest } from "./manifest.ts";
import { atPath, cannotKeepData, databaseError } from "./storage-error.ts";

const FIX_IF_DAMAGED = "Restore it from a copy, remove it to start with no records";

/** A dynalite, not yet listening, on a new database in `folder`. */
export function createTableDatabase(folder: string, storage: AbortController): Promise<Server> {
  return start(folder, storage, (database) => database.open({ createIfMissing: true }));
}

/** A dynalite, not yet listening, on the database in `folder`. It refuses one that cannot be read to its end. */
export function openTableDatabase(folder: string, table: TableManifest, storage: AbortController): Promise<Server> {
  checkFiles(folder);
  return start(folder, storage, async (database) => {
    await database.open({ createIfMissing: false });
    if (!(await database.get(`table~${table.TableName}`))) throw damaged(folder, "the table's definition is missing");
    const values = database.values();
    while ((await values.next()) !== undefined);
  });
}

/** Looks for the damage that LevelDB would make final by opening the folder. */
function checkFiles(folder: string): void {
  const names = atPath(folder, () => readdirSync(folder));
  const logs = names.filter((name) => /^\d+\.log$/.test(name));
  if (!names.includes("CURRENT")) throw damaged(folder, "CURRENT is missing");
  if (logs.length === 0) throw damaged(folder, "its .log file is missing");
  for (const name of logs) {
    const path = join(folder, name);
    if (isLogDamaged(atPath(path, () => readFileSync(path)))) throw damaged(folder, `${name} has a bad record`);
  }
}

function damaged(folder: string, detail: string): Error {
  return cannotKeepData(folder, `it is damaged (${detail})`, FIX_IF_DAMAGED);
}

async function start(
  folder: string,
  storage: AbortController,
  open: (database: Database) => Promise<void>,
): Promise<Server> {
  const { server, database } = dynaliteWithDatabase(folder);
  try {
    await open(database);
  } catch (error) {
    await database.close();
    throw databaseError(folder, error, FIX_IF_DAMAGED);
  }
  guardDatabase(database, (error) => storage.abort(databaseError(folder, error, FIX_IF_DAMAGED)));
  return server;
}

/** dynalite neither takes a database nor shows the one it makes, so this watches it being made. */
function dynaliteWithDatabase(path: string): { server: Server; database: Database } {
  const { create } = stores;
  let database: Database | undefined;
  stores.create = (options) => {
    const store = create(options);
    database = store.db;
    return store;
  };
  try {
    const server = dynalite({ path, createTableMs: 0 });
    if (!database) throw new Error("This version of dynalite makes its database in a way that is not supported.");
    return { server, database };
  } finally {
    stores.create = create;
  }
}
