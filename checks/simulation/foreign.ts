// What another tool would request for a wish, so that there is something to import.
import type { Simulator } from "../../src/simulator/index.ts";
import {
  INSTANCE_TYPES,
  imageOf,
  ROLE,
  type Shape,
  STRATEGIES,
  scriptOf,
  TARGET_GROUP,
  TEMPLATE_NAME,
  type Wish,
} from "./specs.ts";

export function requestAsAnotherTool(simulator: Simulator, shape: Shape, wish: Wish, ClientToken: string): string {
  const Tags = Object.entries(wish.tags).map(([Key, Value]) => ({ Key, Value }));
  const launch = { ImageId: imageOf(wish), UserData: btoa(scriptOf(wish)) };
  if (shape.style === "instance") {
    const answer = simulator.call("RequestSpotInstances", {
      Type: "persistent",
      LaunchSpecification: { ...launch, InstanceType: INSTANCE_TYPES[0] },
      TagSpecifications: [{ ResourceType: "spot-instances-request", Tags }],
    });
    return answer.SpotInstanceRequests?.[0]?.SpotInstanceRequestId ?? "";
  }
  const pools = INSTANCE_TYPES.map((InstanceType) => ({ InstanceType }));
  const TagSpecifications = [{ ResourceType: "instance" as const, Tags: [{ Key: "role", Value: "server" }] }];
  const LaunchTemplateSpecification = { LaunchTemplateName: TEMPLATE_NAME, Version: String(wish.version) };
  const answer = simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: {
      ClientToken,
      IamFleetRole: ROLE,
      TargetCapacity: wish.capacity,
      AllocationStrategy: STRATEGIES[wish.model],
      TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags }],
      ...(shape.style === "template"
        ? {
            OnDemandTargetCapacity: shape.onDemand,
            LaunchTemplateConfigs: [{ LaunchTemplateSpecification, Overrides: pools }],
          }
        : { LaunchSpecifications: pools.map((pool) => ({ ...pool, ...launch, TagSpecifications })) }),
      ...(shape.attachment === "target group" && {
        LoadBalancersConfig: { TargetGroupsConfig: { TargetGroups: [{ Arn: TARGET_GROUP }] } },
      }),
      ...(shape.attachment === "classic" && {
        LoadBalancersConfig: { ClassicLoadBalancersConfig: { ClassicLoadBalancers: [{ Name: "classic" }] } },
      }),
    },
  });
  return answer.SpotFleetRequestId ?? "";
}
