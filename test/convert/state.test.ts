import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { AMI, convert, LAUNCH, onlySpec, ROLE, said, saying } from "./support.ts";

const FLEET = "aws_spot_fleet_request";
const SCRIPT = "#!/bin/sh\necho hello\n";
const sha1 = (text: string) => createHash("sha1").update(text).digest("hex");
const BASE = { iam_fleet_role: ROLE, target_capacity: 2, terminate_instances_on_delete: false };

const recorded = (launch: object = {}, fields: object = {}) => ({
  id: "sfr-1",
  client_token: "terraform-1",
  spot_request_state: "active",
  iam_fleet_role: ROLE,
  target_capacity: 2,
  context: "",
  spot_price: "",
  instance_pools_to_use_count: 0,
  terminate_instances_on_delete: null,
  terminate_instances_with_expiration: false,
  spot_maintenance_strategies: [{ capacity_rebalance: [] }],
  launch_template_config: [],
  tags: {},
  timeouts: null,
  launch_specification: [{ ...LAUNCH, key_name: "", weighted_capacity: "", user_data: sha1(""), ...launch }],
  ...fields,
});
const state = (attributes: object, type = FLEET, instance: object = {}) => ({
  "terraform.tfstate": {
    version: 4,
    resources: [{ mode: "managed", type, name: "web", instances: [{ schema_version: 1, attributes, ...instance }] }],
  },
});

describe("a state file", () => {
  test("loses the zeros that mean unset and keeps those that do not", async () => {
    const disk = { volume_size: 30, iops: 0, throughput: 0, kms_key_id: "", delete_on_termination: false };
    const result = await convert(
      state(recorded({ root_block_device: [disk] }, { target_capacity: 0, tags_all: { a: "", b: "0" } })),
    );
    expect(onlySpec(result)).toEqual({
      ...BASE,
      target_capacity: 0,
      tags: { a: "", b: "0" },
      launch_specification: [{ ...LAUNCH, root_block_device: { volume_size: 30, delete_on_termination: false } }],
    });
    expect(said(result.notes)).toContain("import NAME sfr-1");
  });

  test("tells an absent bound from a limit of no accelerators", async () => {
    const requirements = {
      vcpu_count: [{ min: 2, max: 0 }],
      memory_mib: [{ min: 1024, max: 0 }],
      accelerator_count: [{ min: 0, max: 0 }],
      bare_metal: "",
    };
    const overrides = [{ priority: 0, weighted_capacity: 0, instance_type: "", instance_requirements: [requirements] }];
    const launch_template_config = [
      { launch_template_specification: [{ id: "", name: "web", version: "3" }], overrides },
    ];
    const spec = onlySpec(await convert(state(recorded({}, { launch_specification: [], launch_template_config }))));
    expect(spec.launch_template_config[0].overrides).toEqual([
      { instance_requirements: { vcpu_count: { min: 2 }, memory_mib: { min: 1024 }, accelerator_count: { max: 0 } } },
    ]);
  });

  test("cannot give user data, but checks a supplied script against its hash", async () => {
    const files = state(recorded({ user_data: sha1(SCRIPT) }));
    const name = `user_data.${sha1(SCRIPT).slice(0, 8)}`;
    const result = await convert(files);
    expect(result.resources).toEqual([]);
    expect(said(result.problems)).toMatch(new RegExp(`only a hash.*import NAME sfr-1.*--var ${name}=`));
    expect(said((await convert(files, { vars: { [name]: "echo other" } })).problems)).toContain("does not match");
    expect(onlySpec(await convert(files, { vars: { [name]: SCRIPT.trim() } })).launch_specification).toMatchObject([
      { user_data: SCRIPT },
    ]);
  });

  test("has deposed copies skipped and newer schemas refused", async () => {
    expect(await convert(state(recorded(), FLEET, { deposed: "00a1" }))).toMatchObject({
      resources: [],
      problems: [],
      notes: [{ message: saying("deposed") }],
    });
    expect(said((await convert(state(recorded(), FLEET, { schema_version: 2 }))).problems)).toContain("schema version");
  });

  test("gives an instance without what was read back from it", async () => {
    const root = {
      device_name: "/dev/xvda",
      volume_id: "vol-1",
      volume_type: "gp2",
      iops: 100,
      volume_size: 8,
      tags: {},
    };
    const attributes = {
      ...LAUNCH,
      id: "sir-1",
      private_ip: "10.0.0.4",
      public_dns: "x",
      source_dest_check: true,
      ipv6_address_count: 0,
      block_duration_minutes: 0,
      valid_from: "0001-01-01T00:00:00Z",
      security_groups: ["web"],
      vpc_security_group_ids: ["sg-0aaaaaaa"],
      root_block_device: [root],
    };
    expect(onlySpec(await convert(state(attributes, "aws_spot_instance_request")))).toEqual({
      ...LAUNCH,
      vpc_security_group_ids: ["sg-0aaaaaaa"],
      root_block_device: { volume_type: "gp2", volume_size: 8 },
    });
  });

  test.each([
    { schema: "0", extra: { "tags.#": "1" } },
    { schema: "1", extra: { "tags.%": "1", associate_public_ip_address: "false" } },
  ])("in the flat format is read at schema version $schema", async ({ schema, extra }) => {
    const attributes = {
      ...extra,
      "tags.k8s.io/role": "node",
      iam_fleet_role: ROLE,
      target_capacity: "2",
      "load_balancers.#": "0",
      "launch_specification.#": "1",
      "launch_specification.4021.ami": AMI,
      "launch_specification.4021.instance_type": "m5.large",
      "launch_specification.4021.monitoring": "true",
      "launch_specification.4021.root_block_device.#": "1",
      "launch_specification.4021.root_block_device.0.iops": "0",
      "launch_specification.4021.root_block_device.0.volume_size": "30",
      "launch_specification.4021.vpc_security_group_ids.#": "1",
      "launch_specification.4021.vpc_security_group_ids.77": "sg-0aaaaaaa",
    };
    const resources = {
      [`${FLEET}.web.1`]: { type: FLEET, primary: { id: "sfr-1", attributes, meta: { schema_version: schema } } },
    };
    const result = await convert({ "a.tfstate": { version: 3, modules: [{ path: ["root", "app"], resources }] } });
    expect(onlySpec(result)).toEqual({
      ...BASE,
      tags: { "k8s.io/role": "node" },
      launch_specification: [
        {
          ...LAUNCH,
          monitoring: true,
          root_block_device: { volume_size: 30 },
          vpc_security_group_ids: ["sg-0aaaaaaa"],
        },
      ],
    });
    expect(result.resources[0].name).toBe("app-web-1");
  });
});

