import type { Simulator, SimulatorServer } from "../types.ts";

export declare function serveSimulator(simulator: Simulator, options?: { port?: number }): Promise<SimulatorServer>;
