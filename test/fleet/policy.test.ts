import type { ModifySpotFleetRequestRequest, Tag } from "@aws-sdk/client-ec2";
import { describe, expect, test } from "vitest";
import type { FleetView } from "../../src/simulator/types.ts";
import {
  AMI,
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  type Stack,
  TEMPLATE,
  templateFleet,
} from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const scanning = () => newStack({ scanIntervalSeconds: 60 });
const drifted = async (stack: Stack, name = "web") => condition(await stack.get(name), "Drifted");
const spec = (fields: object = {}) => templateFleet({ target_capacity: 4, tags: { team: "red" }, ...fields });

type Change = Partial<ModifySpotFleetRequestRequest> & { Tags?: Tag[] };

/** `read` gives `applied` for a fleet made from `spec()`, and `outside` after `change`. `edit` is another value. */
const SETTINGS: {
  field: string;
  read(one: FleetView): unknown;
  applied: unknown;
  outside: unknown;
  change: Change;
  edit: unknown;
}[] = [
  {
    field: "target_capacity",
    read: (one) => one.targetCapacity,
    applied: 4,
    outside: 10,
    change: { TargetCapacity: 10 },
    edit: 6,
  },
  {
    field: "on_demand_target_capacity",
    read: (one) => one.onDemandTargetCapacity,
    applied: 0,
    outside: 2,
    change: { OnDemandTargetCapacity: 2 },
    edit: 1,
  },
  {
    field: "excess_capacity_termination_policy",
    read: (one) => one.config.ExcessCapacityTerminationPolicy?.toLowerCase() ?? "default",
    applied: "default",
    outside: "notermination",
    change: { ExcessCapacityTerminationPolicy: "noTermination" },
    edit: "NoTermination",
  },
  {
    field: "launch_template_config",
    read: (one) => one.config.LaunchTemplateConfigs?.[0]?.Overrides?.[0]?.InstanceType,
    applied: "m5.large",
    outside: "c5.large",
    change: {
      LaunchTemplateConfigs: [
        {
          LaunchTemplateSpecification: { LaunchTemplateId: TEMPLATE, Version: "1" },
          Overrides: [{ InstanceType: "c5.large" }],
        },
      ],
    },
    edit: templateFleet({}, [{ instance_type: "r5.large" }]).launch_template_config,
  },
  {
    field: "tags",
    read: (one) => one.tags.team,
    applied: "red",
    outside: "green",
    change: { Tags: [{ Key: "team", Value: "green" }] },
    edit: { team: "blue" },
  },
];

function fleetOf(stack: Stack, id: string) {
  const found = stack.live().find((one) => one.id === id);
  if (!found) throw new Error(`${id} is no longer live.`);
  return found;
}

const EVERY_FIELD = SETTINGS.map(({ field }) => field);
const EVERY_OUTSIDE_VALUE = SETTINGS.map(({ outside }) => outside);
const readAll = (stack: Stack, id: string) => SETTINGS.map(({ read }) => read(fleetOf(stack, id)));

function changeOutside(stack: Stack, id: string, settings = SETTINGS) {
  const { Tags, ...modification }: Change = Object.assign({}, ...settings.map(({ change }) => change));
  if (Tags) stack.simulator.call("CreateTags", { Resources: [id], Tags });
  if (Object.keys(modification).length > 0) {
    stack.simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId: id, ...modification });
  }
}

const NEEDS_NEW_FLEET = { allocation_strategy: "diversified" };

/** Ways for a spec with these fields to be the newest, while the fleet stays on the one before. */
const UNAPPLIED = [
  {
    state: "was refused",
    async submit(stack: Stack, fields: object) {
      stack.control.addFault({ action: "RequestSpotFleet", code: "InvalidSpotFleetRequestConfig", status: 400 });
      expect((await stack.apply("web", spec({ ...NEEDS_NEW_FLEET, ...fields }))).status.phase).toBe("failed");
    },
  },
  {
    state: "is still launching",
    async submit(stack: Stack, fields: object) {
      stack.control.hold("submitted");
      await stack.put("web", spec({ ...NEEDS_NEW_FLEET, timeouts: { create: "1h" }, ...fields }));
      await stack.until(() => stack.live().length === 2, MINUTE);
    },
  },
];

