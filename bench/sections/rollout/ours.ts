import { ensure } from "../../section.ts";
import { callCount, SIMULATOR } from "../../support/stack.ts";
import { withVirtualStack } from "../../support/virtual-stack.ts";
import {
  AWS_LIKE,
  MINUTE,
  NEW_IMAGE,
  OLD_IMAGE,
  type Scenario,
  SECOND,
  SURGE_PERCENT,
  stage,
  tier,
  WARMUP_MS,
} from "./scenario.ts";
import { servingImage, type Truth, watchTruth } from "./truth.ts";

const LIMIT_MS = 240 * MINUTE;
/** How long the watch goes on after the end, so that a second try or a late termination would be counted. */
export const AFTERMATH_MS = 30 * MINUTE;

export interface OurRun extends Truth {
  transitions: number;
  calls: number;
}

export function runOurs(scenario: Scenario): Promise<OurRun> {
  const rollout = { max_surge: `${SURGE_PERCENT}%`, warmup: `${WARMUP_MS / SECOND}s` };
  return withVirtualStack(SIMULATOR, async ({ simulator, cloud, time, put }) => {
    await put(tier(scenario, OLD_IMAGE, { rollout }));
    await time.advance(5 * MINUTE);
    ensure(servingImage(simulator, scenario.size) === OLD_IMAGE, "The first fleet did not come into service.");

    stage(simulator, scenario, AWS_LIKE);
    simulator.resetCalls();
    cloud.usage.reset();
    const truth = watchTruth(simulator, scenario.size);
    await put(tier(scenario, NEW_IMAGE, { rollout }));
    await time.until(() => truth.launchedNew > 0 && truth.outcome, LIMIT_MS);
    const used = { transitions: cloud.usage.transitions, calls: callCount(simulator) };
    await time.advance(AFTERMATH_MS);
    return { ...structuredClone(truth), ...used };
  });
}
