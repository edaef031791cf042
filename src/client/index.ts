export type * from "../api/model.ts";
export { type ClientOptions, type ReportOptions, Spotkeeper } from "./client.ts";
export type {
  Answer,
  Collection,
  Guard,
  HistoryOptions,
  ListOptions,
  PageOptions,
  PutOptions,
  ScaleOptions,
  SetOptions,
  Submission,
} from "./collection.ts";
export { type ConnectOptions, connect } from "./connect.ts";
export { ApiError, ConnectionError, SetupError } from "./errors.ts";
export type { PlanRequest, PlanResult } from "./plan-many.ts";
export { collect, type RetryOptions } from "./requests.ts";
export type { FleetScaling } from "./scale-all.ts";
export type { Transport, TransportRequest, TransportResponse } from "./transport.ts";
export type { Outcome, Settlement, WaitOptions } from "./waiting.ts";
