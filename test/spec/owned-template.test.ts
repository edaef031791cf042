import { describe, expect, test } from "vitest";
import { templateDigestsOf } from "../../src/model/templates.ts";
import {
  compactSpec,
  diffSpecs,
  foldPools,
  inlineUserData,
  nestedTable,
  ownedTemplatesOf,
  policyOf,
  poolsOf,
  TABLES,
  toTemplateData,
  upgradeSpec,
  walkAttributes,
} from "../../src/spec/index.ts";
import { editsOf, fleet, type Input, launch, launchEdits, ROOT_DEVICES, respellingsOf, SCRIPT } from "./samples.ts";
import { canonical, faultsOf, launching, parsed } from "./support.ts";

const AT = "launch_template_config[].launch_template.";
const [SUBNET_A, SUBNET_B] = ["subnet-0000000000000000a", "subnet-0000000000000000b"];
const [GROUP, OTHER_GROUP] = ["sg-00000000000000001", "sg-00000000000000002"];

const owning = (template: Input = {}, overrides?: Input[], fields: Input = {}): Input => ({
  ...fleet,
  launch_specification: undefined,
  launch_template_config: [{ launch_template: { ...launch, ...template }, overrides }],
  ...fields,
});

function dataOf(input: Input) {
  const { spec, userData } = parsed("fleet", input);
  const context = { rootDevices: ROOT_DEVICES, userData: (hash: string) => userData[hash] ?? "" };
  return ownedTemplatesOf(spec).map((template) => toTemplateData(template, context))[0];
}

const inPlace = (base: Input, at: string, values: Input) => editsOf("fleet", "in-place", base, AT + at, values);
const edits = [
  ...launchEdits("fleet", owning(), AT),
  ...inPlace(owning(), "", { tags: { env: "live" }, weighted_capacity: 2, spot_price: "0.7" }),
  ...inPlace(owning(), "metadata_options.", {
    http_endpoint: "disabled",
    http_tokens: "required",
    http_put_response_hop_limit: 2,
    http_protocol_ipv6: "enabled",
    instance_metadata_tags: "enabled",
  }),
  ...inPlace(owning({ network_interfaces: [{ device_index: 0 }] }), "network_interfaces[].", {
    interface_type: "efa",
    description: "primary",
    subnet_id: SUBNET_A,
    security_groups: [GROUP, OTHER_GROUP],
    associate_public_ip_address: false,
    delete_on_termination: false,
    ipv4_address_count: 1,
    ipv4_prefix_count: 1,
    ipv6_address_count: 1,
    ipv6_prefix_count: 1,
  }),
  ...inPlace(owning({ network_interfaces: [{ device_index: 1 }, { device_index: 0 }] }), "network_interfaces[].", {
    device_index: 2,
    network_card_index: 1,
  }),
];
const isOfPool = (attribute: string) =>
  /launch_template\.(instance_type|subnet_id|availability_zone|weighted_capacity|spot_price)$/.test(attribute);

test("the samples edit every attribute, and none replaces the fleet", () => {
  const declared = walkAttributes(TABLES.fleet).filter(({ path }) => path.startsWith(AT));
  const leaves = declared.filter(({ attribute }) => !nestedTable(attribute)).map(({ path }) => path);
  expect(new Set(edits.map(({ attribute }) => attribute))).toEqual(new Set(leaves));
  expect(new Set(declared.map(({ attribute }) => attribute.class))).toEqual(new Set(["in-place"]));
});

test.each(edits)("an edit of $attribute is one change, and reaches the template or its pools", (edit) => {
  const [before, after] = [parsed("fleet", edit.before), parsed("fleet", edit.after)];
  expect(diffSpecs(before.spec, after.spec)).toMatchObject([{ class: "in-place", forces_replacement: false }]);
  const differs = (read: (input: Input) => unknown) =>
    JSON.stringify(read(edit.before)) !== JSON.stringify(read(edit.after));
  expect({
    data: differs(dataOf),
    digest: differs((input) => templateDigestsOf(canonical(input))),
    pools: differs((input) => poolsOf(canonical(input))),
  }).toEqual({ data: !isOfPool(edit.attribute), digest: !isOfPool(edit.attribute), pools: isOfPool(edit.attribute) });

  expect(upgradeSpec("fleet", JSON.parse(JSON.stringify(after.spec)))).toStrictEqual(after.spec);
  expect(parsed("fleet", foldPools(inlineUserData(compactSpec(after.spec), after.userData)))).toStrictEqual(after);
});

test.each(edits.filter(({ attribute }) => !/_index$/.test(attribute)).flatMap(respellingsOf))(
  "$name is no change",
  ({ before, after }) => expect(JSON.stringify(parsed("fleet", after))).toBe(JSON.stringify(parsed("fleet", before))),
);

test("a template's digest is stored, so no release may change it", () => {
  const spec = canonical(
    owning({ user_data: SCRIPT, metadata_options: { http_tokens: "required" }, tags: { a: "1" } }),
  );
  expect(templateDigestsOf(spec)).toMatchInlineSnapshot(`
    [
      "ea2222318a36f36fc49ff587bab2d1d9",
    ]
  `);
});