describe("ignore_changes", () => {
  test.each(SETTINGS)(
    "with $field: an edit is not applied, an outside change is no drift, and a new fleet takes the live value",
    async (setting) => {
      const { field, read, applied, outside, edit } = setting;
      const stack = await newStack();
      const ignoring = { ignore_changes: [field] };
      const id = idOf(await stack.apply("web", spec(ignoring)));
      expect((await stack.plan("web", spec({ ...ignoring, [field]: edit }))).action).toBe("none");
      await stack.apply("web", spec({ ...ignoring, [field]: edit }));
      expect(read(fleetOf(stack, id))).toBe(applied);

      await stack.apply("web", spec(ignoring));
      changeOutside(stack, id, [setting]);
      await stack.advance(15 * SECOND);
      await stack.reconcile("web");
      expect([read(fleetOf(stack, id)), (await drifted(stack))?.status]).toEqual([outside, "False"]);

      const successor = idOf(await stack.apply("web", spec({ ...ignoring, ...NEEDS_NEW_FLEET })));
      expect(stack.live().map((one) => [one.id, read(one)])).toEqual([[successor, outside]]);
    },
  );

  const box = (fields: object = {}) => ({
    ami: AMI,
    instance_type: "m5.large",
    tags: { team: "red" },
    volume_tags: { team: "red" },
    ...fields,
  });
  const TAGGED = [
    { field: "tags", holders: (stack: Stack) => [...stack.running(), ...stack.simulator.spotRequests()] },
    { field: "volume_tags", holders: (stack: Stack) => stack.running().flatMap(({ volumes }) => volumes) },
  ];
  const teamsOf = (holders: { tags: Record<string, string> }[]) => [...new Set(holders.map(({ tags }) => tags.team))];

  async function retagOutside(stack: Stack, holders: { id: string }[]) {
    const Resources = holders.map(({ id }) => id);
    stack.simulator.call("CreateTags", { Resources, Tags: [{ Key: "team", Value: "green" }] });
    await stack.advance(3 * MINUTE);
    await stack.reconcile("box");
  }

  describe.each(TAGGED)("with a single instance's $field", ({ field, holders }) => {
    const ignoring = { ignore_changes: [field] };

    test("an edit plans as none and is not applied", async () => {
      const stack = await newStack({ kind: "instance" });
      await stack.apply("box", box(ignoring));
      const edited = box({ ...ignoring, [field]: { team: "blue" } });
      const plan = await stack.plan("box", edited);
      await stack.apply("box", edited);
      await stack.reconcile("box");
      expect([plan.action, teamsOf(holders(stack))]).toEqual(["none", ["red"]]);
    });

    test("an outside change is left, and is no drift", async () => {
      const stack = await newStack({ kind: "instance" });
      await stack.apply("box", box(ignoring));
      await stack.advance(5 * MINUTE);
      await retagOutside(stack, holders(stack));
      expect(teamsOf(holders(stack))).toEqual(["green"]);
      expect(await stack.reasons("box")).not.toContain("Drifted");
    });

    test("it holds though it came with a missing image", async () => {
      const stack = await newStack({ kind: "instance" });
      await stack.apply("box", box());
      await stack.advance(5 * MINUTE);
      stack.control.registerImage(OTHER_AMI, { missing: true });
      expect((await stack.apply("box", box({ ...ignoring, ami: OTHER_AMI }))).status.phase).toBe("failed");
      await retagOutside(stack, holders(stack));
      expect(teamsOf(holders(stack))).toEqual(["green"]);
    });

    test("the other tags are still healed", async () => {
      const stack = await newStack({ kind: "instance" });
      await stack.apply("box", box(ignoring));
      const others = () => TAGGED.filter((other) => other.field !== field).flatMap((other) => other.holders(stack));
      await retagOutside(stack, others());
      expect(teamsOf(others())).toEqual(["red"]);
    });
  });
});

