import type { Ref } from "../model/resource.ts";
import type { Coverage } from "../model/stack.ts";
import type { Table } from "../runtime/table.ts";
import { contentOf, plainItem } from "./format.ts";

const KEY = { pk: "scan", sk: "state" };

/** A running fleet that has our ownership tags, and is in no record. */
export interface Orphan {
  id: string;
  /** Absent in what an earlier release stored. */
  kind?: Ref["kind"];
  name: string;
  state: string;
}

export interface ScanState extends Coverage {
  finishedAt?: number;
  orphans: Orphan[];
  /** How many more there are than `orphans` holds. */
  omitted?: number;
  /** The last record that a scan reached before its time ran out. */
  resumeAfter?: Ref;
  /** When the first of the scans that have got that far began. */
  begunAt?: number;
  /** The kinds that had records, whose instances the next scan can ask for without waiting to see them. */
  occupied?: Ref["kind"][];
}

export async function readScanState(table: Table): Promise<ScanState> {
  const item = await table.get(KEY);
  return item ? contentOf<ScanState>(item) : { orphans: [] };
}

/** Of two scans that overlap, the one that began later is kept. */
export async function saveScanState(table: Table, state: ScanState, startedAt: number): Promise<void> {
  await table.put(plainItem(KEY, state, { startedAt }), { is: "atMost", attribute: "startedAt", value: startedAt });
}
