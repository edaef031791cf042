import { connectTable } from "../aws/table.ts";
import { createLog, type Log } from "../runtime/log.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Table } from "../runtime/table.ts";
import { Documents } from "../store/documents.ts";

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
