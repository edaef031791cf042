import { expect, test } from "vitest";
import { convert, onlySpec } from "../convert/support.ts";
import { autoscaled, cpuPolicy, fleet, launch, stepPolicy, templateFleet } from "../spec/samples.ts";
import { canonical, launching, parsed } from "../spec/support.ts";
import { exported } from "./support.ts";

const terraform = (input: unknown) => exported("terraform", input);
const TARGET = "ec2/spot-fleet-request/sfr-1/ec2:spot-fleet-request:TargetCapacity";
const imports = (code: string) => [...code.matchAll(/import \{ to = (\S+) id = "(.*?)"/g)].map(([, ...rest]) => rest);

test("convert reads an export back as the spec that it came from", async () => {
  const input = {
    ...launching({ user_data: '#!/bin/sh\necho "$HOME"\n', root_block_device: { volume_size: 20 }, tags: { a: "b" } }),
    ...{ allocation_strategy: "diversified", load_balancers: ["web"], prevent_destroy: true },
  };
  const { hcl } = terraform(input);
  expect(canonical(onlySpec(await convert({ "web.tf": hcl })))).toEqual(canonical(input));
});

test("and a single instance's too, which no plan can show since Terraform ignores its arguments", async () => {
  const input = { ...launch, user_data: "#!/bin/sh\n", spot_type: "one-time", placement_tenancy: "dedicated" };
  const { hcl, code } = exported("terraform", input, "instance");
  const { resources } = await convert({ "web.tf": hcl.replace(/ignore_changes += all/, "") });
  expect(parsed("instance", resources[0]?.spec).spec).toEqual(parsed("instance", input).spec);
  expect(code).toContain("ignore_changes = all");
});

test("no load balancers are written as empty lists, without which the import replaces the fleet", () => {
  expect(terraform(fleet).code).toContain("load_balancers = [] target_group_arns = []");
});

test("the fleet, its target, its policies and our alarms are imported", () => {
  const { code } = terraform(
    autoscaled({ target_tracking: [{ ...cpuPolicy, name: "cpu" }], step_scaling: [{ ...stepPolicy, name: "up" }] }),
  );
  expect(imports(code)).toEqual([
    ["aws_spot_fleet_request.web", "sfr-1"],
    ["aws_appautoscaling_target.web", TARGET],
    ["aws_appautoscaling_policy.web_cpu", `${TARGET}/cpu`],
    ["aws_appautoscaling_policy.web_up", `${TARGET}/up`],
    ["aws_cloudwatch_metric_alarm.web_up_alarm", "spotkeeper/sfr-1/up"],
  ]);
  expect(code).toContain("ignore_changes = [target_capacity,");
});

test("schedules become new actions on a new target, and one that cannot is listed", () => {
  const schedules = [
    { cron: "0 8 * * *", timezone: "Europe/Berlin", target_capacity: 5 },
    { cron: "0 8 13 * +FRI", target_capacity: 1 },
  ];
  const { code, lost } = terraform({ ...fleet, schedules });
  expect(imports(code)).toHaveLength(1);
  expect(code).toContain("min_capacity = 2 max_capacity = 2 lifecycle { ignore_changes = [min_capacity, max_capacity]");
  expect(code.match(/schedule = .*?\}/g)).toEqual([
    'schedule = "cron(0 8 * * ? *)" timezone = "Europe/Berlin" scalable_target_action { min_capacity = 5 max_capacity = 5 }',
  ]);
  expect(lost).toContain("schedules[].cron");
});

test.each([
  { input: fleet, note: "leaves the instances running and billed" },
  {
    input: { ...fleet, terminate_instances_on_delete: false, terminate_instances_with_expiration: true },
    note: "terminates the instances",
  },
  { input: launching({ placement_group: "near" }), note: "ignore launch_specification," },
  { input: { ...templateFleet, spot_price: "0.5" }, note: "ignore spot_price," },
])("what Terraform ignores is said: $note", ({ input, note }) => {
  expect(terraform(input).notes).toContainEqual(expect.stringContaining(note));
});

test("nothing is said of a fleet that Terraform reads back whole", () => {
  expect(terraform({ ...fleet, terminate_instances_on_delete: false }).notes).toEqual([]);
});

test("a single instance is imported under the provider's names, less what only we set after a launch", () => {
  const input = {
    ...launch,
    placement_tenancy: "dedicated",
    iam_instance_profile_arn: "arn:aws:iam::111122223333:instance-profile/team/worker",
    metadata_options: { http_tokens: "required" },
    source_dest_check: false,
  };
  const { code, lost } = exported("terraform", input, "instance", { id: "sir-1" });
  expect(imports(code)).toEqual([["aws_spot_instance_request.web", "sir-1"]]);
  expect(code).toContain('source_dest_check = false tenancy = "dedicated" iam_instance_profile = "worker"');
  expect(lost).toEqual(["drift_policy", "rollout", "metadata_options", "source_dest_check"]);
});

const owning = (...templates: object[]) => ({
  ...templateFleet,
  launch_template_config: templates.map((template) => ({ launch_template: { ...launch, ...template } })),
});

test("a template of ours is imported, and the fleet stays pinned to its version", () => {
  const vpc_security_group_ids = ["sg-00000000000000001"];
  const template = { vpc_security_group_ids, network_interfaces: [{ ipv4_address_count: 2 }], volume_tags: { a: "b" } };
  const { code, lost } = terraform(owning(template));
  expect(imports(code)).toEqual([
    ["aws_launch_template.web", "lt-0"],
    ["aws_spot_fleet_request.web", "sfr-1"],
  ]);
  expect(code).toContain('ipv4_address_count = 2 security_groups = ["sg-00000000000000001"] }');
  expect(code).toContain('tag_specifications { resource_type = "volume" tags = { a = "b" } }');
  expect(code).toContain('{ id = aws_launch_template.web.id version = "3" } overrides { instance_type = "m5.large" }');
  expect(lost).toEqual(["drift_policy", "rollout", "launch_template_config[].launch_template.volume_tags"]);
});

test("a template whose versions serve two configs is imported once", () => {
  const templates = [1, 2].map((version) => ({
    config: version - 1,
    id: "lt-0",
    name: "n",
    version,
    latest_version: 2,
  }));
  const input = owning({ key_name: "a" }, { key_name: "b", instance_type: "c5.large" });
  const { code } = exported("terraform", input, "fleet", { templates });
  expect(imports(code)).toHaveLength(2);
  expect(code.match(/(?<=aws_launch_template.web.id version = ")\d/g)).toEqual(["1", "2"]);
});
