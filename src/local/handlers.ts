import { createHandler as apiHealth } from "../../functions/api-health.ts";
import { createHandler as apiImport } from "../../functions/api-import.ts";
import { createHandler as apiPlan } from "../../functions/api-plan.ts";
import { createHandler as apiRead } from "../../functions/api-read.ts";
import { createHandler as apiReport } from "../../functions/api-report.ts";
import { createHandler as apiWrite } from "../../functions/api-write.ts";
import { createHandler as buildLaunchSpecs } from "../../functions/build-launch-specs.ts";
import { createHandler as cancel } from "../../functions/cancel.ts";
import { createHandler as checkHealth } from "../../functions/check-health.ts";
import { createHandler as decide } from "../../functions/decide.ts";
import { createHandler as drain } from "../../functions/drain.ts";
import { createHandler as modify } from "../../functions/modify.ts";
import { createHandler as onEvent } from "../../functions/on-event.ts";
import { createHandler as readBack } from "../../functions/read-back.ts";
import { createHandler as recordFailure } from "../../functions/record-failure.ts";
import { createHandler as requestWithRetry } from "../../functions/request-with-retry.ts";
import { createHandler as scan } from "../../functions/scan.ts";
import { createHandler as syncScaling } from "../../functions/sync-scaling.ts";
import { createHandler as tagInstances } from "../../functions/tag-instances.ts";
import { createHandler as terminate } from "../../functions/terminate.ts";
import { createHandler as tidyTemplate } from "../../functions/tidy-template.ts";
import { createHandler as validate } from "../../functions/validate.ts";
import type { HandlerFactories } from "./lambdas.ts";

export const HANDLERS: HandlerFactories = {
  "api-import": apiImport,
  "api-health": apiHealth,
  "api-plan": apiPlan,
  "api-read": apiRead,
  "api-report": apiReport,
  "api-write": apiWrite,
  "build-launch-specs": buildLaunchSpecs,
  cancel,
  "check-health": checkHealth,
  decide,
  drain,
  modify,
  "on-event": onEvent,
  "read-back": readBack,
  "record-failure": recordFailure,
  "request-with-retry": requestWithRetry,
  scan,
  "sync-scaling": syncScaling,
  "tag-instances": tagInstances,
  terminate,
  "tidy-template": tidyTemplate,
  validate,
};