describe("terraform show -json", () => {
  const address = `module.app["eu"].${FLEET}.web`;
  const module = (values: object) => ({
    root_module: { child_modules: [{ resources: [{ address, mode: "managed", type: FLEET, values }] }] },
  });
  const plan = (
    launch: object,
    expressions: object,
    others: object[] = [{ type: "aws_subnet", change: { after_unknown: { id: true } } }],
  ) => ({
    "plan.json": {
      format_version: "1.2",
      planned_values: module({
        iam_fleet_role: ROLE,
        target_capacity: 2,
        launch_specification: [{ ...LAUNCH, ...launch }],
      }),
      resource_changes: [
        {
          address,
          type: FLEET,
          change: {
            after_unknown: {
              id: true,
              load_balancers: true,
              launch_specification: [{ key_name: true, subnet_id: true }],
            },
          },
        },
        ...others,
      ],
      configuration: {
        root_module: { module_calls: { app: { module: { resources: [{ address: `${FLEET}.web`, expressions }] } } } },
      },
    },
  });

  test("of a state finds fleets in child modules", async () => {
    const result = await convert({ "a.json": { format_version: "1.0", values: module(recorded()) } });
    expect(result.resources).toMatchObject([{ name: "app-eu-web", spec: { ...BASE, launch_specification: [LAUNCH] } }]);
  });

  test("of a plan treats an unknown field that was never written as unset, and finds the script behind a hash", async () => {
    const files = plan(
      { user_data: sha1(SCRIPT) },
      { launch_specification: [{ user_data: { constant_value: SCRIPT } }] },
    );
    expect(onlySpec(await convert(files)).launch_specification).toEqual([{ ...LAUNCH, user_data: SCRIPT }]);
  });

  test("of a plan asks for a reference that is known only after apply", async () => {
    const files = plan(
      {},
      { launch_specification: [{ subnet_id: { references: ["aws_subnet.a.id", "aws_subnet.a"] } }] },
    );
    const name = 'module.app["eu"].aws_subnet.a.id';
    expect((await convert(files)).problems).toMatchObject([
      { path: "launch_specification[0].subnet_id", message: saying(name) },
    ]);
    expect(onlySpec(await convert(files, { vars: { [name]: "subnet-0aaaaaaa" } })).launch_specification).toMatchObject([
      { subnet_id: "subnet-0aaaaaaa" },
    ]);
  });

  test("of a plan does not guess about a dynamic block, unless nothing else is unknown", async () => {
    expect(said((await convert(plan({}, {}))).problems)).toContain(
      "launch_specification.key_name, launch_specification.subnet_id",
    );
    const vars = { [`${address}.launch_specification.key_name`]: "ops", [`${address}.unknown`]: "unset" };
    expect(onlySpec(await convert(plan({}, {}), { vars })).launch_specification).toEqual([
      { ...LAUNCH, key_name: "ops" },
    ]);
    expect(onlySpec(await convert(plan({}, {}, []))).launch_specification).toEqual([LAUNCH]);
  });
});