describe.each(UNAPPLIED)("while the newest spec $state", ({ state, submit }) => {
  async function serving(before: object, newest: object) {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", spec(before)));
    await submit(stack, newest);
    await stack.advance(15 * SECOND);
    return { stack, id };
  }

  test("its ignore_changes hands over every setting that it names", async () => {
    const { stack, id } = await serving({}, { ignore_changes: EVERY_FIELD });
    changeOutside(stack, id);
    await stack.advance(MINUTE);
    expect([readAll(stack, id), (await drifted(stack))?.status]).toEqual([EVERY_OUTSIDE_VALUE, "False"]);
  });

  const ignored = { ignore_changes: ["target_capacity"] };
  const report = { drift_policy: "report" };
  test.each([
    { edit: "turns to `report`", before: {}, newest: report, capacity: 10, drift: "True" },
    { edit: "turns to `heal`", before: report, newest: {}, capacity: 4, drift: "False" },
    { edit: "stops ignoring it", before: ignored, newest: {}, capacity: 4, drift: "False" },
    { edit: "asks for 6", before: {}, newest: { target_capacity: 6 }, capacity: 4, drift: "False" },
  ])("and $edit, a fleet of 4 resized to 10 ends at $capacity", async ({ before, newest, capacity, drift }) => {
    const { stack, id } = await serving(before, newest);
    resizeOutside(stack, id, 10);
    await stack.advance(15 * SECOND);
    expect([fleetOf(stack, id).targetCapacity, (await drifted(stack))?.status]).toEqual([capacity, drift]);
  });

  describe.each([
    { how: "ignored", lax: { ignore_changes: EVERY_FIELD } },
    { how: "only reported", lax: report },
  ])("settings that the fleet's own spec $how", ({ lax }) => {
    const differing = (...fields: string[]) => ({
      newest: Object.fromEntries(
        SETTINGS.flatMap(({ field, edit }) => (fields.includes(field) ? [[field, edit]] : [])),
      ),
      expected: SETTINGS.map(({ field, outside, applied }) => (fields.includes(field) ? outside : applied)),
    });

    test.each([
      { which: "both capacities", ...differing("target_capacity", "on_demand_target_capacity") },
      { which: "the rest", ...differing("excess_capacity_termination_policy", "launch_template_config", "tags") },
    ])("are left where the specs differ, on $which, and healed elsewhere", async ({ newest, expected }) => {
      const stack = await scanning();
      const id = idOf(await stack.apply("web", spec(lax)));
      changeOutside(stack, id);
      await stack.advance(15 * SECOND);
      await submit(stack, newest);
      await stack.advance(MINUTE);
      expect(readAll(stack, id)).toEqual(expected);
    });
  });

  const fallback = (max_capacity: number) => ({ on_demand_fallback: { after: "1m", max_capacity } });
  test.each([
    { edit: "adds a fallback", before: {}, newest: fallback(2), units: 2 },
    { edit: "drops the fallback", before: fallback(2), newest: {}, units: state === "was refused" ? 0 : 2 },
  ])("and $edit, the cover for lost Spot capacity follows", async ({ before, newest, units }) => {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", spec(before)));
    stack.control.emptyPools();
    for (const lost of stack.running().slice(0, 3)) stack.control.interrupt(lost.id);
    await stack.advance(3 * MINUTE);
    await submit(stack, newest);
    await stack.advance(3 * MINUTE);
    expect(fleetOf(stack, id)).toMatchObject({ targetCapacity: 4 + units, onDemandFulfilledCapacity: units });
  });

  test.each([true, false])("a delete follows its terminate_instances_on_delete: %s", async (terminates) => {
    const { stack } = await serving(
      { terminate_instances_on_delete: !terminates },
      { terminate_instances_on_delete: terminates },
    );
    expect((await stack.get("web")).status.terminates_instances_on_delete).toBe(terminates);
    await stack.remove("web");
    expect(stack.running()).toHaveLength(terminates ? 0 : 4);
  });
});

