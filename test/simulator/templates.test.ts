import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { describe, expect, onTestFinished, test } from "vitest";
import type { SimulatorOptions } from "../../src/simulator/index.ts";
import { AMI, LAUNCH, START, start, TEMPLATE } from "./harness.ts";

const WEB = { LaunchTemplateName: "web" };
const FIRST = { ...WEB, LaunchTemplateData: LAUNCH };
const NO_NAME = { name: "InvalidLaunchTemplateName.NotFoundException" };
const NO_VERSION = { name: "InvalidLaunchTemplateId.VersionNotFound" };
const GROUPS = ["sg-00000000000000001"];

function from(Version: string) {
  return { LaunchTemplateConfigs: [{ LaunchTemplateSpecification: { ...WEB, Version } }] };
}

function tagging(ResourceType: "instance" | "volume" | "spot-instances-request" | "image", Key = "team") {
  return { TagSpecifications: [{ ResourceType, Tags: [{ Key, Value: "a" }] }] };
}

/** The template `web`, with versions 1 and 2. */
async function withTemplate(options?: SimulatorOptions) {
  const harness = await start(options);
  await harness.ec2.createLaunchTemplate({ ...FIRST, ClientToken: "one" });
  await harness.ec2.createLaunchTemplateVersion({ ...FIRST, ClientToken: "two" });
  const numbers = () => harness.simulator.templates().flatMap(({ versions }) => versions.map(({ number }) => number));
  async function listed() {
    const { LaunchTemplateVersions = [] } = await harness.ec2.describeLaunchTemplateVersions(WEB);
    return LaunchTemplateVersions.map(({ VersionNumber }) => VersionNumber);
  }
  return { ...harness, numbers, listed };
}

describe("versions", () => {
  test("inherit nothing, and never take a deleted one's number", async () => {
    const { ec2, simulator } = await withTemplate();
    await ec2.deleteLaunchTemplateVersions({ ...WEB, Versions: ["2"] });
    expect((await ec2.describeLaunchTemplates({})).LaunchTemplates).toMatchObject([{ LatestVersionNumber: 1 }]);
    await ec2.createLaunchTemplateVersion({ ...WEB, VersionDescription: "d", LaunchTemplateData: { KeyName: "k" } });
    expect(simulator.templates()[0]?.versions).toEqual([
      { number: 1, createdAt: START, data: LAUNCH },
      { number: 3, createdAt: START, description: "d", data: { KeyName: "k" } },
    ]);
  });

  test("that cannot be deleted are named inside a success, and the default goes once it is moved", async () => {
    const { ec2, numbers } = await withTemplate();
    await ec2.createLaunchTemplateVersion(FIRST);
    expect(await ec2.deleteLaunchTemplateVersions({ ...WEB, Versions: ["1", "2", "9"] })).toMatchObject({
      SuccessfullyDeletedLaunchTemplateVersions: [{ VersionNumber: 2 }],
      UnsuccessfullyDeletedLaunchTemplateVersions: [
        { VersionNumber: 1, ResponseError: { Code: "unexpectedError" } },
        { VersionNumber: 9, ResponseError: { Code: "launchTemplateVersionDoesNotExist" } },
      ],
    });
    await expect(ec2.modifyLaunchTemplate({ ...WEB, DefaultVersion: "2" })).rejects.toMatchObject(NO_VERSION);
    const moved = await ec2.modifyLaunchTemplate({ ...WEB, DefaultVersion: "3" });
    expect(moved.LaunchTemplate?.DefaultVersionNumber).toBe(3);
    const Versions = Array.from({ length: 201 }, (_, index) => String(index + 1));
    await expect(ec2.deleteLaunchTemplateVersions({ ...WEB, Versions })).rejects.toThrow("At most 200");
    await ec2.deleteLaunchTemplateVersions({ ...WEB, Versions: Versions.slice(0, 200) });
    expect(numbers()).toEqual([3]);
  });

  test("of an unknown template fail to be deleted in either way", async () => {
    const { ec2, control } = await start();
    const input = { LaunchTemplateName: "spotkeeper/web", Versions: ["1"] };
    expect((await ec2.deleteLaunchTemplateVersions(input)).UnsuccessfullyDeletedLaunchTemplateVersions).toMatchObject([
      { ResponseError: { Code: "launchTemplateNameDoesNotExist" } },
    ]);
    control.setBehaviour({ versionDeleteRefusesUnknownTemplate: true });
    await expect(ec2.deleteLaunchTemplateVersions(input)).rejects.toMatchObject(NO_NAME);
  });

  test("come 100 in a burst, and are listed 200 to a page", async () => {
    const { simulator, control, listed } = await withTemplate({ rateLimits: true });
    const add = () => simulator.call("CreateLaunchTemplateVersion", FIRST);
    for (let count = 1; count < 100; count++) add();
    expect(add).toThrow(expect.objectContaining({ name: "RequestLimitExceeded" }));
    control.setRateLimits(false);
    for (let count = 0; count < 100; count++) add();
    expect(await listed()).toHaveLength(200);
  });

  test("and templates have quotas", async () => {
    const { ec2 } = await withTemplate({ quotas: { templates: 1, versionsPerTemplate: 2 } });
    await expect(ec2.createLaunchTemplateVersion(FIRST)).rejects.toThrow("limit on versions");
    await expect(ec2.createLaunchTemplate({ ...FIRST, LaunchTemplateName: "api" })).rejects.toThrow("limit on launch");
  });
});

