// OpenTofu makes the Auto Scaling group of each sample on moto, which is then asked what it has.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  CreateLaunchTemplateCommand,
  CreateSecurityGroupCommand,
  DescribeImagesCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeSubnetsCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { CreateLoadBalancerCommand, ElasticLoadBalancingClient } from "@aws-sdk/client-elastic-load-balancing";
import { CreateTargetGroupCommand, ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Export } from "../../src/client/index.ts";
import { declare, labeller } from "../../src/export/hcl.ts";
import { toHcl } from "../../src/export/index.ts";
import { createSimulator } from "../../src/simulator/index.ts";
import { initOpenTofu } from "../tools/opentofu.ts";
import { withCloudWatch } from "./cloudwatch-bridge.ts";
import { HOSTILE_TAGS, SCRIPTS } from "./export-samples.ts";
import { connectionTo, withMoto } from "./moto-server.ts";
import type { Report } from "./report.ts";

interface Made {
  type: string;
  name: string;
  values: Record<string, unknown>;
}

export async function checkGroups(report: Report, exported: readonly Export[], scratch: string): Promise<void> {
  // moto does not speak the provider's CBOR, so the alarms go to a simulator of their own.
  const simulator = createSimulator();
  try {
    await withCloudWatch(simulator, (cloudwatch) =>
      withMoto(scratch, (endpoint) => makeGroups(report, exported, scratch, endpoint, cloudwatch)),
    );
  } finally {
    simulator.close();
  }
}

async function makeGroups(
  report: Report,
  exported: readonly Export[],
  scratch: string,
  endpoint: string,
  cloudwatch: string,
): Promise<void> {
  const ec2 = new EC2Client(connectionTo(endpoint));
  const onMoto = await withMotosIds(endpoint, exported.map(smaller));
  for (const one of onMoto) await writeFile(join(scratch, `${one.name}.tf`), toHcl(one, "terraform-asg").hcl);
  await writeFile(join(scratch, "moto_override.tf"), exported.map(withoutWaiting).join("\n"));
  const tofu = await initOpenTofu(scratch, endpoint, cloudwatch);
  await report.check("the groups are laid out as `tofu fmt` would", () =>
    tofu.mustRun("fmt", "-check", "-diff", ...onMoto.map(({ name }) => `${name}.tf`)),
  );
  await tofu.mustRun("apply", "-auto-approve", "-parallelism=100");
  // The state is what the provider read back from moto.
  const made: Made[] = JSON.parse(await tofu.mustRun("show", "-json")).values.root_module.resources;
  const all = (type: string): Made["values"][] => made.filter((one) => one.type === type).map(({ values }) => values);

  for (const { name, spec, scaling } of onMoto) {
    await report.check(`${name}: its group is made on moto, with its capacity and its policies`, () => {
      const group = all("aws_autoscaling_group").find((one) => one.name === name);
      const policies = all("aws_autoscaling_policy").filter((one) => one.autoscaling_group_name === name);
      const factor = name === "weights" ? 2 : 1;
      assert.equal(group?.desired_capacity, Number(spec.target_capacity ?? 1) * factor);
      assert.deepEqual(policies.map((one) => one.name).sort(), (scaling?.policies ?? []).map((one) => one.name).sort());
    });
  }
  await report.check("their templates have the user data and tags byte for byte", async () => {
    const dataOf = async (label: string): Promise<{ UserData?: string; TagSpecifications?: object[] }> => {
      const template = made.find(({ type, name }) => type === "aws_launch_template" && name === label);
      const command = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: String(template?.values.id) });
      return (await ec2.send(command)).LaunchTemplateVersions?.[0]?.LaunchTemplateData ?? {};
    };
    for (const [name, bytes] of Object.entries(SCRIPTS))
      assert.equal((await dataOf(`script-${name}`)).UserData, bytes.toString("base64"));
    const { tag_specifications } =
      made.find((one) => one.type === "aws_launch_template" && one.name === "_0-text")?.values ?? {};
    assert.deepEqual(tag_specifications, [{ resource_type: "instance", tags: HOSTILE_TAGS }]);
  });
  await report.check("the alarms and schedules are made too", () => {
    const alarms = onMoto.flatMap(({ scaling }) => scaling?.policies ?? []).flatMap((policy) => policy.alarms);
    const schedules = onMoto.flatMap(({ spec, scaling }) => [spec.schedules ?? [], scaling?.actions ?? []].flat());
    assert(alarms.length > 0 && schedules.length > 0);
    assert.deepEqual(
      [all("aws_cloudwatch_metric_alarm").length, all("aws_autoscaling_schedule").length],
      [alarms.length, schedules.length],
    );
  });
}

