import { messageOf } from "../../src/client/errors.ts";
import { cleanUp } from "./clean-up.ts";
import { type Launch, PRICE_CAP, runSteps } from "./steps.ts";
import { fleetsOf, type Trial } from "./trial.ts";

export interface Limits {
  /** These two end the steps, but not the clean-up. */
  deadline: AbortSignal;
  interrupted: AbortSignal;
  cleanUpTimeoutMs: number;
}

export const EXIT = { passed: 0, failed: 1, leftBehind: 2, interrupted: 130 } as const;

/** Answers the exit code. */
export async function smoke(trial: Trial, launch: Launch, limits: Limits): Promise<number> {
  const { say, name } = trial;
  try {
    // Without both, the clean-up could not do its job.
    await trial.client.status();
    await fleetsOf(trial);
  } catch (error) {
    say(`Cannot start: ${messageOf(error)} Nothing was created.`);
    return EXIT.failed;
  }

  say(`Trying the fleet ${name}, with a price cap of $${PRICE_CAP} an hour so that nothing launches.`);
  const code = await attempt(trial, launch, limits);
  const left = await cleanUp(trial, limits.cleanUpTimeoutMs);
  if (left.length > 0) {
    for (const line of left) say(`LEFT BEHIND  ${line}`);
    return EXIT.leftBehind;
  }
  say(`${code === EXIT.passed ? "Passed. " : ""}Nothing is left in the stack or at EC2.`);
  return code;
}

async function attempt(trial: Trial, launch: Launch, { deadline, interrupted }: Limits): Promise<number> {
  try {
    await runSteps(trial, launch, AbortSignal.any([interrupted, deadline]));
    return EXIT.passed;
  } catch (error) {
    if (interrupted.aborted) {
      trial.say("Interrupted. Cleaning up.");
      return EXIT.interrupted;
    }
    const cutShort = error instanceof Error && ["AbortError", "TimeoutError"].includes(error.name);
    const why = cutShort && deadline.aborted ? "The steps did not finish within --timeout." : messageOf(error);
    trial.say(`FAILED  ${why} Cleaning up.`);
    return EXIT.failed;
  }
}