describe("after an edit with a missing image", () => {
  async function failed(before: object, newest: object, prepare?: (stack: Stack, id: string) => void) {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", fleet(before)));
    prepare?.(stack, id);
    await stack.advance(15 * SECOND);
    stack.control.registerImage(OTHER_AMI, { missing: true });
    expect((await stack.apply("web", fleet(newest, { ami: OTHER_AMI }))).status.phase).toBe("failed");
    return { stack, id };
  }
  const ignored = { ignore_changes: ["target_capacity"] };

  test("that hands capacity to an autoscaler, its 10 stay, also in a fleet that is recreated", async () => {
    const { stack, id } = await failed({}, ignored);
    resizeOutside(stack, id, 10);
    await stack.advance(2 * MINUTE);
    expect(stack.live()).toMatchObject([{ id, fulfilledCapacity: 10 }]);
    cancelOutside(stack, id);
    await stack.advance(MINUTE);
    expect(stack.running().map(({ imageId }) => imageId)).toEqual(Array(10).fill(AMI));
  });

  test("that takes capacity back at 30, a fleet of 30 is not cut to 2, nor recreated at 2", async () => {
    const { stack, id } = await failed(ignored, { target_capacity: 30 }, (on, id) => resizeOutside(on, id, 30));
    await stack.advance(2 * MINUTE);
    expect(stack.live()).toMatchObject([{ id, fulfilledCapacity: 30 }]);
    cancelOutside(stack, id);
    await stack.advance(MINUTE);
    expect(stack.live()).toMatchObject([{ fulfilledCapacity: 30 }]);
  });

  test.each([
    { before: "heal", newest: "report", fleets: 0 },
    { before: "report", newest: "heal", fleets: 1 },
  ])("and a turn from $before to $newest, an outside cancel is treated so", async ({ before, newest, fleets }) => {
    const { stack, id } = await failed({ drift_policy: before }, { drift_policy: newest });
    cancelOutside(stack, id);
    await stack.advance(2 * MINUTE);
    expect(stack.live()).toHaveLength(fleets);
  });

  test.each([true, false])(
    "with terminate_instances_on_delete: %s, a heal treats the instances of a cancelled fleet so",
    async (terminates) => {
      const { stack, id } = await failed(
        { terminate_instances_on_delete: !terminates },
        { terminate_instances_on_delete: terminates },
      );
      cancelOutside(stack, id, false);
      await stack.advance(2 * MINUTE);
      expect(stack.live()).toMatchObject([{ fulfilledCapacity: 2 }]);
      expect(stack.running().filter(({ fleetId }) => fleetId === id)).toHaveLength(terminates ? 0 : 2);
    },
  );
});

