import { expect, test } from "vitest";
import { LAUNCH, start } from "./harness.ts";

async function launched(timings: object = {}) {
  const { ec2, pass, simulator, control } = await start({ timings });
  await ec2.requestSpotInstances({
    Type: "persistent",
    InstanceInterruptionBehavior: "stop",
    LaunchSpecification: LAUNCH,
  });
  pass(1000);
  const InstanceId = simulator.instances()[0]?.id ?? "";
  const described = async () => (await ec2.describeInstances({})).Reservations?.[0]?.Instances?.[0];
  const both = () => [
    ec2.modifyInstanceMetadataOptions({ InstanceId, HttpTokens: "required" }),
    ec2.modifyInstanceAttribute({ InstanceId, SourceDestCheck: { Value: false } }),
  ];
  const outcomes = () =>
    Promise.all(
      both().map((call) =>
        call.then(
          () => "done",
          ({ name }) => name,
        ),
      ),
    );
  return { ec2, pass, control, simulator, InstanceId, described, outcomes };
}

test("a change is shown late, is pending for a while, and leaves the other options", async () => {
  const { pass, control, described, outcomes } = await launched({ modifyMs: 10_000 });
  pass(5000);
  control.setTimings({ staleReadMs: 2000 });
  await outcomes();
  expect(await described()).toMatchObject({ SourceDestCheck: true, MetadataOptions: { HttpTokens: "optional" } });
  pass(3000);
  expect(await described()).toMatchObject({
    SourceDestCheck: false,
    MetadataOptions: { State: "pending", HttpTokens: "required", HttpEndpoint: "enabled" },
  });
  pass(7000);
  expect((await described())?.MetadataOptions?.State).toBe("applied");
});

test("only a running or a stopped instance takes a change", async () => {
  const { ec2, pass, control, simulator, InstanceId, outcomes } = await launched({
    pendingMs: 5000,
    interruptionNoticeMs: 0,
  });
  const seen: string[] = [];
  const attempt = async () => seen.push(`${simulator.instances()[0]?.state} ${[...new Set(await outcomes())]}`);
  await attempt();
  pass(5000);
  await attempt();
  control.emptyPools({});
  control.interrupt(InstanceId);
  await attempt();
  pass(60_000);
  await attempt();
  await ec2.terminateInstances({ InstanceIds: [InstanceId] });
  pass(60_000);
  await attempt();
  const refused = "IncorrectInstanceState";
  expect(seen).toEqual([
    `pending ${refused}`,
    "running done",
    `stopping ${refused}`,
    "stopped done",
    `terminated ${refused}`,
  ]);
});

test("tags in the metadata and a key with a slash exclude each other", async () => {
  const { ec2, InstanceId } = await launched();
  const tag = { Resources: [InstanceId], Tags: [{ Key: "k8s.io/role", Value: "a" }] };
  const enable = () => ec2.modifyInstanceMetadataOptions({ InstanceId, InstanceMetadataTags: "enabled" });
  await ec2.createTags(tag);
  await expect(enable()).rejects.toThrow("not a valid tag key");
  await ec2.deleteTags(tag);
  await enable();
  await expect(ec2.createTags(tag)).rejects.toThrow("not a valid tag key");
  await expect(ec2.modifyInstanceMetadataOptions({ InstanceId, HttpPutResponseHopLimit: 65 })).rejects.toThrow("64");
});
