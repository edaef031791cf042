// The tour's claims are measured at the simulator, not taken from spotkeeper's own record.
import type { FleetView, InstanceView, Simulator } from "../simulator/index.ts";

export function runningCapacity(simulator: Simulator): number {
  return simulator.instances().reduce((sum, { state, weight }) => sum + (state === "running" ? weight : 0), 0);
}

/** Running, past its status checks, and healthy in its fleet's load balancers. */
export function readyInstances(simulator: Simulator): InstanceView[] {
  return simulator.instances().filter(({ ready }) => ready);
}

export function readyCapacity(simulator: Simulator): number {
  return readyInstances(simulator).reduce((sum, { units }) => sum + units, 0);
}

export function activeFleets(simulator: Simulator): FleetView[] {
  return simulator.fleets().filter(({ state }) => state === "active" || state === "modifying");
}

export async function writesDuring(simulator: Simulator, work: () => Promise<void>): Promise<number> {
  const writes = (): number =>
    Object.entries(simulator.counts).reduce(
      (sum, [action, calls]) => sum + (action.startsWith("Describe") ? 0 : calls),
      0,
    );
  const before = writes();
  await work();
  return writes() - before;
}

/** Looks at every change in EC2, so no dip can fall between two samples. */
export async function leastReadyDuring(simulator: Simulator, work: () => Promise<void>): Promise<number> {
  let lowest = readyCapacity(simulator);
  const stopWatching = simulator.onChange(() => {
    lowest = Math.min(lowest, readyCapacity(simulator));
  });
  await work().finally(stopWatching);
  return lowest;
}
