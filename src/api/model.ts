// The shapes of the HTTP API. Lambdas import only the types; the OpenAPI document is built from the schemas.
export * from "./model/common.ts";
export * from "./model/handover.ts";
export * from "./model/history.ts";
export * from "./model/plan.ts";
export * from "./model/report.ts";
export * from "./model/resource.ts";
export * from "./model/stack.ts";
export * from "./model/status.ts";
