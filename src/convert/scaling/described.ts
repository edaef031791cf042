// The scaling in the AWS CLI's own files: what its describe commands print, and what its write commands take.
import type { Job } from "../draft.ts";
import { get, itemsOf, membersOf, nodesOf, plainOf, type Tree, textOf, treeAt } from "../tree.ts";
import { attachScaling } from "./attach.ts";
import { type Part, type Properties, RESOURCE_PREFIX, type SpotRequest } from "./parts.ts";

/** Each kind, with the list that describes it and the field that names one. */
const KINDS = [
  ["policy", "ScalingPolicies", "PolicyName"],
  ["action", "ScheduledActions", "ScheduledActionName"],
  ["alarm", "MetricAlarms", "AlarmName"],
  ["target", "ScalableTargets", "ScalableDimension"],
] as const;
const IMMATERIAL =
  /(ARN|Arn|Timestamp)$|^State|^(CreationTime|PredictedCapacity|Alarms|AlarmName|AlarmDescription|Tags)$/;
const FLEET_ID = /sfr-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bsfr-[0-9a-z]+/g;
const ONLY_BOUNDS =
  "No scaling policy or scheduled action was given. If the fleet has any, convert their describe output with this file.";

/** Undefined for a document that is not about scaling. */
export function scalingPartsIn(document: Tree): Part[] | undefined {
  const listed = KINDS.filter(([, list]) => get(document, list));
  const single = KINDS.find(([, , name]) => get(document, name));
  if (listed.length === 0) return single && [readPart(single[0], single[2], document)];
  return listed.flatMap(([kind, list, name]) =>
    itemsOf(get(document, list))
      // AWS makes and removes these with their policy.
      .filter((item) => !textOf(get(item, "AlarmName"))?.startsWith("TargetTracking-"))
      .map((item) => readPart(kind, name, item)),
  );
}

function readPart(kind: Part["kind"], nameField: string, item: Tree): Part {
  const own = [...membersOf(item)].filter(([key]) => !IMMATERIAL.test(key));
  const name = kind === "target" ? `of ${textOf(get(item, "ResourceId"))}` : textOf(get(item, nameField));
  return {
    kind,
    address: `The ${kind} ${name}`,
    place: item,
    properties: plainOf(treeAt(item, new Map(own))) as Properties,
    unread: [],
    mentions: [...nodesOf(item)].flatMap((node) => textOf(node)?.match(FLEET_ID) ?? []),
    arn: textOf(get(item, "PolicyARN")),
    omitted: ["AlarmName", "AlarmDescription", "Tags"].filter((key) => get(item, key)),
  };
}

/** A described fleet is known by its id. A request has none, so it is taken to be meant only if nothing else can be. */
export function readDescribedScaling(job: Job): void {
  const { fleets, scaling } = job.cli;
  const targets = scaling.filter(({ kind, properties }) => kind === "target" && properties.ServiceNamespace === "ec2");
  const [only] = fleets.length === 1 && targets.length === 1 ? targets : [];
  const hasOnlyBounds = scaling.every(({ kind }) => kind === "target");
  for (const target of targets) target.remarks = hasOnlyBounds ? [ONLY_BOUNDS] : [];
  const requests = fleets.flatMap(({ id, draft }): SpotRequest[] => {
    if (id) return [{ id, address: id, draft }];
    only?.remarks?.push(`${only.address} is taken to be for ${draft.name}, the only request here.`);
    return only
      ? [{ id: String(only.properties.ResourceId).replace(RESOURCE_PREFIX, ""), address: draft.name, draft }]
      : [];
  });
  attachScaling(requests, scaling, job);
}
