import type { Callback, Database, Write } from "dynalite/db/index.js";

interface Waiting {
  writes: Write[];
  callback: Callback | undefined;
}

/**
 * Sends the database's errors to `onFailure` and never to dynalite, which would throw them outside any handler.
 * The call that failed goes unanswered, as does every write after a failed one.
 */
export function guardDatabase(database: Database, onFailure: (error: unknown) => void): void {
  const get = database.get.bind(database);
  const batch = database.batch.bind(database);
  const values = database.values.bind(database);
  const queue: Waiting[] = [];
  let writing = false;

  function orHalt(result: unknown): Promise<unknown> {
    return new Promise((resolve) => void Promise.resolve(result).then(resolve, onFailure));
  }

  // One batch at a time: LevelDB would append the next behind a half-written one, where it could never be read.
  async function drain(): Promise<void> {
    writing = true;
    while (queue.length > 0) {
      const group = queue.splice(0);
      await orHalt(batch(group.flatMap(({ writes }) => writes)));
      for (const { callback } of group) callback?.(null);
    }
    writing = false;
  }

  function write(writes: Write[], callback: Callback | undefined): void {
    queue.push({ writes, callback });
    if (!writing) void drain();
  }

  database.batch = write;
  database.put = (key, value, callback) => write([{ type: "put", key, value }], callback);
  database.del = (key, callback) => write([{ type: "del", key }], callback);
  database.get = (key, callback) => orHalt(get(key)).then((value) => callback?.(null, value));
  database.values = (range) => {
    const iterator = values(range);
    return { next: () => orHalt(iterator.next()) };
  };
}
