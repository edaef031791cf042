import { type HealthPorts, reportHealth } from "../../commands/health.ts";
import type { Answer, Operations } from "../http.ts";
import type { Health } from "../model.ts";
import type { ApiRequest } from "../request.ts";

export const healthOperations: Operations<Omit<HealthPorts, "stack">> = {
  async health(ports: HealthPorts, request: ApiRequest): Promise<Answer> {
    const { warmupMs, readyTimeoutMs, obstacle = null, ...report } = await reportHealth(ports, request.command());
    const body: Health = {
      ...report,
      obstacle,
      warmup_seconds: warmupMs / 1000,
      ready_timeout_seconds: readyTimeoutMs / 1000,
    };
    return { status: 200, body };
  },
};