/** moto does not report an instance's weight, so the provider would wait in vain for a weighted group to fill. */
function withoutWaiting({ name }: Export): string {
  const body = { wait_for_capacity_timeout: "0" };
  return declare({ type: "aws_autoscaling_group", label: labeller()(name), body });
}

/** moto launches an instance for each unit, even a unit of memory, and fails on most block devices. */
function smaller(one: Export): Export {
  const { target_capacity = 1 } = one.spec;
  const most = JSON.stringify(one.spec).includes("_block_device") ? 0 : 10;
  return Number(target_capacity) > most ? { ...one, spec: { ...one.spec, target_capacity: most } } : one;
}

/** The simulator knows any well-formed id, and moto only what has been made on it. */
async function withMotosIds(endpoint: string, exported: readonly Export[]): Promise<Export[]> {
  const connection = connectionTo(endpoint);
  const ec2 = new EC2Client(connection);
  const { Images: [{ ImageId = "" } = {}] = [] } = await ec2.send(new DescribeImagesCommand({ Owners: ["amazon"] }));
  const { Subnets = [] } = await ec2.send(new DescribeSubnetsCommand({}));
  const template = async (LaunchTemplateName: string): Promise<string | undefined> => {
    const LaunchTemplateData = { ImageId, InstanceType: "m5.large" } as const;
    const made = await ec2.send(new CreateLaunchTemplateCommand({ LaunchTemplateName, LaunchTemplateData }));
    return made.LaunchTemplate?.LaunchTemplateId;
  };
  const makers: [RegExp, (id: string, index: number) => Promise<string | undefined>][] = [
    [/\bami-\w+/g, async () => ImageId],
    [/\bsubnet-\w+/g, async (_, index) => Subnets[index]?.SubnetId],
    [/\blt-\w+/g, (id) => template(`for-${id}`)],
    [
      /\bsg-\w+/g,
      async (id) =>
        (await ec2.send(new CreateSecurityGroupCommand({ GroupName: `for-${id}`, Description: id }))).GroupId,
    ],
    [
      /arn:aws:elasticloadbalancing:[^"]+/g,
      async (_, index) => {
        const input = { Name: `group-${index}`, Protocol: "HTTP", Port: 80, VpcId: Subnets[0]?.VpcId } as const;
        const made = await new ElasticLoadBalancingV2Client(connection).send(new CreateTargetGroupCommand(input));
        return made.TargetGroups?.[0]?.TargetGroupArn;
      },
    ],
  ];
  await template("workers");
  for (const LoadBalancerName of new Set(exported.flatMap(({ spec }) => (spec.load_balancers ?? []) as string[]))) {
    const Listeners = [{ Protocol: "HTTP", LoadBalancerPort: 80, InstancePort: 80 }];
    const input = { LoadBalancerName, Listeners, AvailabilityZones: ["us-east-1a"] };
    await new ElasticLoadBalancingClient(connection).send(new CreateLoadBalancerCommand(input));
  }
  let text = JSON.stringify(exported);
  for (const [pattern, make] of makers) {
    const ids = new Map<string, string | undefined>();
    for (const id of new Set(text.match(pattern))) ids.set(id, await make(id, ids.size));
    text = text.replace(pattern, (id) => ids.get(id) ?? id);
  }
  return JSON.parse(text);
}
