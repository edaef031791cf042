import { describe, expect, test } from "vitest";
import type { Resource } from "../../src/api/model.ts";
import { Spotkeeper } from "../../src/client/index.ts";
import { fleet, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { SECOND } from "../support/stack.ts";

const askToDelete = async (stack: Stack): Promise<Resource> => (await stack.api("DELETE", "/fleets/web")).body;
const resize = (stack: Stack) => stack.put("web", fleet({ target_capacity: 3 }));
const pause = (stack: Stack) => stack.api("POST", "/fleets/web/pause");

async function failToReplace(stack: Stack) {
  stack.control.registerImage(OTHER_AMI, { missing: true });
  expect((await stack.apply("web", fleet({}, { ami: OTHER_AMI }))).status.phase).toBe("failed");
}

describe("the client, waiting on a stack,", () => {
  test.each<{ outcome: string; of: string; submit(stack: Stack): Promise<Resource> }>([
    {
      outcome: "active",
      of: "an edit after one that failed",
      async submit(stack) {
        await failToReplace(stack);
        return resize(stack);
      },
    },
    {
      outcome: "deleted",
      of: "an edit that a delete overtakes",
      async submit(stack) {
        stack.control.hold("modifying");
        stack.control.hold("cancelled_terminating");
        const edit = await resize(stack);
        await askToDelete(stack);
        return edit;
      },
    },
    {
      outcome: "deleted",
      of: "a delete after a failed replacement",
      async submit(stack) {
        await failToReplace(stack);
        return askToDelete(stack);
      },
    },
    {
      outcome: "failed",
      of: "a delete whose cancels are denied",
      async submit(stack) {
        await stack.apply("web", fleet({ timeouts: { delete: "3s" } }));
        stack.control.addFault({ action: "CancelSpotFleetRequests", code: "UnauthorizedOperation" });
        return askToDelete(stack);
      },
    },
    {
      outcome: "paused",
      of: "an edit while paused",
      async submit(stack) {
        await pause(stack);
        return resize(stack);
      },
    },
    {
      outcome: "paused",
      of: "a delete while paused",
      async submit(stack) {
        await pause(stack);
        return askToDelete(stack);
      },
    },
    {
      outcome: "superseded",
      of: "a delete that a submission takes back",
      async submit(stack) {
        stack.control.hold("cancelled_terminating");
        const asked = await askToDelete(stack);
        await resize(stack);
        return asked;
      },
    },
  ])("sees $outcome for $of", async ({ outcome, submit }) => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const submitted = await submit(stack);
    const waiting = new Spotkeeper({ endpoint: stack.url }).waitUntilSettled(submitted, { timeoutMs: 15 * SECOND });
    expect((await stack.finish(waiting)).outcome).toBe(outcome);
  });
});
