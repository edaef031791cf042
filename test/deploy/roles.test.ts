// Every test on the stack fails if a handler makes a call that its role forbids. This one checks the other direction.
import { expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  ROLE,
  type Stack,
  SUBNET_A,
  templateFleet,
} from "../support/fleets.ts";
import { GRANTS } from "../support/roles.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const LAUNCHING = ["ec2:RunInstances", "ec2:CreateTags", "iam:PassRole"];
/** Checked by AWS on the function's behalf, with no call of ours. */
const IMPLIED: Record<string, string[]> = {
  "request-with-retry": [...LAUNCHING, "iam:CreateServiceLinkedRole"],
  modify: LAUNCHING,
  "on-event": ["sqs:SendMessage"],
};
const box = { ami: AMI, instance_type: "m5.large" };
const instance = { kind: "instance" } as const;

/** Throttles each step once, while the queue for throttled steps is in use. */
function throttleOnce(stack: Stack) {
  const throttled = new Set(["api-read", "api-import", "scan", "on-event"]);
  stack.aroundCall(async (call, run) => {
    if (call.service === "ec2" && !throttled.has(call.function)) {
      throttled.add(call.function);
      throw Object.assign(new Error("Request limit exceeded."), { name: "RequestLimitExceeded" });
    }
    const answer = await run();
    return call.action === "put" && (call.input as { pk: string }).pk.startsWith("pace#") ? false : answer;
  });
}

async function changeAndReplace(stack: Stack) {
  const drained = {
    target_group_arns: ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef"],
    draining_timeout: "5s",
  };
  const placed = { subnet_id: SUBNET_A, availability_zone: "us-east-1a" };
  await stack.apply("web", fleet({ ...drained, tags: { a: "1" } }, { ...placed, volume_tags: { a: "1" } }));
  await stack.apply("web", fleet({ ...drained, tags: { b: "1" } }, { ...placed, volume_tags: { b: "1" } }));
  await stack.apply("web", fleet(drained, { ami: OTHER_AMI }));
  await stack.api("POST", "/fleets/web/rollback");
  await stack.settle("web");
  stack.control.interrupt(stack.running()[0]?.id ?? "");
  await stack.apply("lt", templateFleet({}, undefined, "$Latest"));
  await stack.apply(
    "lt",
    templateFleet({ drift_policy: "report" }, [{ instance_type: "m5.large", ...placed }], "$Latest"),
  );
  await stack.apply("box", { ...box, user_data: "#!/bin/sh\n" }, instance);
  await stack.remove("box", instance);
  await stack.api("GET", "/fleets");
}

async function fail(stack: Stack) {
  // As when the read that Decide left has grown too old, so that ReadBack makes its own.
  const undo = stack.aroundCall(async (call, run) =>
    call.function === "read-back" && JSON.stringify(call.input).startsWith('[{"pk":"observation#') ? [] : run(),
  );
  await stack.apply("refused", fleet({}, { instance_type: "m5.enormous" }));
  stack.control.failFleets({ instanceProfile: "broken" });
  await stack.apply("broken", fleet({}, { iam_instance_profile: "broken" }));
  await stack.reconcile("broken");
  undo();
}

async function adopt(stack: Stack) {
  const launch = { ImageId: AMI, InstanceType: "m5.large" as const };
  const SpotFleetRequestConfig = { IamFleetRole: ROLE, TargetCapacity: 1, LaunchSpecifications: [launch] };
  const id = stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig }).SpotFleetRequestId;
  const [request] =
    stack.simulator.call("RequestSpotInstances", { LaunchSpecification: launch }).SpotInstanceRequests ?? [];
  await stack.advance(5 * SECOND);
  await stack.api("GET", "/unmanaged");
  stack.control.addFault({ action: "CreateTags", code: "UnauthorizedOperation", count: 1 });
  await stack.api("POST", "/fleets/adopted/import", { id });
  await stack.api("POST", "/instances/adopted/import", { id: request?.SpotInstanceRequestId });
}

async function leaveWorkForTheScan(stack: Stack) {
  await stack.idle();
  stack.dropEvents();
  cancelOutside(stack, idOf(await stack.get("lt")));
  cancelOutside(stack, idOf(await stack.get("web")));
  await stack.advance(5 * SECOND);
  await stack.scan();
  await stack.idle();
  stack.control.setTimings({ visibilityLagMs: 4 * MINUTE });
  stack.control.addFault({ action: ["RequestSpotFleet", "RequestSpotInstances"], lostReply: true });
  await stack.put("lost", fleet());
  await stack.put("lost", box, instance);
  await stack.advance(500);
  await stack.scan();
  await stack.api("DELETE", "/fleets/lost");
  await stack.remove("lost", instance);
  await stack.advance(5 * MINUTE);
  await stack.scan();
}

test("no role allows an action that its handler never needs", async () => {
  const stack = await newStack();
  throttleOnce(stack);
  for (const scene of [changeAndReplace, fail, adopt, leaveWorkForTheScan]) await scene(stack);

  const unused = stack.cloud.manifest.functions.flatMap(({ name }) => {
    const needed = [...Object.keys(stack.usage.functions[name]?.actions ?? {}), ...(IMPLIED[name] ?? [])];
    return (GRANTS[name] ?? [])
      .filter((action) => !needed.includes(action) && !action.startsWith("logs:"))
      .map((action) => `${name}: ${action}`);
  });
  expect(unused).toEqual([]);
});
