import { describe, expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  condition,
  idOf,
  newStack,
  OTHER_AMI,
  owningFleet,
  type Stack,
  templateFleet,
} from "../support/fleets.ts";
import { BALANCED, serving } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const IMDS_V2 = { metadata_options: { http_tokens: "required" }, user_data: "#!/bin/sh\necho hunter2\n" };
const patched = (fields: object = {}) => owningFleet(fields, { ami: OTHER_AMI });

const ours = (stack: Stack) => stack.simulator.templates().filter(({ assumed }) => !assumed);
/** The images in each template's versions. */
const images = (stack: Stack) => ours(stack).map(({ versions }) => versions.map(({ data }) => data.ImageId));
const running = (stack: Stack) => stack.running().map(({ imageId }) => imageId);
const pins = (stack: Stack) =>
  stack.live().flatMap(({ config }) => config.LaunchTemplateConfigs?.map((one) => one.LaunchTemplateSpecification));

async function scanLater(stack: Stack) {
  await stack.advance(6 * MINUTE);
  await stack.scan();
  await stack.idle();
}

test("a template is made and pinned, is no diff, and goes with its resource", async () => {
  const stack = await newStack();
  const spec = owningFleet({}, IMDS_V2);
  const web = await stack.apply("web", spec);
  const [template] = ours(stack);
  expect(template).toMatchObject({
    tags: { "spotkeeper:name": "web" },
    versions: [{ data: { MetadataOptions: { HttpTokens: "required" }, UserData: btoa(IMDS_V2.user_data) } }],
  });
  expect(pins(stack)).toEqual([{ LaunchTemplateId: template?.id, Version: "1" }]);
  expect(web.spec).toMatchObject({ launch_template_config: [{ launch_template: { user_data: IMDS_V2.user_data } }] });

  stack.simulator.resetCalls();
  await scanLater(stack);
  expect(Object.keys(stack.simulator.counts).filter((action) => !action.startsWith("Describe"))).toEqual([]);
  expect(stack.simulator.counts.DescribeLaunchTemplateVersions).toBeUndefined();
  for (const same of [spec, web.spec]) expect(await stack.plan("web", same)).toMatchObject({ action: "none" });

  await stack.remove("web");
  expect(ours(stack)).toEqual([]);
  const told = JSON.stringify([stack.logs, stack.publishedEvents, stack.executions]);
  for (const secret of ["hunter2", btoa(IMDS_V2.user_data)]) expect(told).not.toContain(secret);
});

test("volume tags reach Spot instances, and an edit takes the old ones off", async () => {
  const stack = await newStack();
  const tagged = (volume_tags: object) => owningFleet({ rollout: { refresh_instances: false } }, { volume_tags });
  for (const tags of [{ disk: "1" }, { backup: "daily" }]) {
    await stack.apply("web", tagged(tags));
    await stack.reconcile("web");
    expect(stack.running().map(({ volumes }) => volumes[0]?.tags)).toEqual([tags, tags]);
  }
});

test("a new image rolls through the same fleet, and the old version goes afterwards", async () => {
  const fields = { ...BALANCED, target_capacity: 4, rollout: { max_surge: 2 } };
  const stack = await serving(owningFleet(fields));
  const id = idOf(await stack.get("web"));
  const plan = await stack.plan("web", patched(fields));
  expect(plan).toMatchObject({
    action: "update",
    changes: [{ path: "launch_template_config[0].launch_template.ami" }],
  });
  expect(plan.rollout).toEqual({ batches: 2, old_instances: 4, peak_instances: 6, wanted: 4, least_ready: 4 });

  const web = await stack.apply("web", patched(fields));
  await stack.idle();
  expect([idOf(web), web.status.phase, condition(web, "TemplateCurrent")]).toEqual([id, "active", undefined]);
  expect(running(stack)).toEqual(Array(4).fill(OTHER_AMI));
  expect(stack.seen).toMatchObject({ leastReady: 4, mostUnits: 6 });
  expect(stack.cutOff()).toEqual([]);
  expect(ours(stack)).toMatchObject([{ defaultVersion: 2, versions: [{ number: 2 }] }]);

  await stack.api("POST", "/fleets/web/rollback");
  expect(idOf(await stack.settle("web"))).toBe(id);
  await stack.idle();
  expect([running(stack), images(stack), stack.seen.leastReady]).toEqual([Array(4).fill(AMI), [[AMI]], 4]);
});