describe("what a template says about pools", () => {
  const untyped = { instance_type: undefined };
  const needs = { instance_requirements: { vcpu_count: { min: 2 }, memory_mib: { min: 1024 } } };
  test.each<[string, Input, Input[] | undefined, Input[]]>([
    [
      "lists stand for every pair",
      { ...untyped, instance_types: ["m5.large", "c5.large"], subnet_id: [SUBNET_B, SUBNET_A] },
      undefined,
      [SUBNET_A, SUBNET_B].map((subnet_id) => ({ instance_types: ["c5.large", "m5.large"], subnet_id })),
    ],
    [
      "an override keeps its own",
      { subnet_id: SUBNET_A, weighted_capacity: 2 },
      [{ instance_type: "c5.large", weighted_capacity: 1 }, { availability_zone: "us-east-1b" }, needs],
      [
        { instance_type: "c5.large", subnet_id: SUBNET_A },
        { instance_type: "m5.large", availability_zone: "us-east-1b", weighted_capacity: 2 },
        { ...needs, subnet_id: SUBNET_A, weighted_capacity: 2 },
      ],
    ],
  ])("%s", (_, template, overrides, expected) => {
    expect(canonical(owning(template, overrides))).toEqual(canonical(owning(untyped, expected)));
  });
});

test.each<[string, Input, object]>([
  ["groups stand alone", { vpc_security_group_ids: [GROUP] }, { SecurityGroupIds: [GROUP] }],
  [
    "a public address takes them into an interface",
    { vpc_security_group_ids: [GROUP], associate_public_ip_address: true },
    {
      NetworkInterfaces: [
        { DeviceIndex: 0, DeleteOnTermination: true, AssociatePublicIpAddress: true, Groups: [GROUP] },
      ],
    },
  ],
  [
    "each interface without its own gets them",
    {
      vpc_security_group_ids: [GROUP],
      network_interfaces: [{ device_index: 0 }, { device_index: 1, security_groups: [OTHER_GROUP] }],
    },
    {
      NetworkInterfaces: expect.arrayContaining([
        { DeviceIndex: 0, DeleteOnTermination: true, Groups: [GROUP] },
        { DeviceIndex: 1, DeleteOnTermination: true, Groups: [OTHER_GROUP] },
      ]),
    },
  ],
  [
    "instances and volumes are tagged at launch",
    { tags: { a: "1" }, volume_tags: { b: "2" } },
    {
      TagSpecifications: expect.arrayContaining([
        { ResourceType: "instance", Tags: [{ Key: "a", Value: "1" }] },
        { ResourceType: "volume", Tags: [{ Key: "b", Value: "2" }] },
      ]),
    },
  ],
])("in the template's data, %s", (_, template, expected) => {
  expect(dataOf(owning(template))).toEqual({ ImageId: launch.ami, ...expected });
});

test.each<[string, Input, boolean]>([
  ["by default", {}, true],
  ["unless told not to", { rollout: { refresh_instances: "false" } }, false],
  ["not in a one-time fleet", { fleet_type: "request" }, false],
  ["nor where old instances are kept", { terminate_instances_on_delete: false }, false],
])("an edit rolls the instances %s", (_, fields, refreshes) => {
  const spec = canonical(owning({}, undefined, fields));
  expect(policyOf(spec).rollout.refreshes).toBe(refreshes);
  expect(canonical(owning({}, undefined, { ...fields, rollout: { refresh_instances: refreshes } }))).toEqual(spec);
});

const TEMPLATE = "launch_template_config[0].launch_template";
const two = (first: Input, second: Input) => owning({ network_interfaces: [first, second] });
test.each<[Input, string, RegExp]>([
  [
    launching({ metadata_options: { http_tokens: "required" } }),
    "launch_specification[0].metadata_options",
    /launch_template: \{ ami/,
  ],
  [owning({ ami: undefined }), `${TEMPLATE}.ami`, /is required/],
  [owning({ instance_type: undefined }), TEMPLATE, /needs instance_type/],
  [owning({ instance_type: "big" }), `${TEMPLATE}.instance_type`, /such as m5.large/],
  [
    owning({ instance_type: undefined }, [{ priority: 1 }]),
    "launch_template_config[0].overrides[0]",
    /needs instance_type/,
  ],
  [owning({ image_id: launch.ami }), `${TEMPLATE}.image_id`, /called ami/],
  [owning({}, undefined, { ignore_changes: ["launch_template_config"] }), "ignore_changes", /owns/],
  [owning({ network_interfaces: [{ device_index: 1 }] }), `${TEMPLATE}.network_interfaces`, /primary/],
  [two({ description: "a" }, { description: "b" }), `${TEMPLATE}.network_interfaces[1].device_index`, /its own/],
  [
    two({ associate_public_ip_address: true }, { device_index: 1 }),
    `${TEMPLATE}.network_interfaces[0].associate_public_ip_address`,
    /several/,
  ],
  [
    owning({ subnet_id: SUBNET_A, network_interfaces: [{ subnet_id: SUBNET_B }] }),
    `${TEMPLATE}.network_interfaces[0].subnet_id`,
    /keep one/,
  ],
  [
    owning({ associate_public_ip_address: true, network_interfaces: [{ device_index: 0 }] }),
    `${TEMPLATE}.associate_public_ip_address`,
    /into the interface/,
  ],
  [
    owning({ tags: { "cost centre": "1" }, metadata_options: { instance_metadata_tags: "enabled" } }),
    `${TEMPLATE}.tags`,
    /"cost centre"/,
  ],
])("%# is refused at its field", (input, path, message) => {
  expect(faultsOf(input)).toEqual([{ path, message: expect.stringMatching(message) }]);
});
