import { ensure } from "../../section.ts";
import { withPeer } from "../../support/peer.ts";
import { waitFor } from "../../support/stack.ts";
import { AWS_LIKE, bootMs, type Delays, NEW_IMAGE, OLD_IMAGE, type Scenario, SECOND, stage, tier } from "./scenario.ts";
import { servingImage, type Truth, watchTruth } from "./truth.ts";

/** OpenTofu runs in real time. Quicker instances can only help it. */
export const SHORTENED: Delays = {
  ...AWS_LIKE,
  pendingMs: 10 * SECOND,
  bootMs: 60 * SECOND,
  targetHealthyMs: 15 * SECOND,
  terminateMs: 10 * SECOND,
};

const CAREFUL = {
  wait_for_fulfillment: true,
  lifecycle: { create_before_destroy: true },
  timeouts: { create: "2m" },
};

export interface PeerRun extends Truth {
  succeeded: boolean;
  error: string | undefined;
  /** Until its request for the new fleet. */
  startUpMs: number;
  /** From that request to its cancel of the old fleet, if it came to that. */
  cancelledAfterMs: number | undefined;
}

export function runPeer(scratch: string, scenario: Scenario): Promise<PeerRun> {
  return withPeer(scratch, async ({ tofu, configure, startOver }) => {
    const simulator = await startOver();
    await configure([tier(scenario, OLD_IMAGE, { ...CAREFUL, wait_for_fulfillment: false })]);
    await tofu.mustRun("apply", "-auto-approve");
    ensure(servingImage(simulator, scenario.size) === OLD_IMAGE, "OpenTofu's first fleet did not come into service.");

    stage(simulator, scenario, SHORTENED);
    simulator.resetCalls();
    await configure([tier(scenario, NEW_IMAGE, CAREFUL)]);
    const [startedAt, truth] = [Date.now(), watchTruth(simulator, scenario.size)];
    const { code, stderr } = await tofu.run("apply", "-auto-approve");
    const [requestedAt, cancelledAt] = ["RequestSpotFleet", "CancelSpotFleetRequests"].map(
      (name) => simulator.calls.find(({ action }) => action === name)?.time,
    );
    ensure(requestedAt && code !== null, `OpenTofu requested no new fleet, or did not end:\n${stderr}`);

    const bootedAt = requestedAt + SHORTENED.launchMs + bootMs(SHORTENED) + 5 * SECOND;
    await waitFor(() => truth.outcome !== undefined, bootedAt - Date.now());
    return {
      ...structuredClone(truth),
      succeeded: code === 0,
      error: /^Error: (.*)/m.exec(stderr)?.[1],
      startUpMs: requestedAt - startedAt,
      cancelledAfterMs: cancelledAt && cancelledAt - requestedAt,
    };
  });
}