test.each([
  { input: { LaunchTemplateName: "ab" }, words: "3 to 128" },
  { input: { LaunchTemplateName: "a".repeat(129) }, words: "3 to 128" },
  { input: { LaunchTemplateName: "a b:c" }, words: "3 to 128" },
  { input: { ClientToken: "t".repeat(129) }, words: "at most 128" },
  { input: { VersionDescription: "d".repeat(256) }, words: "at most 255" },
  { input: { LaunchTemplateData: { UserData: "#!/bin/sh" } }, words: "BASE64" },
  { input: { LaunchTemplateData: { MetadataOptions: { HttpPutResponseHopLimit: 65 } } }, words: "between 1 and 64" },
  { input: { LaunchTemplateData: tagging("image") }, words: "cannot tag 'image'" },
])("a template is refused with $words", async ({ input, words }) => {
  const { ec2 } = await start();
  const longest = { ...FIRST, LaunchTemplateName: "a-_./()".padEnd(128, "z"), ClientToken: "t".repeat(128) };
  await expect(ec2.createLaunchTemplate({ ...longest, ...input })).rejects.toThrow(words);
  await ec2.createLaunchTemplate(longest);
});

describe("a token", () => {
  test.each([
    { tokenOutlivesCancel: true, answer: 2, left: [1] },
    { tokenOutlivesCancel: false, answer: 3, left: [1, 3] },
  ])("of a deleted version answers $answer", async ({ tokenOutlivesCancel, answer, left }) => {
    const { ec2, numbers } = await withTemplate({ behaviour: { tokenOutlivesCancel } });
    await ec2.deleteLaunchTemplateVersions({ ...WEB, Versions: ["2"] });
    const again = await ec2.createLaunchTemplateVersion({ ...FIRST, ClientToken: "two" });
    expect([again.LaunchTemplateVersion?.VersionNumber, numbers()]).toEqual([answer, left]);
  });

  test("of a deleted template answers with it, and creates nothing", async () => {
    const { ec2, simulator } = await withTemplate();
    const { LaunchTemplate } = await ec2.deleteLaunchTemplate(WEB);
    expect(await ec2.createLaunchTemplate({ ...FIRST, ClientToken: "one" })).toMatchObject({ LaunchTemplate });
    expect(simulator.templates()).toEqual([]);
  });
});