describe("an old fleet that waits to be cancelled", () => {
  const group = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
  const balanced = (fields: object, ami = OTHER_AMI) => fleet({ target_group_arns: [group], ...fields }, { ami });
  const isLive = (stack: Stack, id: string) => stack.live().some((one) => one.id === id);

  async function draining(fields: object) {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", balanced(fields, AMI)));
    await stack.put("web", balanced(fields));
    await stack.until(() => stack.sent("DeregisterTargets").length > 0, 5 * MINUTE);
    await stack.advance(10 * SECOND);
    return { stack, id };
  }

  test.each([true, false])("in a drain follows a new terminate_instances_on_delete: %s", async (terminates) => {
    const { stack, id } = await draining({ draining_timeout: "2m", terminate_instances_on_delete: !terminates });
    await stack.apply("web", balanced({ draining_timeout: "2m", terminate_instances_on_delete: terminates }));
    await stack.advance(3 * MINUTE);
    expect(stack.simulator.fleet(id)?.state).toBe(terminates ? "cancelled" : "cancelled_running");
  });

  test.each([true, false])("while EC2 refuses follows a new terminate_instances_on_delete: %s", async (terminates) => {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", balanced({ terminate_instances_on_delete: !terminates }, AMI)));
    const mend = stack.control.failCancels();
    await stack.put("web", balanced({ terminate_instances_on_delete: !terminates }));
    await stack.until(() => stack.sent("CancelSpotFleetRequests").length > 0, 5 * MINUTE);
    await stack.put("web", balanced({ terminate_instances_on_delete: terminates }));
    await stack.advance(5 * SECOND);
    mend();
    await stack.advance(3 * MINUTE);
    expect(stack.simulator.fleet(id)?.state).toBe(terminates ? "cancelled" : "cancelled_running");
  });

  test.each([
    { from: "30m", to: "2m", waits: MINUTE },
    { from: "1m", to: "6m", waits: 5 * MINUTE },
    { from: "30m", to: null, waits: 0 },
  ])("follows a draining_timeout changed from $from to $to", async ({ from, to, waits }) => {
    const { stack, id } = await draining({ draining_timeout: from });
    await stack.put("web", balanced({ draining_timeout: to }));
    await stack.advance(waits);
    if (waits > 0) expect(isLive(stack, id)).toBe(true);
    await stack.advance(90 * SECOND);
    expect(isLive(stack, id)).toBe(false);
  });

  test("is drained for a draining_timeout that came while its successor was launching", async () => {
    const stack = await scanning();
    const id = idOf(await stack.apply("web", balanced({}, AMI)));
    const refill = stack.control.emptyPools({ imageId: OTHER_AMI });
    await stack.put("web", balanced({}));
    await stack.advance(20 * SECOND);
    await stack.put("web", balanced({ draining_timeout: "3m" }));
    refill();
    await stack.advance(2 * MINUTE);
    const old = stack.running().filter(({ fleetId }) => fleetId === id);
    expect(old.map(({ targetGroupArns }) => targetGroupArns)).toEqual([[], []]);
    await stack.advance(3 * MINUTE);
    expect(isLive(stack, id)).toBe(false);
  });
});

describe("a wait that is under way", () => {
  test.each([
    { from: "1h", to: "1m", phase: "failed", successor: "cancelled" },
    { from: "1m", to: "1h", phase: "replacing", successor: "active" },
  ])("for a successor follows timeouts.create from $from to $to", async ({ from, to, phase, successor }) => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.emptyPools({ imageId: OTHER_AMI });
    await stack.put("web", fleet({ timeouts: { create: from } }, { ami: OTHER_AMI }));
    await stack.advance(20 * SECOND);
    await stack.put("web", fleet({ timeouts: { create: to } }, { ami: OTHER_AMI }));
    await stack.advance(90 * SECOND);
    expect([(await stack.get("web")).status.phase, stack.simulator.fleets()[1]?.state]).toEqual([phase, successor]);
  });

  test.each([
    { from: "1h", to: "1m", phase: "failed" },
    { from: "1m", to: "1h", phase: "updating" },
  ])("for a resize follows timeouts.update from $from to $to", async ({ from, to, phase }) => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.hold("modifying");
    await stack.put("web", fleet({ target_capacity: 3, timeouts: { update: from } }));
    await stack.advance(20 * SECOND);
    await stack.put("web", fleet({ target_capacity: 3, timeouts: { update: to } }));
    await stack.advance(90 * SECOND);
    expect((await stack.get("web")).status.phase).toBe(phase);
  });

  test.each([
    { waits: false, phase: "active" },
    { waits: true, phase: "creating" },
  ])("for a first fleet follows wait_for_fulfillment to $waits", async ({ waits, phase }) => {
    const stack = await newStack();
    stack.control.emptyPools();
    const release = stack.control.hold("submitted");
    await stack.put("web", fleet({ wait_for_fulfillment: !waits }));
    await stack.advance(10 * SECOND);
    await stack.put("web", fleet({ wait_for_fulfillment: waits }));
    await stack.advance(5 * SECOND);
    release();
    await stack.advance(MINUTE);
    expect([(await stack.get("web")).status.phase, stack.simulator.fleets().length]).toEqual([phase, 1]);
  });
});
