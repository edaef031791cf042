// Answers the core's request for a look at the instances. Each fleet has as many as EC2 counts: `old-1`, `old-2`, and so on.
import type { World } from "../../src/core/world.ts";
import type { Health, Registration } from "../../src/model/health.ts";
import type { Instance } from "../../src/model/observation.ts";
import { frozen, GROUP, instance, iso, NOW } from "./support.ts";

type Condition = "pending" | "impaired" | "unhealthy" | "draining" | "deregistered" | "busy" | "justLaunched";

/** The instances in each condition, by id or by their fleet's token. All others are healthy, and run no tasks. */
export type Look = Partial<Record<Condition, string[]>> & { alarms?: Record<string, string> };

export function withHealth(seen: World, look: Look = {}): World {
  const is = (condition: Condition, id: string) => look[condition]?.some((name) => `${id}-`.startsWith(`${name}-`));
  const launched = (id: string, onDemand: boolean): Instance =>
    instance(
      id,
      {},
      {
        state: is("pending", id) ? "pending" : "running",
        lifecycle: onDemand ? "on-demand" : "spot",
        ...(is("justLaunched", id) ? { launched_at: iso(NOW) } : {}),
      },
    );
  const counted = [...seen.observations].map(([fleetId, shown]) => {
    const { fulfilled = 0, onDemandFulfilled = 0 } = shown?.observed ?? {};
    const ids = Array.from({ length: Math.round(fulfilled) }, (_, index) => `${fleetId.slice(4)}-${index + 1}`);
    return [fleetId, ids.map((id, index) => launched(id, index < onDemandFulfilled))] as const;
  });
  const ids = counted.flatMap(([, instances]) => instances.map(({ facts }) => facts.id));

  const registration = (id: string): Registration =>
    is("draining", id)
      ? { state: "draining" }
      : is("unhealthy", id)
        ? { state: "unhealthy", reason: "Target.Timeout" }
        : { state: "healthy" };
  const registered = ids.filter((id) => !is("deregistered", id));
  const container = (id: string) =>
    ({
      arn: id,
      state: is("draining", id) || is("deregistered", id) ? "draining" : "active",
      connected: true,
      tasks: is("busy", id) ? 1 : 0,
    }) as const;
  const health: Health = {
    statusChecks: new Map(ids.map((id) => [id, is("impaired", id) ? "impaired" : "ok"])),
    registrations: new Map([[GROUP, new Map(registered.map((id) => [id, registration(id)]))]]),
    containers: new Map(ids.map((id) => [id, container(id)])),
    alarms: new Map(Object.entries(look.alarms ?? {})),
    sizes: new Map(),
  };
  return frozen({ ...seen, health, inventory: { instances: new Map(counted), volumeTags: new Map(), templates: [] } });
}
