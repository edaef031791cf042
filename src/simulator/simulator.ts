import type { Simulator, SimulatorOptions } from "./types.ts";

export declare function createSimulator(options?: SimulatorOptions): Simulator;
