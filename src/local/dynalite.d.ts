declare module "dynalite" {
  import type { Server } from "node:http";

  export default function dynalite(options: { path?: string; createTableMs?: number }): Server;
}

declare module "dynalite/db/index.js" {
  export type Write = { type: "put"; key: string; value: unknown } | { type: "del"; key: string };
  export type Callback = (error: null, value?: unknown) => void;

  /** A `Level` whose methods dynalite has made to take a callback, and to return a promise without one. */
  export interface Database {
    open(options: { createIfMissing: boolean }): Promise<void>;
    close(): Promise<void>;
    get(key: string, callback?: Callback): unknown;
    put(key: string, value: unknown, callback: Callback): void;
    del(key: string, callback: Callback): void;
    batch(writes: Write[], callback?: Callback): unknown;
    values(range?: object): { next(): Promise<unknown> };
  }

  const stores: { create(options: object): { db: Database } };
  export default stores;
}
