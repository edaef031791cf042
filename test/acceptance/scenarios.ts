// What people do with Terraform's aws_spot_fleet_request. Each `request` is written by hand from the EC2 API.
import { expect } from "vitest";
import type { InstanceView } from "../../src/simulator/types.ts";
import { AMI, fleet, GROUP, ROLE, SUBNET_A, SUBNET_B, TEMPLATE, templateFleet } from "../support/fleets.ts";

type Spec = Record<string, unknown>;

export interface Scenario {
  what: string;
  /** Applied first. `spec` then follows by `action`. */
  from?: { spec: Spec; action: "update" | "replace" };
  /** Cancelled behind our back once it runs. */
  disappears?: true;
  /** In canonical spelling, so that the read-back must repeat it. */
  spec: Spec;
  /** Where the read-back leaves out part of the spec. */
  observed?: Spec;
  /** Part of what EC2 must hold. Lists are whole, in any order. */
  request: object;
  /** Part of each instance that must run. Default: any two. */
  instances?: object[];
  alsoCheck?: (instances: InstanceView[]) => void;
  survivesDelete?: true;
}

export const INSTANCE_STORE_AMI = "ami-0bbbbbbbbbbbbbbb1";
const KEY = "arn:aws:kms:us-east-1:111122223333:key/11111111-2222-3333-4444-555555555555";
const PROFILE = "arn:aws:iam::111122223333:instance-profile/worker";
const TARGETS = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/shop/00000000000000aa";
const OTHER_TEMPLATE = "lt-0123456789abcdef2";
const ONE_TEMPLATE = [{ LaunchTemplateSpecification: { LaunchTemplateId: TEMPLATE, Version: "1" } }];
const [ZONE_A, ZONE_B] = ["us-east-1a", "us-east-1b"];
const TYPES = ["c5.large", "m5.large", "r5.large"];

const times = (count: number, instance: object = {}) => Array<object>(count).fill(instance);
const pools = (launches: object[], fields: object = {}) =>
  fleet({ launch_specification: launches.map((one) => ({ ami: AMI, instance_type: "m5.large", ...one })), ...fields });
const launched = (...launches: object[]) => ({ LaunchSpecifications: launches });
const overridden = (...Overrides: object[]) => ({ LaunchTemplateConfigs: [{ Overrides }] });
const disks = (...BlockDeviceMappings: object[]) => launched({ BlockDeviceMappings });
const ofEachType = TYPES.map((instance_type) => ({ instance_type }));
const template = (id: string) => ({ launch_template_specification: { id, version: "1" } });
const among = (key: keyof InstanceView, allowed: string[]) => (instances: InstanceView[]) => {
  for (const instance of instances) expect(allowed).toContain(instance[key]);
};

const lifecycle: Scenario[] = [
  {
    what: "runs with a price, an expiry and the defaults",
    spec: fleet(
      { spot_price: "0.21", valid_until: "2031-05-06T07:08:09Z", terminate_instances_with_expiration: true },
      { key_name: "ops" },
    ),
    request: {
      IamFleetRole: ROLE,
      TargetCapacity: 2,
      Type: "maintain",
      AllocationStrategy: "lowestPrice",
      SpotPrice: "0.21",
      TerminateInstancesWithExpiration: true,
      ValidUntil: new Date("2031-05-06T07:08:09Z"),
      ...launched({ ImageId: AMI, InstanceType: "m5.large", KeyName: "ops" }),
    },
    instances: times(2, { imageId: AMI, instanceType: "m5.large", lifecycle: "spot" }),
  },
  { what: "comes back after it disappears", disappears: true, spec: fleet(), request: { TargetCapacity: 2 } },
  { what: "passes its context on", spec: fleet({ context: "ctx-17" }), request: { Context: "ctx-17" } },
  { what: "can be a one-time request", spec: fleet({ fleet_type: "request" }), request: { Type: "request" } },
  {
    what: "can stop its instances at an interruption",
    spec: fleet({ instance_interruption_behaviour: "stop" }),
    request: { InstanceInterruptionBehavior: "stop" },
  },
  {
    what: "can rebalance its capacity",
    spec: fleet({ spot_maintenance_strategies: { capacity_rebalance: { replacement_strategy: "launch" } } }),
    request: { SpotMaintenanceStrategies: { CapacityRebalance: { ReplacementStrategy: "launch" } } },
  },
  {
    what: "can leave its instances running when it ends",
    spec: fleet({ terminate_instances_with_expiration: false }),
    request: { TerminateInstancesWithExpiration: expect.toBeOneOf([false, undefined]) },
    observed: fleet({ terminate_instances_with_expiration: expect.toBeOneOf([false, undefined]) }),
    survivesDelete: true,
  },
  {
    what: "gains, changes and loses tags in place",
    from: { spec: fleet({ tags: { stage: "trial", old: "yes" } }), action: "update" },
    spec: fleet({ tags: { stage: "live", owner: "shop" } }),
    request: { TargetCapacity: 2 },
  },
  {
    what: "tags its instances from the launch specification",
    spec: fleet({}, { tags: { Name: "worker", tier: "back" } }),
    request: launched({
      TagSpecifications: [
        {
          ResourceType: "instance",
          Tags: [
            { Key: "Name", Value: "worker" },
            { Key: "tier", Value: "back" },
          ],
        },
      ],
    }),
    instances: times(2, { tags: { Name: "worker", tier: "back" } }),
  },
];

