// A fallback, its hand-back and a rollout, through the stack and with real instances. Each is checked at EC2.
import { type Lab, watch } from "./lab.ts";
import { confirm, otherFleetIn, remove, submit } from "./stack.ts";
import { PRICE_CAP } from "./steps.ts";
import { fleetsOf, instancesOf, isOnDemand, type Trial } from "./trial.ts";

interface Mix {
  spot: number;
  onDemand: number;
}

/** Throws at the first step that fails, or when the lab's signal aborts. */
export async function runLiveSteps(trial: Trial, lab: Lab, template: string): Promise<void> {
  const { signal } = lab;
  const capped = await submit(
    trial,
    { title: "fall back", action: "create", spec: specOf(lab, template, PRICE_CAP) },
    signal,
  );
  const isCovered = await awaitCover(trial, lab, capped);

  const spec = specOf(lab, template);
  const title = isCovered ? "hand back" : "lift the cap";
  const id = await submit(trial, { title, action: "update", spec }, signal);
  await confirm(title, signal, () => faultIn(trial, id, { spot: 1, onDemand: 0 }));
  trial.say(`ok  ${title} (${id})`);

  const mixed = { ...spec, target_capacity: 2, on_demand_target_capacity: 1, allocation_strategy: "diversified" };
  const next = await submit(trial, { title: "roll out", action: "replace", spec: mixed }, signal);
  await confirm("roll out", signal, () => faultIn(trial, next, { spot: 1, onDemand: 1 }));
  trial.say(`ok  roll out (${next})`);

  await remove(trial, "delete with instances", signal);
}

function specOf(lab: Lab, template: string, spot_price?: string): object {
  return {
    iam_fleet_role: lab.role,
    target_capacity: 1,
    on_demand_fallback: { after: `${Math.min(30, Math.ceil(lab.patienceMs / 1000))}s`, max_capacity: 1 },
    // If the clean-up has to cancel the fleet itself, the stack must not bring it back.
    drift_policy: "report",
    valid_until: lab.expiresAt.toISOString(),
    terminate_instances_with_expiration: true,
    terminate_instances_on_delete: true,
    launch_template_config: [
      {
        launch_template_specification: { id: template, version: "1" },
        overrides: [{ instance_type: lab.smallType, subnet_id: lab.subnet, spot_price }],
      },
    ],
  };
}

/** No cover is no failure of the stack's, if Spot was to be had, or if EC2 launched none and the status says so. */
async function awaitCover(trial: Trial, lab: Lab, id: string): Promise<boolean> {
  await confirm("fall back", lab.signal, async () => {
    const isAsked = (await onDemandTargetOf(trial, id)) > 0 || (await mixOf(trial)).spot > 0;
    return isAsked ? undefined : `${id} was not asked for On-Demand capacity`;
  });
  const { spot, onDemand } = await watch(
    lab,
    () => mixOf(trial),
    (mix) => mix.spot + mix.onDemand > 0,
  );
  if (onDemand > 0) {
    trial.say(`ok  fall back (${id})`);
    return true;
  }
  const { conditions } = (await trial.client.fleets.get(trial.name)).resource.status;
  const admits = conditions.some(({ type, reason }) => type === "OnDemandFallback" && reason === "NotLaunched");
  if (spot === 0 && !admits) throw new Error("fall back: nothing was launched, and the status does not say so.");
  const why = spot > 0 ? "Spot launched in spite of the cap" : "EC2 launched no On-Demand instance, as the status says";
  trial.say(`--  no fallback, and so no hand-back: ${why}`);
  return false;
}

async function faultIn(trial: Trial, id: string, wanted: Mix): Promise<string | undefined> {
  const { spot, onDemand } = await mixOf(trial);
  if (spot !== wanted.spot || onDemand !== wanted.onDemand) {
    return `${spot} Spot and ${onDemand} On-Demand instances run, not ${wanted.spot} and ${wanted.onDemand}`;
  }
  const target = await onDemandTargetOf(trial, id);
  if (target !== wanted.onDemand) return `the On-Demand target of ${id} is ${target}`;
  const { observed } = (await trial.client.fleets.get(trial.name)).resource.status;
  const shown = [observed?.fulfilled_capacity, observed?.instances?.length];
  if (shown.some((count) => count !== spot + onDemand)) {
    return `its status shows ${shown[0]} units and ${shown[1]} instances, not ${spot + onDemand}`;
  }
  return otherFleetIn(await fleetsOf(trial), id);
}

async function mixOf(trial: Trial): Promise<Mix> {
  const instances = await instancesOf(trial);
  const onDemand = instances.filter(isOnDemand).length;
  return { spot: instances.length - onDemand, onDemand };
}

async function onDemandTargetOf(trial: Trial, id: string): Promise<number> {
  const fleet = (await fleetsOf(trial)).find((one) => one.SpotFleetRequestId === id);
  return fleet?.SpotFleetRequestConfig?.OnDemandTargetCapacity ?? 0;
}
