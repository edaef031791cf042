// Earlier releases stored instances that were `running` from launch, and knew nothing of classic load balancers.
import { balancersOf, isReady } from "./health.ts";
import type { EndCause } from "./types.ts";
import type { World } from "./world.ts";

const FORMER_CAUSES: Partial<Record<string, EndCause>> = {
  user: "terminate",
  "no-capacity": "interruption",
  service: "cancel",
};

export function upgradeRows(world: World): void {
  for (const instance of world.instances.all()) {
    const endedBy = FORMER_CAUSES[instance.endedBy ?? ""];
    if (endedBy) world.instances.update(instance, { endedBy });
    if (instance.state !== "running" || instance.startup || instance.bootedAt !== undefined) continue;
    const unknown = balancersOf(world, instance).filter((arn) => !instance.targets.some((each) => each.arn === arn));
    const targets = [...instance.targets, ...unknown.map((arn) => ({ arn }))];
    world.instances.update(instance, { targets, bootedAt: instance.stateSince });
    if (isReady(world, instance)) world.instances.update(instance, { readySince: instance.stateSince });
  }
}