const changes: Scenario[] = [
  {
    what: "grows in place",
    from: { spec: fleet(), action: "update" },
    spec: fleet({ target_capacity: 5 }),
    request: { TargetCapacity: 5 },
    instances: times(5),
  },
  {
    what: "changes its excess capacity policy in place",
    from: { spec: fleet(), action: "update" },
    spec: fleet({ excess_capacity_termination_policy: "NoTermination" }),
    request: { ExcessCapacityTerminationPolicy: expect.stringMatching(/^noTermination$/i) },
  },
  {
    what: "is replaced when its price changes",
    from: { spec: fleet({ spot_price: "0.21" }), action: "replace" },
    spec: fleet({ spot_price: "0.34" }),
    request: { SpotPrice: "0.34" },
  },
  {
    what: "starts with no capacity",
    spec: fleet({ target_capacity: 0 }),
    request: { TargetCapacity: 0 },
    instances: [],
  },
  {
    what: "shrinks to no capacity in place",
    from: { spec: fleet(), action: "update" },
    spec: fleet({ target_capacity: 0 }),
    request: { TargetCapacity: 0 },
    instances: [],
  },
  {
    what: "is replaced when it moves from a template to a specification",
    from: { spec: templateFleet(), action: "replace" },
    spec: fleet(),
    request: { LaunchTemplateConfigs: undefined, ...launched({ ImageId: AMI }) },
  },
  {
    what: "is replaced when it moves from a specification to a template",
    from: { spec: fleet(), action: "replace" },
    spec: templateFleet(),
    request: { LaunchSpecifications: undefined, LaunchTemplateConfigs: ONE_TEMPLATE },
  },
];

const templates: Scenario[] = [
  {
    what: "launches from a template",
    spec: templateFleet({ launch_template_config: [template(TEMPLATE)] }),
    request: { LaunchTemplateConfigs: ONE_TEMPLATE },
    instances: times(2, { tags: { "aws:ec2launchtemplate:id": TEMPLATE } }),
  },
  {
    what: "launches from several templates",
    spec: templateFleet({
      launch_template_config: [
        { ...template(TEMPLATE), overrides: [{ instance_type: "c5.large" }] },
        { ...template(OTHER_TEMPLATE), overrides: [{ instance_type: "r5.large" }] },
      ],
    }),
    request: {
      LaunchTemplateConfigs: [
        { LaunchTemplateSpecification: { LaunchTemplateId: TEMPLATE }, Overrides: [{ InstanceType: "c5.large" }] },
        {
          LaunchTemplateSpecification: { LaunchTemplateId: OTHER_TEMPLATE },
          Overrides: [{ InstanceType: "r5.large" }],
        },
      ],
    },
  },
  {
    what: "overrides a template's type, weight, price, priority and place",
    spec: templateFleet({}, [
      { instance_type: "c5.xlarge", weighted_capacity: 2, priority: 0, availability_zone: ZONE_B },
      { instance_type: "r5.xlarge", weighted_capacity: 2, priority: 1, spot_price: "0.3", subnet_id: SUBNET_A },
    ]),
    request: overridden(
      { InstanceType: "c5.xlarge", WeightedCapacity: 2, Priority: 0, AvailabilityZone: ZONE_B },
      { InstanceType: "r5.xlarge", WeightedCapacity: 2, Priority: 1, SpotPrice: "0.3", SubnetId: SUBNET_A },
    ),
    instances: times(1, { weight: 2 }),
  },
  {
    what: "picks types by their requirements",
    spec: templateFleet({}, [
      {
        instance_requirements: {
          vcpu_count: { min: 4, max: 4 },
          memory_mib: { min: 30_000 },
          cpu_manufacturers: ["amd"],
          instance_generations: ["current"],
        },
      },
    ]),
    request: overridden({
      InstanceType: undefined,
      InstanceRequirements: {
        VCpuCount: { Min: 4, Max: 4 },
        MemoryMiB: { Min: 30_000, Max: undefined },
        CpuManufacturers: ["amd"],
        InstanceGenerations: ["current"],
      },
    }),
    instances: times(2, { instanceType: "r6a.xlarge" }),
  },
  {
    what: "counts its capacity in vCPUs",
    spec: templateFleet({ target_capacity: 12, target_capacity_unit_type: "vcpu" }, [
      { instance_requirements: { vcpu_count: { min: 4, max: 4 }, memory_mib: { min: 1024 } } },
    ]),
    request: { TargetCapacity: 12, TargetCapacityUnitType: "vcpu" },
    instances: times(3, { weight: 4 }),
  },
  {
    what: "gains On-Demand capacity in place",
    from: { spec: templateFleet({ on_demand_target_capacity: 1 }), action: "update" },
    spec: templateFleet({ target_capacity: 3, on_demand_target_capacity: 2 }),
    request: { TargetCapacity: 3, OnDemandTargetCapacity: 2 },
    instances: [{ lifecycle: "spot" }, ...times(2, { lifecycle: "on-demand" })],
  },
  {
    what: "has a budget for On-Demand capacity",
    spec: templateFleet({ on_demand_target_capacity: 1, on_demand_max_total_price: "1.25" }),
    request: { OnDemandTargetCapacity: 1, OnDemandMaxTotalPrice: "1.25" },
  },
  {
    what: "fills On-Demand capacity by priority",
    spec: templateFleet({ on_demand_target_capacity: 2, on_demand_allocation_strategy: "prioritized" }, [
      { instance_type: "c5.large", priority: 2 },
      { instance_type: "r5.large", priority: 1 },
    ]),
    request: { OnDemandAllocationStrategy: "prioritized" },
    instances: times(2, { lifecycle: "on-demand", instanceType: "r5.large" }),
  },
];

