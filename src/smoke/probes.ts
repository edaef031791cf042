// Puts EC2 in each situation that AWS leaves open. Answers are noted as they come, so a run that is cut short has some.
import { terminateInstances } from "../aws/instances.ts";
import { idsTagged } from "../aws/tags.ts";
import { onDemandIdsOf } from "../backends/spot-fleet/instances.ts";
import { inTime, type Lab, watch } from "./lab.ts";
import type { Answers } from "./points.ts";
import { type ProbeFleet, poolOf, type Reading, requestFleet } from "./probe-fleet.ts";
import { probeTarget } from "./probe-target.ts";
import { PRICE_CAP } from "./steps.ts";
import { TRIAL_TAG } from "./trial.ts";
import {
  counting,
  isInShortage,
  keepsPolicy,
  launchInError,
  lingering,
  scalingIn,
  spending,
  tagging,
} from "./verdicts.ts";

const ONE_OF_EACH = { TargetCapacity: 2, OnDemandTargetCapacity: 1 };
const SPOT_ALONE = { TargetCapacity: 1, OnDemandTargetCapacity: 0 };

export async function runProbes(lab: Lab, template: string, answers: Answers): Promise<void> {
  const { targetGroup: Arn, say } = lab;
  const fleet = await requestFleet(lab, {
    LaunchTemplateConfigs: poolOf(lab, template, PRICE_CAP),
    LoadBalancersConfig: Arn ? { TargetGroupsConfig: { TargetGroups: [{ Arn }] } } : undefined,
  });
  say(`..  watching ${fleet.id} through a shortage`);
  answers.describeTagsFindsFleets = await probeTagSearch(lab, fleet);
  await probeShortage(lab, fleet, template, answers);

  say("..  watching its Spot and On-Demand instances");
  const running = await probeOnDemand(lab, fleet, answers);
  answers.fleetRegistersAgain = await probeTarget(lab, [...running.spot, ...running.onDemand][0]?.facts.id);

  say("..  watching it scale in");
  await probeScaleIn(lab, fleet, answers);
  await fleet.cancel();

  say("..  watching a request fleet lose its instance");
  answers.spentRequestFleet = await probeSpentFleet(lab, template);
}

async function probeTagSearch(lab: Lab, { id }: ProbeFleet): Promise<Answers["describeTagsFindsFleets"]> {
  const isFound = async (): Promise<boolean> =>
    (await idsTagged(lab.ec2, "spot-fleet-request", TRIAL_TAG, lab.name)).includes(id);
  const value = await watch(lab, isFound, Boolean);
  return { value, saw: value ? `It gave ${id}.` : `It did not give ${id} ${inTime(lab)}.` };
}

async function probeShortage(lab: Lab, fleet: ProbeFleet, template: string, answers: Answers): Promise<void> {
  const short = await fleet.until(({ activity, spot }) => activity === "error" || spot.length > 0);
  await fleet.modify(ONE_OF_EACH);
  const asked = await fleet.until((now) => now.onDemand.length > 0 && (isInShortage(now) || !isInShortage(short)));
  const inError = launchInError(short, asked, inTime(lab));
  if (inError?.value !== false) answers.launchesOnDemandInError = inError;

  await fleet.modify({ ...ONE_OF_EACH, LaunchTemplateConfigs: poolOf(lab, template) });
  await fleet.until(({ spot }) => spot.length > 0);
  const launchedAt = lab.clock.now();
  const last = await fleet.until(({ activity, spot }) => spot.length === 0 || (activity ?? "error") !== "error");
  answers.errorLingersMs = lingering(asked, last, lab.clock.now() - launchedAt);

  // An account that can launch no On-Demand instance at all, as for want of quota, says nothing about the error.
  const { onDemand } = await fleet.until((now) => now.onDemand.length > 0);
  answers.launchesOnDemandInError ??=
    onDemand.length > 0 ? inError : { value: null, saw: "None was launched, even once the cap was lifted." };
}

async function probeOnDemand(lab: Lab, fleet: ProbeFleet, answers: Answers): Promise<Reading> {
  // Both may be late, so only a yes ends the wait early.
  const last = await fleet.until(
    (now) => now.onDemand.length === 0 || (counting(now)?.value === true && tagging(now, fleet.id, [])?.value === true),
  );
  answers.fulfilledIncludesOnDemand = counting(last);
  answers.tagsOnDemandWithFleet = tagging(last, fleet.id, await onDemandIdsOf(lab.ec2, fleet.id));
  return last;
}

async function probeScaleIn(lab: Lab, fleet: ProbeFleet, answers: Answers): Promise<void> {
  const before = await fleet.until(() => true);
  await fleet.modify({ ...SPOT_ALONE, ExcessCapacityTerminationPolicy: "default" });
  const after = await fleet.until(({ onDemand }) => onDemand.length === 0);
  answers.scaleInEndsOnDemand = scalingIn(before, after, inTime(lab));

  // The new target shows that a read is from after this modify.
  await fleet.modify({ TargetCapacity: 0, ExcessCapacityTerminationPolicy: "noTermination" });
  const last = await fleet.until(keepsPolicy);
  const saw = `After a modify with noTermination, the fleet showed ${last.config.ExcessCapacityTerminationPolicy}.`;
  answers.modifyKeepsExcessPolicy = { value: keepsPolicy(last), saw };
}

async function probeSpentFleet(lab: Lab, template: string): Promise<Answers["spentRequestFleet"]> {
  const fleet = await requestFleet(lab, { Type: "request", LaunchTemplateConfigs: poolOf(lab, template) });
  const { spot } = await fleet.until((now) => now.spot.length > 0 && now.activity === "fulfilled");
  await terminateInstances(
    lab.ec2,
    spot.map(({ facts }) => facts.id),
  );
  const last = spot.length > 0 && (await fleet.until((now) => now.state !== "active" && now.spot.length === 0));
  await fleet.cancel();
  return last ? spending(last, inTime(lab)) : { value: null, saw: `It launched nothing ${inTime(lab)}.` };
}
