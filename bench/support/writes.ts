import { groupBy, sum } from "../../src/lib/collections.ts";
import type { CallHook } from "../../src/local/runtime.ts";

const UNIT_BYTES = 1024;

export interface Write {
  pk: string;
  at: number;
  units: number;
}

function bytesOf(item: object): number {
  const sizeOf = (value: unknown): number =>
    value instanceof Uint8Array ? value.length : Buffer.byteLength(String(value));
  return sum(Object.entries(item).map(([name, value]) => name.length + sizeOf(value)));
}

/** Notes every write to the table. One whose condition fails counts at its full size, as DynamoDB bills it. */
export function noteWrites(writes: Write[]): CallHook {
  return ({ service, action, input }, run) => {
    if (service === "table" && ["put", "delete", "add"].includes(action)) {
      const item = input as { pk: string };
      writes.push({ pk: item.pk, at: Date.now(), units: Math.ceil(bytesOf(item) / UNIT_BYTES) });
    }
    return run();
  };
}

export function unitsOf(writes: readonly Write[]): number {
  return sum(writes.map(({ units }) => units));
}

/** The most units that one partition key took in any second. */
export function busiestSecond(writes: readonly Write[]): number {
  const peaks = [...groupBy(writes, ({ pk }) => pk).values()].flatMap((own) =>
    own.map((first) => unitsOf(own.filter(({ at }) => at >= first.at && at < first.at + 1000))),
  );
  return Math.max(0, ...peaks);
}
