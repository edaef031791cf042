// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform and CloudFormation interpolate the same way.
// Values that are supplied, missing, secret, or left at their defaults.
import { describe, expect, test } from "vitest";
import { AMI, convert, fleetTf, LAUNCH, onlySpec, ROLE, request, said, saying, templateOf } from "./support.ts";

type Files = Record<string, string | object>;

const SECRET = "in plain text";
const output = (value: unknown, sensitive = false) => ({ sensitive, type: "any", value });

describe("a file of values", () => {
  const listed = [
    { ParameterKey: "Key", ParameterValue: "ops" },
    { ParameterKey: "Groups", ParameterValue: "sg-0a,sg-0b" },
  ];
  const plain = { Key: "ops", Groups: ["sg-0a", "sg-0b"] };
  const template = templateOf(
    request({}, { KeyName: { Ref: "Key" }, NetworkInterfaces: [{ DeviceIndex: 0, Groups: { Ref: "Groups" } }] }),
    { Parameters: { Key: { Type: "String", Default: "other" }, Groups: { Type: "CommaDelimitedList" } } },
  );
  const run = (file: string, content: string | object, vars = {}) =>
    convert({ "t.json": template, [file]: content }, { paths: ["t.json"], varFiles: [file], vars });
  const WANT = [{ ...LAUNCH, key_name: "ops", vpc_security_group_ids: ["sg-0a", "sg-0b"] }];

  test.each<[string, string | object]>([
    ["list.json", listed],
    ["windows.txt", `\uFEFF${JSON.stringify(listed, null, 1).replaceAll("\n", "\r\n")}`],
    [
      "list.yaml",
      "- ParameterKey: Key\n  ParameterValue: ops\n- {ParameterKey: Groups, ParameterValue: 'sg-0a,sg-0b'}",
    ],
    ["input.json", { StackName: "web", Parameters: listed }],
    ["pipeline.json", { Parameters: plain, Tags: { Key: "no" } }],
    ["overrides.json", ["Key=ops", "Groups=sg-0a,sg-0b"]],
    [
      "stack.json",
      { Stacks: [{ Parameters: [{ ...listed[0], ParameterValue: "/key", ResolvedValue: "ops" }, listed[1]] }] },
    ],
    ["deployment.yml", "template-file-path: t.json\nparameters:\n  Key: ops\n  Groups: sg-0a,sg-0b"],
    ["map.json", plain],
    ["a.tfvars", 'Key = "ops"\nGroups = ["sg-0a", "sg-0b"]'],
    ["outputs.json", { Key: output(plain.Key), Groups: output(plain.Groups) }],
  ])("%s gives a template its parameters", async (file, content) => {
    const result = await run(file, content);
    expect([onlySpec(result).launch_specification, result.notes]).toEqual([WANT, []]);
  });

  test.each([{ UsePreviousValue: true }, { ParameterValue: "****" }])(
    "that has %j asks for the value",
    async (kept) => {
      const values = [{ ParameterKey: "Key", ...kept }, listed[1]];
      expect((await run("p.json", values)).problems).toMatchObject([{ file: "p.json", message: saying("--var Key=") }]);
      expect(onlySpec(await run("p.json", values, { Key: "ops" })).launch_specification).toEqual(WANT);
    },
  );

  test.each<[string | object, string]>([
    [[{ ParameterKey: "Key", Value: "ops" }], "needs a ParameterKey and a ParameterValue"],
    [{ Stacks: [{}, {}] }, "several stacks"],
    ["[1", "Not valid JSON"],
  ])("%j is one problem, in that file", async (content, message) => {
    expect((await run("p.json", content)).problems).toMatchObject([{ file: "p.json", message: saying(message) }]);
  });

  test("of outputs gives Terraform variables their types, and references their values as text", async () => {
    const files = {
      "main.tf": `${fleetTf("tags = module.net.tags", "vpc_security_group_ids = var.groups")}variable "groups" {}`,
      out: { groups: output(["sg-0a"]), "module.net.tags": output({ a: "${b}" }) },
    };
    expect(onlySpec(await convert(files, { varFiles: ["out"] }))).toMatchObject({
      tags: { a: "${b}" },
      launch_specification: [{ vpc_security_group_ids: ["sg-0a"] }],
    });
  });
});

describe("one missing value is one problem", () => {
  const sizes = Array.from({ length: 25 }, (_, at) => `m5.${at + 1}xlarge`);
  const launches = sizes.map((size) => `launch_specification {\nami = var.image\ninstance_type = "${size}"\n}\n`);
  const address = "aws_spot_fleet_request.web";
  const plan = {
    planned_values: {
      root_module: {
        resources: [
          {
            address,
            type: "aws_spot_fleet_request",
            values: {
              iam_fleet_role: ROLE,
              target_capacity: 1,
              launch_specification: sizes.map((instance_type) => ({ ami: AMI, instance_type })),
            },
          },
        ],
      },
    },
    resource_changes: [
      {
        address,
        change: { after_unknown: { launch_specification: sizes.map(() => ({ vpc_security_group_ids: true })) } },
      },
    ],
    configuration: {
      root_module: {
        resources: [
          {
            address,
            expressions: {
              launch_specification: sizes.map(() => ({
                vpc_security_group_ids: { references: ["aws_security_group.a.id"] },
              })),
            },
          },
        ],
      },
    },
  };
  const LaunchSpecifications = sizes.map((InstanceType) => ({ ImageId: { Ref: "Image" }, InstanceType }));

  test.each<[string, Files, string, string]>([
    ["Terraform files", { "a.tf": fleetTf(`count = 2\n${launches.join("")}`) }, "image", AMI],
    [
      "a template",
      { "t.json": templateOf(request({ LaunchSpecifications }), { Parameters: { Image: {} } }) },
      "Image",
      AMI,
    ],
    ["a plan", { "plan.json": plan }, `${address}.launch_specification.vpc_security_group_ids`, '["sg-0a"]'],
  ])("in %s", async (_format, files, name, value) => {
    expect((await convert(files)).problems).toMatchObject([{ message: saying(`--var ${name}=`) }]);
    expect((await convert(files, { vars: { [name]: value } })).problems).toEqual([]);
  });
});

