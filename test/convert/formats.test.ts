// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform and CloudFormation interpolate the same way.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { AMI, convert, fixture, LAUNCH, onlySpec, ROLE, request, said, saying } from "./support.ts";

const SAMPLES = ["request.json", "template.yaml", "main.tf"];
const sample = (name: string) => readFileSync(fixture(name), "utf8");

const RENDER = {
  iam_fleet_role: ROLE,
  target_capacity: 4,
  allocation_strategy: "priceCapacityOptimized",
  spot_price: "0.05",
  valid_until: "2099-01-31T12:00:00Z",
  terminate_instances_with_expiration: true,
  tags: { Stage: "prod" },
  launch_specification: [
    {
      ...LAUNCH,
      subnet_id: "subnet-0aaaaaaa",
      vpc_security_group_ids: ["sg-0aaaaaaa"],
      associate_public_ip_address: true,
      ebs_block_device: [{ device_name: "/dev/sdf", volume_size: 50 }],
      user_data: "#!/bin/sh\necho ${HOME} prod\n",
    },
  ],
};

describe.each(SAMPLES)("%s", (name) => {
  test("gives the same spec as the same fleet in the other formats", async () => {
    expect(onlySpec(await convert({ [name]: sample(name) }))).toMatchObject(RENDER);
  });

  test("is recognised by its content when saved on Windows under another name", async () => {
    const saved = Buffer.from(`\uFEFF${sample(name).replaceAll("\n", "\r\n")}`, "utf16le");
    expect(onlySpec(await convert({ "a.txt": saved }, { paths: ["a.txt"] }))).toEqual(
      onlySpec(await convert({ [name]: sample(name) })),
    );
  });
});

