import { describe, expect, test } from "vitest";
import { fleet, idOf, newStack } from "../support/fleets.ts";
import { HOUR, MINUTE } from "../support/stack.ts";

describe("nothing is lost", () => {
  test("when the table refuses a submission: the caller is told, and nothing starts", async () => {
    const stack = await newStack();
    stack.failTableWrites();
    expect((await stack.api("PUT", "/fleets/web", fleet())).status).toBe(500);
    expect(stack.logs).toMatchObject([{ level: "ERROR", name: "web" }]);
    expect(stack.executions).toEqual([]);
  });

  test("but user data is, when its submission was never stored", async () => {
    const stack = await newStack();
    const mend = stack.failTableWrites({ matches: ({ input }) => (input as { pk: string }).pk === "fleet" });
    await stack.api("PUT", "/fleets/web", fleet({}, { user_data: "#!/bin/sh\n" }));
    mend();
    const scripts = async () => (await stack.table.items()).filter(({ sk }) => sk.startsWith("userdata#"));
    expect(await scripts()).toHaveLength(1);
    await stack.advance(3 * MINUTE);
    await stack.scan();
    const lasting = (await stack.table.items()).filter(
      ({ pk, expires }) => !(`${pk}`.startsWith("timeline#") && expires),
    );
    expect(lasting.map(({ pk }) => pk)).toEqual(["scan"]);
  });

  test("when EC2 never answers a whole round of retries: the next round uses the same token", async () => {
    const stack = await newStack();
    stack.control.setTimings({ visibilityLagMs: 4 * MINUTE });
    const mend = stack.control.addFault({ action: "RequestSpotFleet", lostReply: true });
    expect((await stack.apply("web", fleet())).status.phase).toBe("failed");
    mend();
    await stack.advance(10 * MINUTE);
    expect((await stack.get("web")).status).toMatchObject({
      phase: "active",
      id: stack.simulator
        .fleets()
        .map(({ id }) => id)
        .join(),
    });
  });

  test("when the table stays down for a whole execution: it fails aloud, and a later one finishes", async () => {
    const stack = await newStack();
    await stack.put("web", fleet());
    await stack.until(() => stack.live().length === 1);
    const mend = stack.failTableWrites();
    await stack.until(() => stack.executions[0]?.status === "FAILED");
    mend();
    await stack.scan();
    expect((await stack.settle("web")).status.phase).toBe("active");
    expect(stack.simulator.fleets()).toHaveLength(1);
  });

  test("when the workflow may not read EC2: the status says so, and the fleet stays", async () => {
    const stack = await newStack();
    const mend = stack.control.addFault({
      action: "DescribeSpotFleetRequests",
      code: "UnauthorizedOperation",
      status: 403,
    });
    expect((await stack.apply("web", fleet())).status.failure?.reason).toBe("UnauthorizedOperation");
    mend();
    await stack.advance(2 * MINUTE);
    await stack.scan();
    await stack.idle();
    expect((await stack.get("web")).status.phase).toBe("active");
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });

  test("when a submission lands just as the lease is let go", async () => {
    const stack = await newStack();
    stack.dropEvents();
    let submitted = false;
    stack.aroundCall(async (call, run) => {
      const { pk, body } = (call.input ?? {}) as { pk?: string; body?: string };
      if (!submitted && call.action === "put" && pk === "fleet" && !JSON.parse(body ?? "").lease) {
        submitted = true;
        await stack.cloud.gateway({
          method: "PUT",
          url: "/fleets/web",
          headers: {},
          body: JSON.stringify(fleet({ target_capacity: 7 })),
        });
      }
      return run();
    });
    await stack.apply("web", fleet());
    expect(stack.live()).toMatchObject([{ targetCapacity: 7 }]);
  });

  test("when a wait outlasts one execution's share of history", async () => {
    const stack = await newStack();
    const refill = stack.control.emptyPools();
    await stack.put("web", fleet({ wait_for_fulfillment: true, timeouts: { create: "6h" } }));
    await stack.until(() => stack.executions.length === 2, 5 * HOUR);
    refill();
    expect((await stack.settle("web")).status.phase).toBe("active");
    expect(stack.executions[0]?.status).toBe("SUCCEEDED");
  });

  test.each([/^web$/, /^spec#/])(
    "when an item (%s) is of a newer format: it is refused and left untouched",
    async (sortKey) => {
      const stack = await newStack();
      const id = idOf(await stack.apply("web", fleet()));
      await stack.idle();
      const stored = await stack.table.items();
      await stack.close();

      const later = await newStack();
      for (const item of stored) await later.table.put(sortKey.test(item.sk) ? { ...item, format: 99 } : item);
      const mine = async () => (await later.table.items()).filter((item) => /^fleet/.test(item.pk));
      const before = await mine();
      for (const method of ["GET", "PUT", "DELETE"]) {
        const answer = await later.api(
          method,
          "/fleets/web",
          method === "PUT" ? fleet({ target_capacity: 9 }) : undefined,
        );
        expect([answer.status, answer.body.detail]).toEqual([409, expect.stringContaining("format 99")]);
      }
      await later.advance(HOUR);
      await later.scan();
      expect((await later.api("GET", "/fleets")).body).toMatchObject({ items: [], unreadable: ["web"] });
      expect(await mine()).toEqual(before);
      expect([later.writes(), JSON.stringify(before).includes(id)]).toEqual([[], true]);
    },
  );
});