const prices: Scenario[] = [
  {
    what: "leaves the zone to EC2 when it names none",
    spec: fleet(),
    request: launched({ SubnetId: undefined, Placement: undefined }),
  },
  {
    what: "stays within the zones it names",
    spec: pools([{ availability_zone: ZONE_A }, { availability_zone: ZONE_B }]),
    request: launched({ Placement: { AvailabilityZone: ZONE_A } }, { Placement: { AvailabilityZone: ZONE_B } }),
    alsoCheck: among("zone", [ZONE_A, ZONE_B]),
  },
  {
    what: "stays within the subnets it names",
    spec: pools([{ subnet_id: SUBNET_A }, { subnet_id: SUBNET_B }]),
    request: launched({ SubnetId: SUBNET_A }, { SubnetId: SUBNET_B }),
    alsoCheck: among("subnetId", [SUBNET_A, SUBNET_B]),
  },
  {
    what: "offers several types in one zone",
    spec: pools(ofEachType.map((one) => ({ ...one, availability_zone: ZONE_B }))),
    request: launched(...TYPES.map((InstanceType) => ({ InstanceType, Placement: { AvailabilityZone: ZONE_B } }))),
    instances: times(2, { zone: ZONE_B }),
  },
  {
    what: "offers several types in one subnet",
    spec: pools(ofEachType.map((one) => ({ ...one, subnet_id: SUBNET_B }))),
    request: launched(...TYPES.map((InstanceType) => ({ InstanceType, SubnetId: SUBNET_B }))),
    instances: times(2, { subnetId: SUBNET_B }),
  },
  {
    what: "lets one specification override its price",
    spec: pools([{}, { instance_type: "c5.large", spot_price: "0.4" }], { spot_price: "0.21" }),
    request: {
      SpotPrice: "0.21",
      ...launched({ InstanceType: "m5.large", SpotPrice: "" }, { InstanceType: "c5.large", SpotPrice: "0.4" }),
    },
  },
  {
    what: "sends no price when it has none",
    spec: fleet(),
    request: { SpotPrice: undefined, ...launched({ SpotPrice: "" }) },
  },
  {
    what: "spreads over every pool when diversified",
    spec: pools(
      ofEachType.map((one) => ({ ...one, subnet_id: SUBNET_A })),
      { allocation_strategy: "diversified", target_capacity: 3 },
    ),
    request: { AllocationStrategy: "diversified" },
    instances: TYPES.map((instanceType) => ({ instanceType })),
  },
  {
    what: "uses as many of the cheapest pools as it is told to",
    spec: pools(
      ofEachType.map((one) => ({ ...one, subnet_id: SUBNET_A })),
      { instance_pools_to_use_count: 2, target_capacity: 4 },
    ),
    request: { AllocationStrategy: "lowestPrice", InstancePoolsToUseCount: 2 },
    instances: times(4),
    alsoCheck: (instances) => expect(new Set(instances.map((one) => one.instanceType)).size).toBe(2),
  },
  {
    what: "counts instances by their weight",
    spec: fleet({ target_capacity: 7 }, { weighted_capacity: 2.5 }),
    request: launched({ WeightedCapacity: 2.5 }),
    instances: times(3, { weight: 2.5 }),
  },
];