test("neither a deleted template nor one of spotkeeper's is taken to exist", async () => {
  const { ec2, request } = await start();
  const { LaunchTemplateId } = TEMPLATE;
  await ec2.deleteLaunchTemplate(WEB);
  await ec2.deleteLaunchTemplate({ LaunchTemplateId });
  await expect(ec2.describeLaunchTemplateVersions(WEB)).rejects.toMatchObject(NO_NAME);
  await expect(ec2.describeLaunchTemplateVersions({ LaunchTemplateId })).rejects.toThrow("does not exist");
  await expect(ec2.describeLaunchTemplates({ LaunchTemplateNames: ["spotkeeper/web"] })).rejects.toMatchObject(NO_NAME);
  await expect(request(from("1"))).rejects.toMatchObject({ name: "InvalidSpotFleetRequestConfig" });
});

describe("a fleet", () => {
  test.each([
    { action: "DeleteLaunchTemplate", words: "does not exist" },
    { action: "DeleteLaunchTemplateVersions", words: "version 2" },
  ] as const)("runs on after $action, and launches no more", async ({ action, words }) => {
    const { ec2, simulator, launch, pass, describe, history, runningIds } = await withTemplate();
    const id = await launch(from("2"));
    simulator.call(action, { ...WEB, Versions: ["2"] });
    expect(await describe(id)).toMatchObject({ activity: "fulfilled", ...from("2") });
    await expect(ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, ...from("2") })).rejects.toThrow(words);
    await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 3 });
    pass(5000);
    expect(await describe(id)).toMatchObject({ activity: "error" });
    expect(await history(id)).toContainEqual(expect.stringContaining(words));
    expect(await runningIds(id)).toHaveLength(2);
  });

  test.each([
    { fleetFollowsTemplateName: false, launched: 0 },
    { fleetFollowsTemplateName: true, launched: 2 },
  ])(
    "launches $launched from a new template of the same name, until it is told",
    async ({ launched, ...behaviour }) => {
      const { ec2, request, pass, runningIds } = await withTemplate({ behaviour });
      const id = await request(from("1"));
      await ec2.deleteLaunchTemplate(WEB);
      pass(5000);
      await ec2.createLaunchTemplate(FIRST);
      expect(await runningIds(id)).toHaveLength(launched);
      await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, ...from("1") });
      pass(5000);
      expect(await runningIds(id)).toHaveLength(2);
    },
  );

  test.each<{ data: RequestLaunchTemplateData; words: string; launched?: number }>([
    { data: { SecurityGroupIds: GROUPS, NetworkInterfaces: [{ DeviceIndex: 0 }] }, words: "security groups" },
    {
      data: { NetworkInterfaces: [{ DeviceIndex: 0, AssociatePublicIpAddress: true }, { DeviceIndex: 1 }] },
      words: "multiple network interfaces",
    },
    { data: tagging("volume"), words: "'volume'" },
    { data: tagging("spot-instances-request"), words: "'spot-instances-request'", launched: 1 },
    { data: { MetadataOptions: { InstanceMetadataTags: "enabled" }, ...tagging("instance", "a/b") }, words: "'a/b'" },
    { data: { ImageId: "resolve:ssm:/images/web" }, words: "needs an image id" },
  ])("fails to launch with $words, until its default is sound", async ({ data, words, launched = 0 }) => {
    const { ec2, control, launch, describe, history, runningIds } = await start();
    control.registerImage(AMI, { instanceStore: true });
    await ec2.createLaunchTemplate({ ...WEB, LaunchTemplateData: { ...LAUNCH, ...data } });
    const id = await launch({ ...from("$Default"), OnDemandTargetCapacity: 1 });
    expect(await describe(id)).toMatchObject({ activity: "error", FulfilledCapacity: launched });
    expect(await history(id)).toContainEqual(expect.stringContaining(words));
    await ec2.createLaunchTemplateVersion(FIRST);
    await ec2.modifyLaunchTemplate({ ...WEB, DefaultVersion: "2" });
    expect(await runningIds(id)).toHaveLength(2);
  });
});

