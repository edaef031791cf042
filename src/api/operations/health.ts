import { type DeletePlanPorts, planDelete } from "../../commands/delete-plan.ts";
import { type ExplainPorts, explain } from "../../commands/explain.ts";
import { type HealthPorts, reportHealth } from "../../commands/health.ts";
import type { Fate } from "../../core/status/delete-plan.ts";
import { MAX_LISTED_INSTANCES } from "../../core/status/read-back.ts";
import { isStopped } from "../../model/observation.ts";
import type { Answer, Operations } from "../http.ts";
import type { DeletePlan, Explanation, Health } from "../model.ts";
import type { ApiRequest } from "../request.ts";
import { causeView, verdictView } from "../status-view.ts";

export const healthOperations: Operations<Omit<ExplainPorts, "stack">> = {
  async explain(ports: ExplainPorts, request: ApiRequest): Promise<Answer> {
    const { kind, name } = request.command();
    const { troubles, verdict, ...rest } = await explain(ports, { kind, name });
    const body: Explanation = { kind, name, verdict: verdictView(verdict), ...rest, causes: troubles.map(causeView) };
    return { status: 200, body };
  },
  async planDelete(ports: DeletePlanPorts, request: ApiRequest): Promise<Answer> {
    const { ends, stays, fleetIds, refusal = null, ...rest } = await planDelete(ports, request.command());
    const fates = { ends: fateView(ends), stays: fateView(stays) };
    const body: DeletePlan = { action: "delete", ...rest, ...fates, fleet_ids: fleetIds, refusal };
    return { status: 200, body };
  },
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

function fateView({ instances, fleetIds }: Fate): DeletePlan["ends"] {
  return {
    count: instances.length,
    stopped: instances.filter(isStopped).length,
    instance_ids: instances.slice(0, MAX_LISTED_INSTANCES).map(({ id }) => id),
    fleet_ids: fleetIds,
  };
}
