// The production code writes each scaled configuration to moto, and reads it back.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import {
  ApplicationAutoScalingClient,
  type DescribeScalingPoliciesResponse,
} from "@aws-sdk/client-application-auto-scaling";
import { CloudWatchClient, DescribeAlarmsCommand } from "@aws-sdk/client-cloudwatch";
import { describeScaling, type ScalingClients } from "../../src/aws/autoscaling.ts";
import {
  deleteAlarm,
  deletePolicy,
  deregisterTarget,
  putPolicy,
  putScheduledAction,
  registerTarget,
} from "../../src/aws/autoscaling-writes.ts";
import { convertFiles } from "../../src/convert/index.ts";
import type { Connection } from "../../src/runtime/runtime.ts";
import { type FleetSpec, parseSpec, policyOf, type ScalingSetup, scalingToSpec } from "../../src/spec/index.ts";
import type { Report } from "./report.ts";

const TRACKED = "sfr-00000000-0000-4000-8000-000000000001";
const STEPPED = "sfr-00000000-0000-4000-8000-000000000002";
const RUNNING = { scaleIn: false, scaleOut: false, scheduled: false };

/** AWS lists with each policy the alarms that fire it, which is how we find them. moto does not. */
function connect(connection: Connection): ScalingClients {
  const [autoscaling, cloudwatch] = [new ApplicationAutoScalingClient(connection), new CloudWatchClient(connection)];
  autoscaling.middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call);
      for (const policy of (result.output as DescribeScalingPoliciesResponse).ScalingPolicies ?? []) {
        const { MetricAlarms = [] } = await cloudwatch.send(new DescribeAlarmsCommand({}));
        const firing = MetricAlarms.filter(({ AlarmActions }) => AlarmActions?.includes(policy.PolicyARN ?? ""));
        policy.Alarms = firing.map(({ AlarmName, AlarmArn }) => ({ AlarmName, AlarmARN: AlarmArn }));
      }
      return result;
    },
    { step: "initialize" },
  );
  return { autoscaling, cloudwatch };
}

async function specOf(name: string): Promise<FleetSpec> {
  const file = fileURLToPath(new URL(`configurations/${name}.tf`, import.meta.url));
  const [resource] = (await convertFiles([file], { vars: {} })).resources;
  // moto forgets a query's account.
  const spec = JSON.parse(JSON.stringify(resource?.spec, (key, value) => (key === "account_id" ? undefined : value)));
  const parsed = parseSpec("fleet", spec);
  assert(parsed.ok);
  return parsed.spec;
}

export async function checkScaling(report: Report, connection: Connection): Promise<void> {
  const clients = connect(connection);
  async function read(id: string): Promise<ScalingSetup> {
    const setup = (await describeScaling(clients, id)).get(id);
    assert(setup, `${id} has no scalable target.`);
    return setup;
  }

  for (const [id, name] of Object.entries({ [TRACKED]: "scaling_tracked", [STEPPED]: "scaling_stepped" })) {
    await report.check(`${name}: put on moto, its scaling is read back as the same spec`, async () => {
      const spec = await specOf(name);
      const { autoscaling } = policyOf(spec);
      assert(autoscaling);
      await registerTarget(clients, id, { ...autoscaling, suspended: RUNNING }, undefined);
      for (const policy of autoscaling.policies) {
        const alarms = policy.alarms.map((alarm) => ({ ...alarm, name: `${policy.name}-alarm` }));
        await putPolicy(clients, id, { ...policy, alarms });
      }
      assert.deepEqual(scalingToSpec(await read(id)), { fields: { autoscaling: spec.autoscaling } });
    });
  }
  await report.check("an alarm on moto watches the fleet by its id", async () => {
    const { MetricAlarms } = await clients.cloudwatch.send(new DescribeAlarmsCommand({ AlarmNames: ["up-alarm"] }));
    assert.deepEqual(MetricAlarms?.[0]?.Dimensions, [{ Name: "FleetRequestId", Value: STEPPED }]);
  });
  await report.check("one listing of moto gives each fleet its own scaling", async () => {
    const all = await describeScaling(clients);
    assert.deepEqual([all.get(TRACKED), all.get(STEPPED)], [await read(TRACKED), await read(STEPPED)]);
  });
  await report.check("new bounds and a suspension are read back from moto", async () => {
    const settings = { min: 0, max: 3, suspended: { ...RUNNING, scaleIn: true } };
    await registerTarget(clients, TRACKED, settings, undefined);
    const { min, max, suspended } = await read(TRACKED);
    assert.deepEqual({ min, max, suspended }, settings);
  });
  await report.check("a copied scheduled action is read back from moto, with its times", async () => {
    const definition = {
      Schedule: "cron(0 8 ? * 2-6 *)",
      Timezone: "Europe/Berlin",
      StartTime: "2031-01-01T00:00:00.000Z",
      EndTime: "2032-01-01T00:00:00.000Z",
      ScalableTargetAction: { MinCapacity: 0, MaxCapacity: 2 },
    };
    await putScheduledAction(clients, TRACKED, { name: "morning", definition }, Date.UTC(2030, 0));
    assert.deepEqual((await read(TRACKED)).actions, [{ name: "morning", definition }]);
  });
  await report.check("an alarm, a policy and a target are each removed on moto", async () => {
    await deleteAlarm(clients, "up-alarm");
    await deletePolicy(clients, STEPPED, "down");
    const left = (await read(STEPPED)).policies.map(({ name, alarms }) => [name, alarms.length]);
    assert.deepEqual(Object.fromEntries(left), { slow: 1, up: 0 });
    await deregisterTarget(clients, STEPPED);
    const all = await describeScaling(clients);
    assert.deepEqual([all.has(TRACKED), all.has(STEPPED)], [true, false]);
  });
}
