export type { Action, Input, Output } from "./api.ts";
export type { Behaviour, Timings } from "./settings.ts";
export { DEFAULT_TIMINGS } from "./settings.ts";
export { createSimulator } from "./simulator.ts";
export type * from "./types.ts";
export { serveSimulator } from "./wire/server.ts";
