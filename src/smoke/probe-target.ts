// Whether a fleet registers a target again.
import { deregisterTargets, describeTargets, type TargetHealth } from "../aws/target-groups.ts";
import { inTime, type Lab, watch } from "./lab.ts";
import type { Answers } from "./points.ts";

/** A target group's default deregistration delay. */
const USUAL_DRAIN_MS = 300_000;

export async function probeTarget(lab: Lab, id: string | undefined): Promise<Answers["fleetRegistersAgain"]> {
  const { elb, targetGroup, patienceMs } = lab;
  if (!targetGroup) return { value: null, saw: "It needs --target-group." };
  if (!id) return { value: null, saw: "No instance was running." };
  const read = async (): Promise<TargetHealth | undefined> =>
    (await describeTargets(elb, targetGroup)).find((target) => target.id === id);
  const isDraining = (target: TargetHealth | undefined): boolean => target?.state === "draining";

  const registered = await watch(lab, read, Boolean);
  if (!registered) return { value: null, saw: `The fleet did not register ${id} ${inTime(lab)}.` };
  await deregisterTargets(elb, targetGroup, [registered]);
  // Until a read shows it leaving, one that shows it registered may only be stale.
  const leaving = await watch(lab, read, (target) => !target || isDraining(target));
  if (leaving && !isDraining(leaving)) {
    return { value: null, saw: `${id} was never seen to leave. Give the group a deregistration delay of 30 s.` };
  }
  const drained = await watch(lab, read, (target) => !isDraining(target), USUAL_DRAIN_MS + patienceMs);
  if (isDraining(drained)) return { value: null, saw: `${id} was still draining. Shorten the deregistration delay.` };
  return (await watch(lab, read, Boolean))
    ? { value: true, saw: `${id} was deregistered, and came back.` }
    : { value: false, saw: `${id} drained, and did not come back ${inTime(lab)}.` };
}
