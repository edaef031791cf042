import { durationMs } from "../codecs/time.ts";
import { isFleetSpec, type Spec } from "../spec.ts";
import type { Checker } from "./checker.ts";

export function checkRollout(spec: Spec, check: Checker): void {
  const { rollout, timeouts } = spec;
  if (!rollout) return;
  const { max_surge: surge, max_unavailable: unavailable, warmup, ready_timeout: timeout = timeouts?.create } = rollout;
  if (surge === "0" && check.absent(rollout, "max_unavailable"))
    check.fault(
      rollout,
      "max_surge",
      "cannot be 0 while max_unavailable is 0: no instance could be replaced. Raise one",
    );
  if (warmup && timeout && durationMs(warmup) >= durationMs(timeout) && check.sound(rollout, "ready_timeout"))
    check.fault(rollout, "warmup", `must be shorter than rollout.ready_timeout (${timeout}), which includes it`);

  const obstacle = whyNoBatches(spec);
  const used = { max_surge: surge, max_unavailable: unavailable, refresh_instances: rollout.refresh_instances };
  for (const name of ["max_surge", "max_unavailable", "refresh_instances"] as const) {
    if (obstacle && used[name] !== undefined) check.fault(rollout, name, `cannot be used: ${obstacle}. Remove it`);
  }
  if (!obstacle && rollout.refresh_instances && isFleetSpec(spec) && check.absent(spec, "launch_template_config"))
    check.fault(
      rollout,
      "refresh_instances",
      "needs launch_template_config: an edit of a launch specification always replaces the instances",
    );
}

function whyNoBatches(spec: Spec): string | undefined {
  if (!isFleetSpec(spec)) return "a single instance is replaced whole, once its successor is ready";
  if (spec.fleet_type === "request")
    return "EC2 cannot resize a one-time `request` fleet, so it cannot be rolled in batches";
  if (spec.terminate_instances_on_delete === false)
    return "batches terminate old instances, and terminate_instances_on_delete is false (it follows terminate_instances_with_expiration, if only that is written)";
  return undefined;
}
