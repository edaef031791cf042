import { expect, test } from "vitest";
import { crashLoopOf, type LaunchRead, nextLaunches } from "../../src/core/fleet/crash-loop.ts";
import type { Launches } from "../../src/model/fleet.ts";
import { instance, iso, MINUTE, NOW, serving } from "./support.ts";

/** A fleet whose one instance is a new one at each of these minutes. */
function isReported(minutes: number[], vary: (index: number) => Partial<LaunchRead> = () => ({}), quietFor = 0) {
  const reads = minutes.map((minute, index) => {
    const instances = [instance(`i-${index}`, {}, { launched_at: iso(NOW + minute * MINUTE) })];
    return [{ instances, target: 1, accountedFor: new Set<string>(), ...vary(index) }, NOW + minute * MINUTE] as const;
  });
  const later = reads.slice(-1).map(([read, at]) => [read, at + quietFor * MINUTE] as const);
  const launches = [...reads, ...later].reduce<Launches | undefined>(
    (known, [read, at]) => nextLaunches(known, read, at),
    undefined,
  );
  return crashLoopOf(serving({}, { launches })) !== undefined;
}

test.each([
  ["three instances in a row that end young", isReported([0, 1, 2, 3]), true],
  ["two", isReported([0, 1, 2]), false],
  ["instances that last ten minutes", isReported([0, 10, 20, 30]), false],
  ["instances that EC2 reclaimed", isReported([0, 1, 2, 3], (n) => ({ accountedFor: new Set([`i-${n - 1}`]) })), false],
  ["instances that a scaler took away", isReported([0, 1, 2, 3], (n) => ({ target: 1 + (n % 2) })), false],
  ["a loop whose last instance is nine minutes old", isReported([0, 1, 2, 3], undefined, 9), true],
  ["a loop whose last instance has lasted", isReported([0, 1, 2, 3], undefined, 10), false],
])("a crash loop: %s", (_, reported, expected) => expect(reported).toBe(expected));