describe("the AWS CLI's JSON", () => {
  const described = (id: string, state: string, config = request(), Tags: object[] = []) => ({
    SpotFleetRequestId: id,
    SpotFleetRequestState: state,
    CreateTime: "2024-01-01T00:00:00Z",
    SpotFleetRequestConfig: { ...config, FulfilledCapacity: 2, ClientToken: "t" },
    Tags,
  });

  test("may be wrapped, and is named after its file", async () => {
    const { resources } = await convert({ "my fleet.json": { DryRun: false, SpotFleetRequestConfig: request() } });
    const spec = { iam_fleet_role: ROLE, target_capacity: 2, launch_specification: [LAUNCH] };
    expect(resources).toEqual([{ kind: "fleet", name: "my-fleet", source: "my fleet.json:1", spec }]);
  });

  test("has an unknown field reported at its line", async () => {
    const { resources, problems } = await convert({ "a.json": request({}, { Colour: "red" }) });
    expect(resources).toEqual([]);
    expect(problems).toEqual([
      { file: "a.json", line: 8, path: "LaunchSpecifications[0].Colour", message: saying("remove it") },
    ]);
  });

  test("has an invalid value reported at its own line, although a spec sorts its pools", async () => {
    const LaunchSpecifications = [
      { ImageId: AMI, InstanceType: "z1d.large" },
      { ImageId: AMI, InstanceType: "big" },
    ];
    const { problems } = await convert({ "a.json": request({ LaunchSpecifications }) });
    expect(problems).toMatchObject([{ line: 11, path: "LaunchSpecifications[1].InstanceType" }]);
  });

  const behind = (fields: object) => request({}, { NetworkInterfaces: [{ DeviceIndex: 0, ...fields }] });
  const LAUNCH_0 = "LaunchSpecifications[0]";
  test.each([
    [`${LAUNCH_0}.NetworkInterfaces[0].SubnetId`, behind({ SubnetId: "WRONG" })],
    [`${LAUNCH_0}.NetworkInterfaces[0].Groups[1]`, behind({ Groups: ["sg-0aaaaaaa", "WRONG"] })],
    [
      `${LAUNCH_0}.SecurityGroups[1].GroupId`,
      request({}, { SecurityGroups: [{ GroupId: "sg-0a" }, { GroupId: "WRONG" }] }),
    ],
    [`${LAUNCH_0}.IamInstanceProfile.Arn`, request({}, { IamInstanceProfile: { Arn: "WRONG" } })],
    [
      `${LAUNCH_0}.BlockDeviceMappings[1].Ebs.SnapshotId`,
      request(
        {},
        {
          BlockDeviceMappings: ["snap-0a", "WRONG"].map((SnapshotId, at) => ({
            DeviceName: `/dev/sd${"gf"[at]}`,
            Ebs: { SnapshotId },
          })),
        },
      ),
    ],
    [
      "LoadBalancersConfig.TargetGroupsConfig.TargetGroups[0].Arn",
      request({ LoadBalancersConfig: { TargetGroupsConfig: { TargetGroups: [{ Arn: "WRONG" }] } } }),
    ],
    [
      "TagSpecifications[0].Tags[1].Key",
      request({
        TagSpecifications: [
          { ResourceType: "spot-fleet-request", Tags: [{ Key: "a" }, { Key: `WRONG.${"x".repeat(130)}` }] },
        ],
      }),
    ],
  ])("has a fault in %s reported at that field and its line", async (path, config) => {
    const line =
      JSON.stringify(config, null, 2)
        .split("\n")
        .findIndex((text) => text.includes("WRONG")) + 1;
    expect((await convert({ "a.json": config })).problems).toMatchObject([{ path, line }]);
  });

  test.each([
    "ADD THE BOOT SCRIPT AS BASE SIXTY FOUR TEXT NOW",
    "UserData",
    "YourEncodedStartupScriptGoesHere",
    "Replace This Whole Long Sentence With The Base64 Form Of The Script That You Really Want",
    "<base64 script>",
  ])("has the user data %j refused, and not quoted", async (UserData) => {
    const { problems } = await convert({ "a.json": request({}, { UserData }) });
    expect(problems).toMatchObject([{ path: `${LAUNCH_0}.UserData`, line: 8 }]);
    expect(said(problems)).not.toContain(UserData);
  });

  test.each([
    ["a short script", Buffer.from("ls\n")],
    ["gzip", gzipSync("ls")],
    ["Latin-1", Buffer.from("#!/bin/sh\necho déjà\n", "latin1")],
    ["UTF-16", Buffer.from("\uFEFF<powershell>Write-Host hello</powershell>", "utf16le")],
    ["encrypted", Buffer.concat(["a", "b", "c"].map((seed) => createHash("sha256").update(seed).digest()))],
  ])("keeps user data that is %s, on one line or several", async (_what, bytes) => {
    const encoded = bytes.toString("base64");
    for (const UserData of [encoded, encoded.replace(/.{64}/g, "$&\n")]) {
      const [launch] = onlySpec(await convert({ "a.json": request({}, { UserData }) })).launch_specification;
      expect(launch.user_data_base64 ?? btoa(launch.user_data)).toBe(encoded);
    }
  });

  test.each([
    [{ small: request(), "gpu farm": { SpotFleetRequestConfig: request() } }, ["small", "gpu-farm"]],
    [
      { "eu-west-1": { nuke: request() }, "us-east-1": { nuke: request() }, "us-west-2": {} },
      ["eu-west-1-nuke", "us-east-1-nuke"],
    ],
  ])("may be kept by group, and by region", async (groups, names) => {
    const { resources, problems, notes } = await convert({ "a.json": groups });
    expect([resources.map(({ name }) => name), problems]).toEqual([names, []]);
    expect(said(notes)).toContain("runs all of it");
  });

  test("by group has a member that is no request reported", async () => {
    const { problems } = await convert({ "a.json": { small: request(), large: { Capacity: 2 } } });
    expect(problems).toMatchObject([{ path: "large" }]);
  });

  test("gets a note for an expiry that is past", async () => {
    const result = await convert({ "a.json": request({ ValidUntil: "2019-11-04T20:44:20Z" }) });
    expect(onlySpec(result)).toHaveProperty("valid_until");
    expect(result.notes).toMatchObject([{ line: 10, message: saying("already past") }]);
  });

  test("from describe skips cancelled fleets, and gives the rest valid and distinct names", async () => {
    const tags = [
      { Key: "Name", Value: "Café web" },
      { Key: "aws:cloudformation:stack-name", Value: "s" },
    ];
    const fleets = [
      described("sfr-1", "cancelled_running"),
      described("sfr-2", "active", request(), tags),
      described("sfr-3", "active", request(), tags),
      described("sfr-4", "modifying"),
    ];
    const { resources, notes } = await convert({ "a.json": { SpotFleetRequestConfigs: fleets } });
    expect(resources.map(({ name }) => name)).toEqual(["Cafe-web", "Cafe-web-2", "sfr-4"]);
    expect(resources[0].spec.tags).toEqual({ Name: "Café web" });
    expect(said(notes)).toMatch(/Skipped sfr-1.*cancelled_running[\s\S]*import NAME sfr-2/);
  });

  test("from describe warns that an interface's groups are not reported", async () => {
    const config = request({}, { NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: "subnet-0aaaaaaa" }] });
    expect(said((await convert({ "a.json": [described("sfr-1", "active", config)] })).notes)).toContain(
      "vpc_security_group_ids",
    );
  });
});

