// A one-time fleet's instances each run a job, and terminate themselves when it is done.
import { SECOND } from "./clock.ts";
import type { Dice } from "./dice.ts";
import type { World } from "./world.ts";

export function runJobs({ platform: { simulator }, ledger, timeline }: World, dice: Dice): void {
  const started = new Set<string>();
  simulator.onChange(({ instanceIds }) => {
    for (const id of instanceIds) {
      const holding = started.has(id) || simulator.instance(id)?.state !== "running" ? undefined : ledger.behind(id);
      if (!holding?.shape.jobMs) continue;
      started.add(id);
      const finish = (): void => {
        if (simulator.instance(id)?.state !== "running") return;
        try {
          simulator.call("TerminateInstances", { InstanceIds: [id] });
        } catch (error) {
          // An id that is too new to see is unknown to this call too.
          if (!(error instanceof Error && error.name.endsWith(".NotFound"))) throw error;
          return void setTimeout(finish, 10 * SECOND);
        }
        holding.hasFinishedAJob = true;
        timeline.fault("job ends", `${id} of ${holding.id}`);
      };
      setTimeout(finish, dice.between(SECOND, holding.shape.jobMs));
    }
  });
}
