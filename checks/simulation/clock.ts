import { setImmediate as nextTurn } from "node:timers/promises";
import FakeTimers from "@sinonjs/fake-timers";
import type { Dice } from "./dice.ts";

export const SECOND: number = 1000;
export const MINUTE: number = 60 * SECOND;
export const START: number = Date.UTC(2030, 0, 1);

export interface Clock {
  /** Jumps from timer to timer until the work ends or `abandon` holds. */
  drive(work: Promise<void>, abandon: () => boolean): Promise<void>;
  uninstall(): Promise<void>;
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Takes over the process's time and `Math.random`, so only one run can be under way in a process. */
export function installClock(dice: Dice): Clock {
  const timers = FakeTimers.install({ now: START, toFake: ["Date", "setTimeout", "clearTimeout"] });
  const realRandom = Math.random;
  Math.random = () => dice.fraction();
  return {
    async drive(work: Promise<void>, abandon: () => boolean): Promise<void> {
      let ended = false;
      void Promise.allSettled([work]).then(() => {
        ended = true;
      });
      // There is no I/O, so one turn of the event loop finishes all that can happen at this instant.
      for (await nextTurn(); !ended; await nextTurn()) {
        if (abandon()) return;
        timers.next();
      }
      await work;
    },
    async uninstall(): Promise<void> {
      await nextTurn();
      Math.random = realRandom;
      timers.uninstall();
    },
  };
}
