// Key and element names come from the SDK's own schemas, which are generated from AWS's service models.
import {
  CancelSpotFleetRequests$,
  CancelSpotInstanceRequests$,
  CreateLaunchTemplate$,
  CreateLaunchTemplateVersion$,
  CreateTags$,
  DeleteTags$,
  DescribeImages$,
  DescribeInstanceAttribute$,
  DescribeInstances$,
  DescribeLaunchTemplates$,
  DescribeLaunchTemplateVersions$,
  DescribeSpotFleetInstances$,
  DescribeSpotFleetRequestHistory$,
  DescribeSpotFleetRequests$,
  DescribeSpotInstanceRequests$,
  DescribeSpotPriceHistory$,
  DescribeSubnets$,
  DescribeTags$,
  DescribeVolumes$,
  ModifySpotFleetRequest$,
  RequestSpotFleet$,
  RequestSpotInstances$,
  TerminateInstances$,
} from "@aws-sdk/client-ec2";
import { DeregisterTargets$, DescribeTargetHealth$ } from "@aws-sdk/client-elastic-load-balancing-v2";
import { NormalizedSchema } from "@smithy/core/schema";
import type { Action } from "../api.ts";

/** EC2 speaks its own dialect of the Query protocol; load balancing speaks the common one. */
export type Dialect = "ec2" | "elb";

export interface Operation {
  dialect: Dialect;
  input: NormalizedSchema;
  output: NormalizedSchema;
}

const EC2 = {
  RequestSpotFleet: RequestSpotFleet$,
  ModifySpotFleetRequest: ModifySpotFleetRequest$,
  CancelSpotFleetRequests: CancelSpotFleetRequests$,
  DescribeSpotFleetRequests: DescribeSpotFleetRequests$,
  DescribeSpotFleetInstances: DescribeSpotFleetInstances$,
  DescribeSpotFleetRequestHistory: DescribeSpotFleetRequestHistory$,
  DescribeImages: DescribeImages$,
  DescribeSubnets: DescribeSubnets$,
  DescribeInstances: DescribeInstances$,
  DescribeVolumes: DescribeVolumes$,
  DescribeInstanceAttribute: DescribeInstanceAttribute$,
  CreateTags: CreateTags$,
  DeleteTags: DeleteTags$,
  DescribeTags: DescribeTags$,
  TerminateInstances: TerminateInstances$,
  RequestSpotInstances: RequestSpotInstances$,
  DescribeSpotInstanceRequests: DescribeSpotInstanceRequests$,
  CancelSpotInstanceRequests: CancelSpotInstanceRequests$,
  DescribeSpotPriceHistory: DescribeSpotPriceHistory$,
  CreateLaunchTemplate: CreateLaunchTemplate$,
  CreateLaunchTemplateVersion: CreateLaunchTemplateVersion$,
  DescribeLaunchTemplates: DescribeLaunchTemplates$,
  DescribeLaunchTemplateVersions: DescribeLaunchTemplateVersions$,
};
const ELB = { DescribeTargetHealth: DescribeTargetHealth$, DeregisterTargets: DeregisterTargets$ };
const SCHEMAS: Record<Action, typeof RequestSpotFleet$> = { ...EC2, ...ELB };

export function operationOf(action: Action): Operation {
  const [, , , , input, output] = SCHEMAS[action];
  return {
    dialect: action in ELB ? "elb" : "ec2",
    input: NormalizedSchema.of(input),
    output: NormalizedSchema.of(output),
  };
}

export interface Member {
  name: string;
  schema: NormalizedSchema;
  /** Its name in a request. */
  key: string;
  /** Its name in an answer. */
  element: string;
}

const membersByStructure = new WeakMap<object, Member[]>();

export function membersOf(structure: NormalizedSchema): Member[] {
  const definition = structure.getSchema();
  if (typeof definition !== "object") return [];
  const known = membersByStructure.get(definition);
  if (known) return known;
  const members = [...structure.structIterator()].map(([name, schema]) => {
    const { xmlName: element = name, ec2QueryName } = schema.getMergedTraits();
    return { name, schema, element, key: String(ec2QueryName ?? element.charAt(0).toUpperCase() + element.slice(1)) };
  });
  membersByStructure.set(definition, members);
  return members;
}
