import { createLog, type Log } from "../runtime/log.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Table } from "../runtime/table.ts";
import { Documents } from "./documents.ts";

/** What every handler needs. Each adds the AWS clients of its own job. */
export interface Ports {
  table: Table;
  documents: Documents;
  log: Log;
  /** Tells this stack's fleets from those of another in the same account and region. */
  stackName: string;
  /** Only the route for scripts may answer with one. */
  hidesUserData?: boolean;
  accountId?: string;
  region?: string;
  /** How long the scan may stay away before its alarm goes off. */
  scanSilenceMs: number;
  now(): number;
  randomId(): string;
}

export function portsOn(runtime: Runtime, table: Table): Ports {
  return {
    table,
    documents: new Documents(table),
    log: createLog(runtime),
    stackName: runtime.env.STACK_NAME ?? "spotkeeper",
    // Whatever is not understood hides them.
    hidesUserData: (runtime.env.USER_DATA ?? "shown") !== "shown",
    accountId: runtime.env.ACCOUNT_ID,
    region: runtime.env.AWS_REGION,
    scanSilenceMs: Number(runtime.env.SCAN_SILENCE_SECONDS ?? 600) * 1000,
    now: () => runtime.now(),
    randomId: () => runtime.randomId(),
  };
}