describe("CloudFormation", () => {
  const template = (config: object, rest: object = {}, resource: object = {}) => ({
    "t.json": {
      ...rest,
      Resources: {
        FleetRole: { Type: "AWS::IAM::Role" },
        Fleet: { Type: "AWS::EC2::SpotFleet", Properties: { SpotFleetRequestConfigData: config }, ...resource },
      },
    },
  });

  test("parameters given by --var steer mappings and conditions", async () => {
    const spec = onlySpec(
      await convert({ "t.yaml": sample("template.yaml") }, { vars: { Stage: "test", Key: "ops" } }),
    );
    expect(spec.launch_specification).toMatchObject([{ ami: "ami-0fedcba9876543210", key_name: "ops" }]);
  });

  test("a value outside a parameter's AllowedValues is refused", async () => {
    const { problems } = await convert({ "t.yaml": sample("template.yaml") }, { vars: { Stage: "qa" } });
    expect(said(problems)).toContain("AllowedValues");
  });

  test("every value only a stack knows is named at once, and --var supplies it", async () => {
    const launch = {
      ImageId: { Ref: "Image" },
      KeyName: { "Fn::Sub": "${AWS::Region}-{{resolve:ssm:key}}" },
      SubnetId: { "Fn::ImportValue": "net" },
    };
    const Parameters = {
      Image: { Type: "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>", Default: "/aws/service/ami" },
    };
    const files = template(request({ IamFleetRole: { "Fn::GetAtt": ["FleetRole", "Arn"] } }, launch), { Parameters });
    const { problems } = await convert(files);
    expect(problems.map(({ message }) => /--var (.*)=/.exec(message)?.[1])).toEqual([
      "FleetRole.Arn",
      "Image",
      "AWS::Region",
      "net",
    ]);
    expect(problems[0]).toMatchObject({ line: 17, path: "SpotFleetRequestConfigData.IamFleetRole" });
    const vars = {
      "FleetRole.Arn": ROLE,
      Image: AMI,
      "AWS::Region": "eu",
      net: "subnet-0aaaaaaa",
      "resolve:ssm:key": "ops",
    };
    expect(onlySpec(await convert(files, { vars })).launch_specification).toEqual([
      { ...LAUNCH, key_name: "eu-ops", subnet_id: "subnet-0aaaaaaa" },
    ]);
  });

  test("a fleet whose condition is false is skipped with a note", async () => {
    const result = await convert(
      template(request(), { Conditions: { On: { "Fn::Equals": [1, 2] } } }, { Condition: "On" }),
    );
    expect(result).toMatchObject({
      resources: [],
      problems: [],
      notes: [{ message: saying("condition On is false") }],
    });
  });

  test.each([
    ["Retain", true],
    [{ "Fn::If": ["On", "RetainExceptOnCreate", "Delete"] }, true],
    ["Delete", undefined],
  ])("DeletionPolicy %j gives prevent_destroy %s", async (DeletionPolicy, want) => {
    const files = template(request(), { Conditions: { On: { "Fn::Equals": [1, 1] } } }, { DeletionPolicy });
    expect(onlySpec(await convert(files)).prevent_destroy).toBe(want);
  });

  test("the resource's Tags join those of TagSpecifications", async () => {
    const config = request({
      TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags: [{ Key: "a", Value: "1" }] }],
    });
    const Properties = { SpotFleetRequestConfigData: config, Tags: [{ Key: "b", Value: 2 }] };
    expect(onlySpec(await convert(template({}, {}, { Properties }))).tags).toEqual({ a: "1", b: "2" });
  });

  test("YAML anchors and merge keys work, and a leading zero survives", async () => {
    const yaml = `IamFleetRole: ${ROLE}\nTargetCapacity: 1\nLaunchSpecifications:\n- &a {ImageId: ${AMI}, InstanceType: c5.large, KeyName: 007}\n- {<<: *a, InstanceType: m5.large}\n`;
    expect(onlySpec(await convert({ "a.yml": yaml })).launch_specification).toMatchObject([
      { instance_type: "c5.large" },
      { ...LAUNCH, key_name: "007" },
    ]);
  });
});