describe("eventual consistency", () => {
  test("hides a new template from reads and writes, though its name is taken", async () => {
    const { ec2, request, pass, control } = await start({ timings: { visibilityLagMs: 5000 } });
    await ec2.createLaunchTemplate(FIRST);
    expect((await ec2.describeLaunchTemplates({})).LaunchTemplates ?? []).toEqual([]);
    await expect(ec2.createLaunchTemplateVersion(FIRST)).rejects.toMatchObject(NO_NAME);
    await expect(ec2.deleteLaunchTemplate(WEB)).rejects.toMatchObject(NO_NAME);
    await expect(request(from("1"))).rejects.toThrow("does not exist");
    await expect(ec2.createLaunchTemplate(FIRST)).rejects.toThrow("already in use");
    control.setBehaviour({ unknownTemplateCode: "template" });
    await expect(request(from("1"))).rejects.toMatchObject(NO_NAME);
    control.setBehaviour({ lagHidesFromWrites: false });
    await request(from("1"));
    await expect(ec2.describeLaunchTemplateVersions(WEB)).rejects.toMatchObject(NO_NAME);
    pass(5000);
    expect((await ec2.describeLaunchTemplates({})).LaunchTemplates).toMatchObject([WEB]);
  });

  test("hides a new version", async () => {
    const { ec2, launch, pass, control, listed } = await withTemplate();
    const SpotFleetRequestId = await launch(from("1"));
    control.setTimings({ visibilityLagMs: 1000 });
    await ec2.createLaunchTemplateVersion(FIRST);
    expect(await listed()).toEqual([1, 2]);
    await expect(ec2.modifyLaunchTemplate({ ...WEB, DefaultVersion: "3" })).rejects.toMatchObject(NO_VERSION);
    await expect(ec2.modifySpotFleetRequest({ SpotFleetRequestId, ...from("3") })).rejects.toThrow("version 3");
    pass(1000);
    expect(await listed()).toEqual([1, 2, 3]);
    await ec2.modifySpotFleetRequest({ SpotFleetRequestId, ...from("3") });
  });

  test("shows what was deleted", async () => {
    const { ec2, pass, control, listed } = await withTemplate();
    control.setTimings({ staleReadMs: 1000 });
    pass(1000);
    await ec2.deleteLaunchTemplateVersions({ ...WEB, Versions: ["2"] });
    expect(await listed()).toEqual([1, 2]);
    pass(1000);
    await ec2.deleteLaunchTemplate(WEB);
    expect(await listed()).toEqual([1]);
    expect((await ec2.describeLaunchTemplates({})).LaunchTemplates).toMatchObject([WEB]);
    pass(1000);
    await expect(listed()).rejects.toMatchObject(NO_NAME);
  });
});

test("a template stored with no default opens, and deletions outlast a restart", async () => {
  const dataDir = mkdtempSync(join(tmpdir(), "simulator-"));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const version = { createdAt: START, data: LAUNCH };
  const id = TEMPLATE.LaunchTemplateId;
  const set = { id, name: "web", createdAt: START, versions: [version, version], assumed: false, tags: [] };
  const commit = JSON.stringify({ random: 1, edits: { templates: [{ id, set }] } });
  writeFileSync(join(dataDir, "ec2.jsonl"), `{"format":1}\n${commit}\n`);
  const before = await start({ dataDir });
  await before.ec2.deleteLaunchTemplateVersions({ ...WEB, Versions: ["2"] });
  await before.ec2.deleteLaunchTemplate({ LaunchTemplateName: "api" });
  before.simulator.close();

  const { ec2, simulator } = await start({ dataDir });
  await ec2.createLaunchTemplateVersion(FIRST);
  await expect(ec2.deleteLaunchTemplate({ LaunchTemplateName: "api" })).rejects.toMatchObject(NO_NAME);
  expect(simulator.templates()).toMatchObject([{ id, defaultVersion: 1, versions: [{ number: 1 }, { number: 3 }] }]);
});