test("a bad image goes back to the version that worked", async () => {
  const fields = { ...BALANCED, rollout: { ready_timeout: "2m" } };
  const stack = await serving(owningFleet(fields));
  stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
  expect((await stack.apply("web", patched(fields))).status.failure?.reason).toBe("Unhealthy");
  await stack.idle();
  expect(pins(stack)).toMatchObject([{ Version: "1" }]);
  expect([stack.seen.leastReady, stack.running().map(({ id }) => id)]).toEqual([2, stack.first]);

  await stack.apply("web", owningFleet(fields));
  await scanLater(stack);
  expect(images(stack)).toEqual([[AMI]]);
});

test("each of a spec's templates has its own, and one that is dropped or handed over is deleted", async () => {
  const stack = await newStack();
  const both = (ami: string) =>
    owningFleet({
      launch_template_config: [
        { launch_template: { ami: AMI, instance_type: "m5.large" } },
        { launch_template: { ami, instance_type: "m6g.large" } },
      ],
    });
  await stack.apply("web", both(OTHER_AMI));
  await stack.apply("web", both("ami-0aaaaaaaaaaaaaaa3"));
  await scanLater(stack);
  expect(images(stack).sort()).toEqual([[AMI], ["ami-0aaaaaaaaaaaaaaa3"]]);
  await stack.apply("web", owningFleet());
  await scanLater(stack);
  expect(images(stack)).toEqual([[AMI]]);
  await stack.apply("web", templateFleet());
  await scanLater(stack);
  expect([images(stack), stack.simulator.fleets().length]).toEqual([[], 1]);
});

test("a missing image fails the edit before any version is made", async () => {
  const stack = await newStack();
  await stack.apply("web", owningFleet());
  stack.control.registerImage(OTHER_AMI, { missing: true });
  expect((await stack.apply("web", patched())).status.failure?.reason).toBe("ImageNotFound");
  expect([images(stack), running(stack)]).toEqual([[[AMI]], [AMI, AMI]]);
});

test("a refusal fails the create, quotes no user data, and leaves nothing to delete", async () => {
  const stack = await newStack();
  const message = `Not authorized for ${btoa(IMDS_V2.user_data)}`;
  stack.control.addFault({ action: "CreateLaunchTemplate", code: "UnauthorizedOperation", status: 403, message });
  const { failure } = (await stack.apply("web", owningFleet({}, IMDS_V2))).status;
  expect(failure).toMatchObject({ reason: "UnauthorizedOperation", message: "Not authorized for [user data]" });
  await stack.remove("web");
  expect(stack.sent("DeleteLaunchTemplate")).toEqual([]);
});

describe.each([
  ["remembers tokens", {}],
  ["forgets them", { tokenLifetimeMs: 0 }],
])("when replies are lost, and EC2 %s", (_, behaviour) => {
  test("one template and one version are left", async () => {
    const stack = await newStack();
    stack.control.setBehaviour(behaviour);
    stack.control.addFault({ action: "CreateLaunchTemplate", lostReply: true, count: 2 });
    expect((await stack.apply("web", owningFleet())).status.phase).toBe("active");
    stack.control.addFault({ action: "CreateLaunchTemplateVersion", lostReply: true, count: 2 });
    expect((await stack.apply("web", patched())).status.phase).toBe("active");
    await scanLater(stack);
    expect([images(stack), running(stack)]).toEqual([[[OTHER_AMI]], [OTHER_AMI, OTHER_AMI]]);
  });

  test("a delete finds the template whose id never came", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    stack.control.setBehaviour(behaviour);
    stack.control.setTimings({ visibilityLagMs: 3 * MINUTE });
    stack.control.addFault({ action: "CreateLaunchTemplate", lostReply: true });
    await stack.put("web", owningFleet());
    await stack.until(() => ours(stack).length > 0);
    await stack.remove("web");
    expect(ours(stack)).toEqual([]);
  });
});