describe("inputs", () => {
  test("a bad file does not stop the good ones", async () => {
    const result = await convert(
      { "a.json": request(), "b.json": '{\n"IamFleetRole": "x"\n"y": 1}' },
      { paths: ["a.json", "b.json", "c.json", "a.json"] },
    );
    expect(result.resources).toHaveLength(1);
    expect(result.problems).toMatchObject([
      { file: "b.json", line: 3 },
      { file: "c.json", message: saying("no such file") },
    ]);
  });

  test("finding nothing is a problem", async () => {
    expect(said((await convert({ "package.json": {} })).problems)).toContain("No Spot Fleet");
    expect(said((await convert({ "a.json": {} }, { paths: ["a.json"] })).problems)).toContain("no format");
  });

  test("a given name names one resource and prefixes several", async () => {
    const names = async (files, name) => (await convert(files, { name })).resources.map((resource) => resource.name);
    expect(await names({ "a.json": request() }, "web")).toEqual(["web"]);
    expect(await names({ "a.json": request(), [`${"b".repeat(80)}.json`]: request() }, "web")).toEqual([
      "web-a",
      expect.stringMatching(/^web-b{52}-\w{6}$/),
    ]);
    expect(await names({ "a.json": request() }, "../web")).toEqual([]);
  });

  test("a --var that nothing used gets a note", async () => {
    expect(said((await convert({ "t.yaml": sample("template.yaml") }, { vars: { Capacty: "1" } })).notes)).toContain(
      "--var Capacty was not used",
    );
  });
});

test.each([
  ["a.json", '```json\n{\n  "TargetCapacity": 1\n}\n```', "Markdown fence"],
  ["a.json", "{\n“TargetCapacity”: 1}", "curly quote"],
  ["a.yaml", "A:\u00a0x\nResources:\n  B: 1", "non-breaking"],
  ["a.tf", "locals {\n a = “b”\n}", "Line 2 holds a curly quote"],
  ["a.json", "\n", "empty"],
])("%s holding %j gets a message that names the cause", async (file, text, cause) => {
  expect(said((await convert({ [file]: text }, { paths: [file] })).problems)).toContain(cause);
});

test.each([
  ["a.json", '{"TargetCapacity": 1,\n"TargetCapacity": 2}'],
  ["a.yaml", "TargetCapacity: 1\nTargetCapacity: 2\n"],
])("a key that %s sets twice is a problem at its second line", async (file, text) => {
  const { problems } = await convert({ [file]: text }, { paths: [file] });
  expect(problems).toMatchObject([{ line: 2, message: expect.stringContaining("appears twice") }]);
});
