import type { Simulator } from "../../src/simulator/index.ts";

/** The calls since the last `resetCalls` that could change something. */
export function writesTo(simulator: Simulator) {
  return simulator.calls.map((call) => call.action).filter((action) => !/^(Describe|Get)/.test(action));
}