test("a version that EC2 is slow to know is waited for", async () => {
  const stack = await newStack();
  stack.control.setBehaviour({ lagHidesFromWrites: true });
  stack.control.setTimings({ visibilityLagMs: 100 * SECOND });
  for (const spec of [owningFleet(), patched()]) expect((await stack.apply("web", spec)).status.phase).toBe("active");
  expect(await stack.reasons("web")).not.toContain("Failed");
  expect(running(stack)).toEqual([OTHER_AMI, OTHER_AMI]);
});

test("a version that is given up before EC2 shows it is still deleted", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  await stack.apply("web", owningFleet());
  await stack.advance(6 * MINUTE);
  stack.control.setBehaviour({ lagHidesFromWrites: true });
  stack.control.setTimings({ visibilityLagMs: 30 * SECOND });
  await stack.put("web", patched());
  await stack.until(() => images(stack)[0]?.length === 2);
  await stack.put("web", owningFleet());
  await stack.advance(8 * MINUTE);
  expect(images(stack)).toEqual([[AMI]]);
});

describe("someone else deletes", () => {
  const theTemplate = (stack: Stack) => {
    stack.simulator.call("DeleteLaunchTemplate", { LaunchTemplateId: ours(stack)[0]?.id });
  };
  const theVersion = (stack: Stack) => {
    const named = { LaunchTemplateId: ours(stack)[0]?.id };
    stack.simulator.call("CreateLaunchTemplateVersion", { ...named, LaunchTemplateData: { ImageId: OTHER_AMI } });
    stack.simulator.call("ModifyLaunchTemplate", { ...named, DefaultVersion: "2" });
    stack.simulator.call("DeleteLaunchTemplateVersions", { ...named, Versions: ["1"] });
  };

  test.each([
    ["the template", theTemplate, [[AMI]]],
    ["our version", theVersion, [[OTHER_AMI, AMI]]],
  ])("%s, which is made again with no instance replaced", async (_, harm, expected) => {
    const stack = await newStack();
    await stack.apply("web", owningFleet());
    const before = stack.running().map(({ id }) => id);
    harm(stack);
    await scanLater(stack);
    const web = await stack.get("web");
    expect([web.status.phase, condition(web, "TemplateCurrent")]).toEqual(["active", undefined]);
    expect([images(stack), stack.running().map(({ id }) => id)]).toEqual([expected, before]);
    expect(await stack.reasons("web")).toEqual(expect.arrayContaining(["TemplateDeleted", "Healed"]));

    await stack.apply("web", owningFleet({ target_capacity: 3 }));
    expect(running(stack)).toEqual([AMI, AMI, AMI]);
  });

  test("a one-time fleet's template, which its successor's does not heal", async () => {
    const stack = await serving(owningFleet({ fleet_type: "request" }));
    theTemplate(stack);
    await stack.advance(7 * MINUTE);
    await stack.api("POST", "/fleets/web/taint");
    await stack.until(() => stack.live().length === 2);
    await stack.advance(20 * SECOND);
    expect(condition(await stack.get("web"), "Drifted")).toMatchObject({ reason: "TemplateDeleted" });
    expect(await stack.reasons("web")).not.toContain("Healed");
  });

  test("the template under report, which is only said", async () => {
    const stack = await newStack();
    await stack.apply("web", owningFleet({ drift_policy: "report" }));
    theTemplate(stack);
    await scanLater(stack);
    expect(condition(await stack.get("web"), "Drifted")).toMatchObject({ reason: "TemplateDeleted" });
    expect(ours(stack)).toEqual([]);
  });

  test("the template under report while its instances are being rolled, which gets it back", async () => {
    const fields = { drift_policy: "report", rollout: { max_surge: 1, refresh_instances: true } };
    const stack = await serving(owningFleet(fields));
    await stack.advance(6 * MINUTE);
    await stack.put("web", patched(fields));
    await stack.until(() => running(stack).filter((image) => image === OTHER_AMI).length === 2);
    stack.control.setTimings({ launchMs: 30 * SECOND });
    await stack.put("web", owningFleet(fields));
    await stack.advance(20 * SECOND);
    theTemplate(stack);
    await stack.advance(15 * MINUTE);
    expect([(await stack.get("web")).status.phase, running(stack)]).toEqual(["active", [AMI, AMI]]);
  });

  test("the template under an edit that has failed, and that also turns healing on", async () => {
    const stack = await newStack();
    await stack.apply("web", owningFleet({ drift_policy: "report" }));
    stack.control.registerImage(OTHER_AMI, { missing: true });
    expect((await stack.apply("web", patched())).status.failure?.reason).toBe("ImageNotFound");
    theTemplate(stack);
    await scanLater(stack);
    expect([images(stack), pins(stack)]).toMatchObject([[[AMI]], [{ LaunchTemplateId: ours(stack)[0]?.id }]]);
  });

  test("the template just before the request, which is tried again by itself", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    stack.control.addFault({ action: "RequestSpotFleet", code: "RequestLimitExceeded", count: 2 });
    await stack.put("web", owningFleet());
    await stack.until(() => ours(stack).length > 0);
    theTemplate(stack);
    await stack.advance(8 * MINUTE);
    expect([images(stack), running(stack)]).toEqual([[[AMI]], [AMI, AMI]]);
  });

  test("the version of a request that got no answer, which holds the next request back only while its fleet may show", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    const id = idOf(await stack.apply("web", owningFleet()));
    await stack.advance(6 * MINUTE);
    stack.control.addFault({ action: "RequestSpotFleet", code: "InternalError", count: 1 });
    cancelOutside(stack, id);
    await stack.until(() => stack.sent("RequestSpotFleet").length === 2);
    theVersion(stack);
    await stack.advance(10 * MINUTE);
    expect(running(stack)).toEqual([AMI, AMI]);
  });

  test("the template under a replacement that has launched nothing yet, which is tried again by itself", async () => {
    const stack = await serving(owningFleet());
    await stack.advance(6 * MINUTE);
    stack.control.setTimings({ launchMs: 20 * SECOND });
    await stack.put("web", owningFleet({ allocation_strategy: "diversified" }));
    await stack.until(() => stack.live().length === 2);
    theTemplate(stack);
    await stack.advance(20 * MINUTE);
    expect((await stack.get("web")).status).toMatchObject({ phase: "active", observed_generation: 2 });
    expect(stack.live().map(({ config }) => config.AllocationStrategy)).toEqual(["diversified"]);
  });

  test("the version that a bad image must go back to, which is made again", async () => {
    const fields = { ...BALANCED, rollout: { ready_timeout: "6m" } };
    const stack = await serving(owningFleet(fields));
    stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
    await stack.put("web", patched(fields));
    await stack.until(() => ours(stack)[0]?.defaultVersion === 2);
    stack.simulator.call("DeleteLaunchTemplateVersions", { LaunchTemplateId: ours(stack)[0]?.id, Versions: ["1"] });
    expect((await stack.settle("web")).status.failure?.reason).toBe("Unhealthy");
    await stack.idle();
    expect(pins(stack)).toMatchObject([{ Version: "3" }]);
    expect([stack.seen.leastReady, stack.running().map(({ id }) => id)]).toEqual([2, stack.first]);
  });

  test("the template and the fleet, and both come back", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    const id = idOf(await stack.apply("web", owningFleet()));
    await stack.advance(6 * MINUTE);
    theTemplate(stack);
    cancelOutside(stack, id);
    await stack.advance(5 * MINUTE);
    expect([images(stack), running(stack)]).toEqual([[[AMI]], [AMI, AMI]]);
  });
});
