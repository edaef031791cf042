import { describe, expect, test } from "vitest";
import type { Resource } from "../../src/api/model.ts";
import { outcomeOf } from "../../src/client/waiting.ts";
import type { FaultRule, Undo } from "../../src/simulator/types.ts";
import type { Kind } from "../../src/spec/kind.ts";
import { AMI, fleet, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { HOUR, MINUTE, SECOND } from "../support/stack.ts";

const specOf = (kind: Kind, fields: object = {}, ami = AMI) =>
  kind === "fleet" ? fleet(fields, { ami }) : { ami, instance_type: "m5.large", ...fields };

async function start(kind: Kind = "fleet") {
  const stack = await newStack({ kind, scanIntervalSeconds: 60 });
  const url = `/${kind}s/web`;
  async function read(): Promise<Resource | null> {
    const { status, body } = await stack.api("GET", url);
    return status === 404 ? null : body;
  }
  return Object.assign(stack, {
    read,
    failure: async () => (await stack.get("web")).status.failure,
    askToDelete: async (): Promise<Resource> => (await stack.api("DELETE", url)).body,
    async isGoneWithin(minutes: number) {
      for (let waited = 0; waited < minutes && (await read()); waited++) await stack.advance(MINUTE);
      return (await read()) === null;
    },
  });
}

function leftovers(stack: Stack) {
  const requests = stack.simulator.spotRequests().filter(({ state }) => state === "open" || state === "active");
  return [...stack.live(), ...requests, ...stack.running()];
}

const DENIED = { code: "UnauthorizedOperation", status: 403, message: "A policy forbids this call." };
const BROKEN = { code: "InternalError", status: 500, message: "An internal error has occurred." };
const failing = (action: FaultRule["action"], how: FaultRule) => (stack: Stack) =>
  stack.control.addFault({ action, ...how });
const denyCancels = failing("CancelSpotFleetRequests", DENIED);

describe("a delete shows no failure, and ends as deleted,", () => {
  const missingImage = (stack: Stack) => stack.control.registerImage(OTHER_AMI, { missing: true });
  const noCapacity = (stack: Stack) => stack.control.emptyPools({ imageId: OTHER_AMI });
  const impatient = { wait_for_fulfillment: true, timeouts: { create: "10s", update: "10s" } };

  test.each<{ after: string; kind?: Kind; first?: true; arrange(stack: Stack): unknown; spec: object }>([
    { after: "a replacement was refused", arrange: missingImage, spec: specOf("fleet", {}, OTHER_AMI) },
    { after: "a replacement timed out", arrange: noCapacity, spec: specOf("fleet", impatient, OTHER_AMI) },
    {
      after: "a resize was refused",
      arrange: failing("ModifySpotFleetRequest", DENIED),
      spec: fleet({ target_capacity: 3 }),
    },
    {
      after: "a resize timed out",
      arrange: (stack) => stack.control.hold("modifying"),
      spec: fleet({ ...impatient, target_capacity: 3 }),
    },
    { after: "a create was refused", first: true, arrange: missingImage, spec: specOf("fleet", {}, OTHER_AMI) },
    { after: "a create timed out", first: true, arrange: noCapacity, spec: specOf("fleet", impatient, OTHER_AMI) },
    { after: "a first fleet went into error", first: true, arrange: (on) => on.control.failFleets({}), spec: fleet() },
    {
      after: "a successor instance was refused",
      kind: "instance",
      arrange: missingImage,
      spec: specOf("instance", {}, OTHER_AMI),
    },
    {
      after: "an instance never launched",
      kind: "instance",
      first: true,
      arrange: noCapacity,
      spec: specOf("instance", impatient, OTHER_AMI),
    },
  ])("after $after", async ({ kind = "fleet", first, arrange, spec }) => {
    const stack = await start(kind);
    if (!first) await stack.apply("web", specOf(kind));
    arrange(stack);
    expect((await stack.apply("web", spec)).status.phase).toBe("failed");

    stack.control.setTimings({ terminateMs: 3 * SECOND });
    const asked = await stack.askToDelete();
    let current: Resource | null = asked;
    for (let second = 0; current && second < 60; second++) {
      expect(current.status).toMatchObject({ phase: "deleting", failure: null });
      expect(outcomeOf(asked, current)).toBeUndefined();
      await stack.advance(SECOND);
      current = await stack.read();
    }
    expect([outcomeOf(asked, current), leftovers(stack)]).toEqual(["deleted", []]);
  });
});

describe("a delete that outlasts timeouts.delete", () => {
  const brief = { timeouts: { delete: "40s" } };

  test.each<{ because: string; kind?: Kind; obstruct(stack: Stack): Undo; words?: string }>([
    { because: "cancels are denied", obstruct: denyCancels, words: DENIED.message },
    {
      because: "cancels fail inside a successful reply",
      obstruct: (stack) => stack.control.failCancels(),
      words: "unexpectedError",
    },
    { because: "cancels answer 500", obstruct: failing("CancelSpotFleetRequests", BROKEN), words: BROKEN.message },
    { because: "describes are denied", obstruct: failing("DescribeSpotFleetRequests", DENIED), words: DENIED.message },
    { because: "every call answers 500", obstruct: failing(undefined, BROKEN), words: BROKEN.message },
    { because: "the fleet never stops terminating", obstruct: (stack) => stack.control.hold("cancelled_terminating") },
    {
      because: "a Spot request cannot be cancelled",
      kind: "instance",
      obstruct: failing("CancelSpotInstanceRequests", DENIED),
      words: DENIED.message,
    },
    {
      because: "an instance cannot be terminated",
      kind: "instance",
      obstruct: failing("TerminateInstances", DENIED),
      words: DENIED.message,
    },
    {
      because: "a Spot request cannot be described",
      kind: "instance",
      obstruct: failing("DescribeSpotInstanceRequests", DENIED),
      words: DENIED.message,
    },
  ])("because $because has failed, and still finishes", async ({ kind = "fleet", obstruct, words = "" }) => {
    const stack = await start(kind);
    await stack.apply("web", specOf(kind, brief));
    const mend = obstruct(stack);
    const asked = await stack.askToDelete();
    await stack.advance(35 * SECOND);
    expect(await stack.failure()).toBeNull();

    await stack.advance(70 * SECOND);
    const overdue = await stack.get("web");
    expect(overdue.status).toMatchObject({
      phase: "deleting",
      failure: { reason: "Timeout", message: expect.stringContaining(words) },
    });
    expect(outcomeOf(asked, overdue)).toBe("failed");

    mend();
    expect([await stack.isGoneWithin(20), leftovers(stack)]).toEqual([true, []]);
  });

  /** A delete whose cancels are denied, ten seconds after it was asked for. */
  async function obstructed(fields: object = brief) {
    const stack = await start();
    await stack.apply("web", fleet(fields));
    const mend = denyCancels(stack);
    await stack.askToDelete();
    await stack.advance(10 * SECOND);
    return { stack, mend };
  }

  test("has 15 minutes by default, and is still followed an hour later", async () => {
    const { stack, mend } = await obstructed({});
    await stack.advance(14 * MINUTE);
    expect(await stack.failure()).toBeNull();
    await stack.advance(2 * MINUTE);
    expect((await stack.failure())?.reason).toBe("Timeout");
    await stack.advance(HOUR);
    expect((await stack.failure())?.reason).toBe("Timeout");
    mend();
    expect([await stack.isGoneWithin(20), leftovers(stack)]).toEqual([true, []]);
  });

  test("takes the timeout from a spec that failed, and reports its own cause", async () => {
    const stack = await start();
    await stack.apply("web", fleet());
    stack.control.registerImage(OTHER_AMI, { missing: true });
    await stack.apply("web", specOf("fleet", brief, OTHER_AMI));
    denyCancels(stack);
    await stack.askToDelete();
    await stack.advance(105 * SECOND);
    expect(await stack.failure()).toMatchObject({
      reason: "Timeout",
      message: expect.stringContaining(DENIED.message),
    });
  });

  test("gets a fresh timeout when it is asked for again", async () => {
    const { stack } = await obstructed();
    await stack.advance(95 * SECOND);
    expect((await stack.failure())?.reason).toBe("Timeout");
    const again = await stack.askToDelete();
    expect(outcomeOf(again, again)).toBeUndefined();
    await stack.advance(35 * SECOND);
    expect(await stack.failure()).toBeNull();
    await stack.advance(70 * SECOND);
    expect(outcomeOf(again, await stack.read())).toBe("failed");
  });

  test("is tried at once when it is asked for again", async () => {
    const { stack, mend } = await obstructed();
    await stack.advance(10 * MINUTE);
    mend();
    const again = await stack.askToDelete();
    await stack.advance(10 * SECOND);
    expect(outcomeOf(again, await stack.read())).toBe("deleted");
  });

  test("does not count time spent paused", async () => {
    const { stack } = await obstructed();
    await stack.api("POST", "/fleets/web/pause");
    await stack.advance(10 * MINUTE);
    expect(await stack.failure()).toBeNull();
    await stack.api("POST", "/fleets/web/resume");
    await stack.advance(25 * SECOND);
    expect(await stack.failure()).toBeNull();
    await stack.advance(80 * SECOND);
    expect((await stack.failure())?.reason).toBe("Timeout");
  });

  test("leaves no failure behind when a submission takes it back", async () => {
    const { stack, mend } = await obstructed();
    await stack.advance(95 * SECOND);
    expect((await stack.failure())?.reason).toBe("Timeout");
    mend();
    const web = await stack.apply("web", fleet(brief));
    expect(web.status).toMatchObject({ phase: "active", failure: null });
    await stack.advance(5 * MINUTE);
    expect(stack.live()).toMatchObject([{ id: web.status.id, fulfilledCapacity: 2 }]);
  });
});