const storage: Scenario[] = [
  {
    what: "has a root volume and a data volume",
    spec: fleet(
      {},
      {
        root_block_device: { volume_size: 30, volume_type: "gp2" },
        ebs_block_device: [{ device_name: "/dev/sdf", volume_size: 100, delete_on_termination: false }],
      },
    ),
    request: disks(
      { DeviceName: "/dev/xvda", Ebs: { VolumeSize: 30, VolumeType: "gp2", DeleteOnTermination: true } },
      { DeviceName: "/dev/sdf", Ebs: { VolumeSize: 100, DeleteOnTermination: false } },
    ),
    instances: times(2, { volumes: [{ sizeGiB: 30 }, { deviceName: "/dev/sdf", sizeGiB: 100 }] }),
  },
  {
    what: "encrypts a data volume with its own key",
    spec: fleet(
      {},
      { ebs_block_device: [{ device_name: "/dev/sdf", volume_size: 12, encrypted: true, kms_key_id: KEY }] },
    ),
    request: disks({ DeviceName: "/dev/sdf", Ebs: { Encrypted: true, KmsKeyId: KEY } }),
    instances: times(2, { volumes: [{ encrypted: false }, { deviceName: "/dev/sdf", encrypted: true }] }),
  },
  {
    what: "encrypts its root volume with its own key",
    spec: fleet({}, { root_block_device: { encrypted: true, kms_key_id: KEY } }),
    request: disks({ DeviceName: "/dev/xvda", Ebs: { Encrypted: true, KmsKeyId: KEY } }),
    instances: times(2, { volumes: [{ encrypted: true }] }),
  },
  {
    what: "tunes a gp3 data volume",
    spec: fleet(
      {},
      {
        ebs_block_device: [
          { device_name: "/dev/sdg", volume_type: "gp3", volume_size: 50, iops: 5000, throughput: 400 },
        ],
      },
    ),
    request: disks({ DeviceName: "/dev/sdg", Ebs: { VolumeType: "gp3", VolumeSize: 50, Iops: 5000, Throughput: 400 } }),
  },
  {
    what: "tunes a gp3 root volume",
    spec: fleet({}, { root_block_device: { volume_type: "gp3", volume_size: 25, iops: 3500, throughput: 200 } }),
    request: disks({
      DeviceName: "/dev/xvda",
      Ebs: { VolumeType: "gp3", VolumeSize: 25, Iops: 3500, Throughput: 200 },
    }),
  },
  {
    what: "boots an instance-store image",
    spec: fleet(
      {},
      { ami: INSTANCE_STORE_AMI, ephemeral_block_device: [{ device_name: "/dev/sdb", virtual_name: "ephemeral0" }] },
    ),
    request: disks({ DeviceName: "/dev/sdb", VirtualName: "ephemeral0", Ebs: undefined }),
    instances: times(2, { imageId: INSTANCE_STORE_AMI, volumes: [] }),
  },
];

const network: Scenario[] = [
  {
    what: "gives its instances public addresses",
    spec: fleet({}, { subnet_id: SUBNET_A, associate_public_ip_address: true }),
    request: launched({
      SubnetId: undefined,
      NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: SUBNET_A, AssociatePublicIpAddress: true }],
    }),
    instances: times(2, { subnetId: SUBNET_A, publicIp: expect.any(String) }),
  },
  {
    what: "names an instance profile by its ARN",
    spec: fleet({}, { iam_instance_profile_arn: PROFILE }),
    request: launched({ IamInstanceProfile: { Arn: PROFILE, Name: undefined } }),
  },
  {
    what: "has a tenancy and a placement group",
    spec: fleet({}, { placement_tenancy: "dedicated", placement_group: "rack" }),
    request: launched({ Placement: { Tenancy: "dedicated", GroupName: "rack" } }),
  },
  {
    what: "joins classic load balancers",
    spec: fleet({ load_balancers: ["back", "front"] }, { subnet_id: SUBNET_A, vpc_security_group_ids: [GROUP] }),
    request: {
      LoadBalancersConfig: {
        ClassicLoadBalancersConfig: { ClassicLoadBalancers: [{ Name: "back" }, { Name: "front" }] },
        TargetGroupsConfig: undefined,
      },
    },
    instances: times(2, { securityGroupIds: [GROUP] }),
  },
  {
    what: "joins a target group",
    spec: fleet({ target_group_arns: [TARGETS] }),
    request: { LoadBalancersConfig: { TargetGroupsConfig: { TargetGroups: [{ Arn: TARGETS }] } } },
    instances: times(2, { targetGroupArns: [TARGETS] }),
  },
];

export const SCENARIOS = [...lifecycle, ...changes, ...templates, ...prices, ...storage, ...network];
