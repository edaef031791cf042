import { connectTable } from "./aws/table.ts";
import { createLog, type Log } from "./log.ts";
import type { Runtime } from "./runtime.ts";
import { Documents } from "./store/documents.ts";
import type { Table } from "./store/table.ts";

/** What every handler needs. Each adds the AWS clients of its own job. */
export interface Ports {
  table: Table;
  documents: Documents;
  log: Log;
  now(): number;
  randomId(): string;
}

export function connectPorts(runtime: Runtime): Ports {
  const table = connectTable(runtime);
  return {
    table,
    documents: new Documents(table),
    log: createLog(runtime),
    now: () => runtime.now(),
    randomId: () => runtime.randomId(),
  };
}
