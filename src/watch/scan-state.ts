import type { StackStatus } from "../api/model.ts";
import type { Table } from "../runtime/table.ts";
import { contentOf, plainItem } from "../store/format.ts";
import type { Ref } from "../store/record.ts";

const KEY = { pk: "scan", sk: "state" };

export interface ScanState {
  finishedAt?: number;
  orphans: StackStatus["orphans"];
  /** The last record that a scan reached before its time ran out. */
  resumeAfter?: Ref;
}

export async function readScanState(table: Table): Promise<ScanState> {
  const item = await table.get(KEY);
  return item ? contentOf<ScanState>(item) : { orphans: [] };
}

/** Of two scans that overlap, the one that began later is kept. */
export async function saveScanState(table: Table, state: ScanState, startedAt: number): Promise<void> {
  await table.put(plainItem(KEY, state, { startedAt }), { is: "atMost", attribute: "startedAt", value: startedAt });
}
