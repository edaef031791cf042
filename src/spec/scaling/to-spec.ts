// Scaling that exists at AWS, or in another tool's files, as the fields of a spec.
import { alarmTable } from "../attributes/metrics.ts";
import {
  type AutoscalingSpec,
  type ScalingFields,
  scaling,
  steppingTable,
  trackingTable,
} from "../attributes/scaling.ts";
import { parseBlock } from "../codecs/blocks.ts";
import { Reading } from "../reading.ts";
import { Checker } from "../rules/checker.ts";
import { checkScaling, checkScalingFits, type ScaledFleet } from "../rules/scaling.ts";
import { type Fault, type Fields, type Table, table } from "../table.ts";
import { schedulesFrom } from "./actions.ts";
import { scalingPoliciesOf } from "./policies.ts";
import { alarmMeaning, isSameAlarm, isSamePolicy, policyMeaning } from "./same.ts";
import type { ScalingPolicy, ScalingSetup } from "./setup.ts";

type Found = ScalingFields & { autoscaling: AutoscalingSpec };

function readDefinition(from: Table, definition: unknown, subject: string, problems: string[]): Fields | undefined {
  const reading = new Reading("ec2");
  const block = parseBlock(from, definition ?? {}, "", reading);
  problems.push(...reading.faults.map(({ path, message }) => `${subject}: ${path} ${message}`));
  return block;
}

function readPolicy({ name, definition, alarms }: ScalingPolicy, problems: string[]): Fields {
  const subject = `The policy ${name}`;
  const meaning = policyMeaning(definition);
  // A dimension can stand for whichever fleet is current, but text in an expression cannot.
  if (/"Expression":"(?:[^"\\]|\\.)*\bsfr-/.test(JSON.stringify([definition, alarms]))) {
    problems.push(`${subject} names a fleet inside an expression, which would not follow a replacement`);
  }
  if (meaning.PolicyType === "TargetTrackingScaling") {
    return {
      name,
      ...readDefinition(trackingTable, meaning.TargetTrackingScalingPolicyConfiguration, subject, problems),
    };
  }
  const [alarm] = alarms;
  if (meaning.PolicyType !== "StepScaling") {
    problems.push(
      `${subject} is of the type ${meaning.PolicyType}, and a spec has only target tracking and step scaling`,
    );
  } else if (!alarm || alarms.length > 1) {
    problems.push(
      `${subject} is fired by ${alarms.length || "no"} alarms, and in a spec a step policy has exactly one`,
    );
  } else {
    const ofAlarm = `The alarm ${alarm.name ?? `of the policy ${name}`}`;
    return {
      name,
      ...readDefinition(steppingTable, meaning.StepScalingPolicyConfiguration, subject, problems),
      alarm: readDefinition(alarmTable, alarmMeaning(alarm.definition), ofAlarm, problems),
    };
  }
  return { name };
}

function suspensions({ suspended }: ScalingSetup): string[] {
  const kinds = {
    "Scaling in": suspended.scaleIn,
    "Scaling out": suspended.scaleOut,
    "Scheduled scaling": suspended.scheduled,
  };
  return Object.entries(kinds).flatMap(([kind, is]) => (is ? `${kind} is suspended, which a spec cannot say` : []));
}

/** Reading is lenient and a spec implies some things, so only the way back shows that nothing has changed. */
function differences(policies: ScalingPolicy[], autoscaling: AutoscalingSpec): string[] {
  const written = scalingPoliciesOf(autoscaling);
  const isKept = ({ name, definition, alarms }: ScalingPolicy): boolean =>
    written.some(
      (ours) =>
        ours.name === name &&
        isSamePolicy(ours.definition, definition) &&
        ours.alarms.every((alarm) => isSameAlarm(alarm.definition, alarms[0]?.definition ?? {})),
    );
  return policies.flatMap((policy) =>
    isKept(policy) ? [] : `The policy ${policy.name} would not mean the same in a spec`,
  );
}

/**
 * The canonical fields that mean the same as `setup`, or every reason why none do. With `fleet`, scaling that its spec
 * would be refused for is a problem too.
 */
export function scalingToSpec(setup: ScalingSetup, fleet?: ScaledFleet): { fields: Found } | { problems: string[] } {
  const { schedules, problems } = schedulesFrom(setup.actions);
  problems.unshift(...suspensions(setup));
  const policies = setup.policies.map((policy) => readPolicy(policy, problems));
  if (problems.length > 0) return { problems };

  const lists = {
    target_tracking: policies.filter((policy) => !policy.alarm),
    step_scaling: policies.filter((policy) => policy.alarm),
  };
  const input = { autoscaling: { min_capacity: setup.min, max_capacity: setup.max, ...lists }, schedules };
  const reading = new Reading("input");
  const fields = parseBlock(table("scaling", scaling), input, "", reading) as Found;
  checkScaling(fields, new Checker(reading));
  if (fleet) checkScalingFits({ ...fleet, ...fields }, new Checker(reading));

  const inWords = ({ path, message }: Fault): string =>
    `${path} ${message}`
      .replace(
        /autoscaling\.(target_tracking|step_scaling)\[(\d+)\](\.)?/g,
        (_, list: keyof typeof lists, index, dot) => {
          return `the policy ${lists[list][index]?.name}${dot ? ": " : ""}`;
        },
      )
      .replace(/schedules\[(\d+)\](\.)?/g, (_, index, dot) => {
        return `the scheduled action ${setup.actions[index]?.name}${dot ? ": " : ""}`;
      })
      .replace(/^autoscaling\.?/, "the scalable target: ")
      .replace(/^the/, "The");
  const refusals =
    reading.faultCount > 0 ? reading.faults.map(inWords) : differences(setup.policies, fields.autoscaling);
  return refusals.length > 0 ? { problems: refusals } : { fields };
}