describe("what a default removes names its variable", () => {
  const off = 'variable "on" { default = false }\nlocals { some = var.on ? ["a"] : [] }\n';
  const disk = 'dynamic "ebs_block_device" {\nfor_each = local.some\ncontent { device_name = "/dev/sdf" }\n}';
  const market =
    'resource "aws_instance" "box" {\ndynamic "instance_market_options" {\nfor_each = local.some\ncontent {}\n}\n}';
  const target =
    'resource "aws_appautoscaling_target" "t" {\ncount = var.on ? 1 : 0\nresource_id = aws_spot_fleet_request.web.id\n}';
  const switched = {
    Parameters: { on: { Type: "String", Default: "false" } },
    Conditions: { Asked: { "Fn::Equals": [{ Ref: "on" }, "true"] }, On: { "Fn::And": [{ Condition: "Asked" }] } },
  };

  test.each<[string, Files]>([
    ["a count", { "a.tf": off + fleetTf("count = var.on ? 1 : 0") }],
    ["a for_each", { "a.tf": off + fleetTf("for_each = toset(local.some)") }],
    ["a dynamic block", { "a.tf": off + fleetTf("", disk) }],
    ["a field", { "a.tf": off + fleetTf("", 'key_name = var.on ? "ops" : null') }],
    ["market options", { "a.tf": off + market }],
    ["a scalable target", { "a.tf": off + fleetTf() + target }],
    ["a condition", { "t.json": templateOf(request(), switched, { Condition: "On" }) }],
    [
      "a property",
      {
        "t.json": templateOf(request({}, { KeyName: { "Fn::If": ["On", "ops", { Ref: "AWS::NoValue" }] } }), switched),
      },
    ],
  ])("%s", async (_what, files) => {
    expect(said((await convert(files)).notes)).toMatch(/default of (var\.)?on; to change it, pass --var on=/);
    expect(said((await convert(files, { vars: { on: "false" } })).notes)).not.toContain("default of");
  });
});

describe("a secret", () => {
  const hidden = { Token: { Type: "String", NoEcho: "true" } };
  const script = (text: string) =>
    request({}, { UserData: { "Fn::Base64": { "Fn::Sub": `#!/bin/sh\njoin ${text}` } } });
  const joining = (expression: string) => fleetTf("", `user_data = "#!/bin/sh\\njoin \${${expression}}"`);
  const stored = "resolve:secretsmanager:token";
  const version = "data.aws_secretsmanager_secret_version.a.secret_string";
  const attributes = { ...LAUNCH, user_data: "#!/bin/sh\njoin hunter2" };
  const box = { type: "aws_spot_instance_request", name: "box" };

  test.each<[string, Files, Record<string, string>]>([
    ["a NoEcho parameter", { "t.json": templateOf(script("${Token}"), { Parameters: hidden }) }, { Token: "hunter2" }],
    ["a dynamic reference", { "t.json": templateOf(script(`{{${stored}}}`)) }, { [stored]: "hunter2" }],
    [
      "a sensitive variable",
      { "a.tf": `${joining("var.token")}variable "token" { sensitive = true }` },
      { token: "hunter2" },
    ],
    ["a data source", { "a.tf": joining(version) }, { [version]: "hunter2" }],
    ["a sensitive output", { "a.tf": joining("var.token"), values: { token: output("hunter2", true) } }, {}],
    [
      "a state",
      {
        "a.tfstate": { version: 4, resources: [{ ...box, instances: [{ attributes, sensitive_attributes: [[{}]] }] }] },
      },
      {},
    ],
    [
      "a plan",
      {
        "a.json": {
          planned_values: {
            root_module: {
              resources: [{ ...box, address: "box", values: attributes, sensitive_values: { user_data: true } }],
            },
          },
        },
      },
      {},
    ],
  ])("from %s gets a note that does not repeat it", async (_source, files, vars) => {
    const result = await convert(files, { vars, varFiles: "values" in files ? ["values"] : [] });
    expect(JSON.stringify(onlySpec(result))).toContain("hunter2");
    expect(said(result.notes)).toContain(SECRET);
    expect(said(result.notes)).not.toContain("hunter2");
  });

  test.each<[string, Files]>([
    ["nothing needs", { "a.tf": `${fleetTf()}variable "Token" { sensitive = true }` }],
    [
      "only a condition reads",
      {
        "t.json": templateOf(
          request(),
          { Parameters: hidden, Conditions: { On: { "Fn::Equals": [{ Ref: "Token" }, "x"] } } },
          { Condition: "On" },
        ),
      },
    ],
  ])("that %s gets none", async (_why, files) => {
    const result = await convert(files, { vars: { Token: "x" } });
    expect(result.resources).toHaveLength(1);
    expect(said(result.notes)).not.toContain(SECRET);
  });
});
