import { expect, test } from "vitest";
import { toHcl } from "../../src/export/index.ts";
import {
  AMI,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  owningFleet,
  ROLE,
  resizeOutside,
  type Stack,
} from "../support/fleets.ts";
import { autoscaled, QUEUE, scale, scaleOutside } from "../support/scaling.ts";
import { MINUTE } from "../support/stack.ts";

const exportOf = async (stack: Stack) => (await stack.api("GET", "/fleets/web/export")).body;

test("an export writes nothing, and has the capacity that the autoscaler set", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  expect((await stack.api("GET", "/fleets/web/export")).status).toBe(404);
  const launch = { user_data: "#!/bin/sh\n", root_block_device: { volume_size: 20 } };
  const id = idOf(await stack.apply("web", fleet(autoscaled(), launch)));
  resizeOutside(stack, id, 5);
  await stack.advance(2 * MINUTE);
  const writes = stack.writes();
  expect(await exportOf(stack)).toMatchObject({
    id,
    spec: { target_capacity: 5 },
    user_data: [{ user_data_base64: btoa(launch.user_data) }],
    root_devices: { [AMI]: "/dev/xvda" },
    scaling: { min: 2, max: 30, policies: [{ name: "cpu" }, { name: "queue" }] },
    notes: [],
  });
  expect(stack.writes()).toEqual(writes);
});

test("it leaves out an override, with the bounds and the suspension that go with one", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet(autoscaled()));
  await scale(stack, { target_capacity: 0 });
  expect(await exportOf(stack)).toMatchObject({
    spec: { target_capacity: 2 },
    scaling: { min: 2, max: 30, suspended: { scaleIn: false, scaleOut: false, scheduled: false } },
    notes: [expect.stringContaining("override")],
  });
});

test("after a failed edit it is what runs, not what was asked for", async () => {
  const stack = await newStack();
  const id = idOf(await stack.apply("web", fleet()));
  stack.control.addFault({ action: "RequestSpotFleet", code: "InvalidParameterValue", status: 400 });
  await stack.apply("web", fleet({ prevent_destroy: true }, { ami: OTHER_AMI }));
  expect(await exportOf(stack)).toMatchObject({
    id,
    spec: { launch_specification: [{ ami: AMI }], prevent_destroy: true },
    notes: [expect.stringContaining("Generation 2 failed")],
  });
});

test("scaling that no spec declares is imported too, but not someone else's alarm", async () => {
  const stack = await newStack();
  const id = idOf(await stack.apply("web", fleet({ ignore_changes: ["target_capacity"] })));
  scaleOutside(stack, id, "cron(0 8 * * ? *)");
  const { hcl, notes } = toHcl(await exportOf(stack), "terraform");
  expect(hcl.match(/(?<=to = ).*/g)).toEqual([
    "aws_spot_fleet_request.web",
    "aws_appautoscaling_target.web",
    "aws_appautoscaling_policy.web_up",
  ]);
  expect(hcl).toContain('resource "aws_appautoscaling_scheduled_action" "web_peak"');
  expect(hcl).toContain('team = "web"');
  expect(notes).toContainEqual(expect.stringContaining("whoever made them: busy"));
});

test("an alarm's metric math names the fleet, or the group", async () => {
  const stack = await newStack();
  const metric = { namespace: "AWS/EC2Spot", metric_name: "CPUUtilization", stat: "Average", period: 60 };
  const { threshold, comparison_operator } = QUEUE.alarm;
  const alarm = { threshold, comparison_operator, metric_query: [{ id: "cpu", metric, return_data: true }] };
  await stack.apply("web", fleet(autoscaled({ step_scaling: [{ ...QUEUE, alarm }] })));
  const exported = await exportOf(stack);
  expect(toHcl(exported, "terraform").hcl).toContain("FleetRequestId = aws_spot_fleet_request.web.id");
  expect(toHcl(exported, "terraform-asg").hcl).toContain("AutoScalingGroupName = aws_autoscaling_group.web.name");
});

test("a template of ours is imported at the version that runs, whatever else has drifted", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const owning = (ami: string) =>
    owningFleet({ drift_policy: "report" }, { ami, root_block_device: { volume_size: 9 } });
  const id = idOf(await stack.apply("web", owning(AMI)));
  const [template] = stack.simulator.templates().filter(({ assumed }) => !assumed);
  stack.simulator.call("CreateLaunchTemplateVersion", {
    LaunchTemplateId: template?.id,
    LaunchTemplateData: { ImageId: OTHER_AMI },
  });
  resizeOutside(stack, id, 3);
  await stack.advance(7 * MINUTE);
  const exported = await exportOf(stack);
  expect(exported).toMatchObject({
    spec: { target_capacity: 3, launch_template_config: [{ launch_template: { ami: AMI } }] },
    root_devices: { [AMI]: "/dev/xvda" },
    templates: [{ config: 0, id: template?.id, name: template?.name, version: 1, latest_version: 2 }],
    notes: [expect.stringContaining("drifted")],
  });
  expect(toHcl(exported, "terraform").notes).toContainEqual(expect.stringContaining("adds a copy of version 1"));

  stack.simulator.call("DeleteLaunchTemplate", { LaunchTemplateId: template?.id });
  expect(await exportOf(stack)).toMatchObject({ status: 409, detail: expect.stringContaining("launch template") });
});

test("a fleet that would crash Terraform's import says so, until it is replaced by one of ours", async () => {
  const stack = await newStack();
  const LaunchSpecifications = [{ ImageId: AMI, InstanceType: "m5.large" as const }];
  const { SpotFleetRequestId: id } = stack.simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: { IamFleetRole: ROLE, TargetCapacity: 1, LaunchSpecifications },
  });
  await stack.advance(MINUTE);
  const warningsAfter = async (action: string, body?: object) => {
    await stack.api("POST", `/fleets/web/${action}`, body);
    await stack.settle("web");
    return toHcl(await exportOf(stack), "terraform").notes.filter((note) => note.includes("spotkeeper taint web"));
  };
  expect(await warningsAfter("import", { id })).toHaveLength(1);
  expect(await warningsAfter("taint")).toEqual([]);
});
