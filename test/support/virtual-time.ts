import http from "node:http";
import { syncBuiltinESMExports } from "node:module";
import FakeTimers from "@sinonjs/fake-timers";

/** A fake clock that moves only while no real I/O is under way, so that results do not depend on the machine's load. */
export interface VirtualTime {
  /** Runs time until `done` holds. Answers false if `limitMs` passes first. */
  until(done: () => unknown, limitMs: number): Promise<boolean>;
  /** Runs time for as long as the work needs it. */
  finish<T>(work: Promise<T>, limitMs?: number): Promise<T>;
  advance(ms: number): Promise<void>;
  /** For starting a stack, which loads modules and polls its new table: timers of up to 1 ms run by themselves. */
  whileStarting<T>(work: () => Promise<T>): Promise<T>;
  /** Waits for real I/O to end, and leaves the clock alone. */
  quiet(): Promise<void>;
  release(): void;
}

const FILE_WORK = /^(FSReq|CloseReq|GetAddrInfo)/;
let shared: { time: VirtualTime; users: number } | undefined;

/** Stacks that are open at once share one clock. */
export function useVirtualTime(now: number): VirtualTime {
  shared ??= { time: install(now), users: 0 };
  const mine = shared;
  mine.users += 1;
  return {
    ...mine.time,
    release() {
      if (--mine.users > 0) return;
      mine.time.release();
      shared = undefined;
    },
  };
}

function install(now: number): VirtualTime {
  const realSetTimeout = globalThis.setTimeout;
  const clock = FakeTimers.install({
    now,
    toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"],
    shouldClearNativeTimers: true,
  });
  let starting = 0;
  const fakeSetTimeout = globalThis.setTimeout;
  globalThis.setTimeout = Object.assign((callback: () => void, ms = 0, ...args: []) => {
    return (starting > 0 && ms <= 1 ? realSetTimeout : fakeSetTimeout)(callback, ms, ...args);
  }, fakeSetTimeout);
  const requests = watchRequests();
  const realRandom = Math.random;
  Math.random = seededRandom(1);

  async function quiet() {
    for (let calmTurns = 0; calmTurns < 2; ) {
      await Promise.all(requests.open);
      await new Promise(setImmediate);
      const busy = requests.open.size > 0 || process.getActiveResourcesInfo().some((kind) => FILE_WORK.test(kind));
      calmTurns = busy ? 0 : calmTurns + 1;
    }
  }

  let steps = 0;
  async function until(done: () => unknown, limitMs: number) {
    const deadline = clock.now + limitMs;
    let expired = false;
    const limit = setTimeout(() => {
      expired = true;
    }, limitMs);
    try {
      for (;;) {
        const seen = steps;
        await quiet();
        if (await done()) return true;
        if (expired || clock.now > deadline) return false;
        await quiet();
        // Another caller may have moved the clock meanwhile, and started work that is not yet visible.
        if (seen !== steps) continue;
        steps += 1;
        clock.next();
      }
    } finally {
      clearTimeout(limit);
    }
  }

  return {
    until,
    quiet,
    async advance(ms) {
      await until(() => false, ms);
      // Timers set for the last instant after the limit's own.
      await until(() => false, 0);
    },
    async whileStarting(work) {
      starting += 1;
      try {
        return await work();
      } finally {
        starting -= 1;
      }
    },
    async finish(work, limitMs = 3_600_000) {
      let settled = false;
      void Promise.allSettled([work]).then(() => {
        settled = true;
      });
      if (!(await until(() => settled, limitMs))) throw new Error(`Still waiting after ${limitMs} virtual ms.`);
      return work;
    },
    release() {
      Math.random = realRandom;
      requests.restore();
      globalThis.setTimeout = fakeSetTimeout;
      clock.uninstall();
    },
  };
}

/** The AWS SDK makes all its calls through `http.request`. */
function watchRequests() {
  const open = new Set<Promise<void>>();
  const realRequest = http.request;
  http.request = ((...args: Parameters<typeof http.request>) => {
    const request = realRequest(...args);
    const closed = new Promise<void>((resolve) => request.once("close", resolve)).then(() => {
      open.delete(closed);
    });
    open.add(closed);
    // Servers date their answers by the real clock, which the SDK would take for skew and retry on.
    request.prependListener("response", (response) => {
      response.headers.date = new Date().toUTCString();
    });
    return request;
  }) as typeof http.request;
  syncBuiltinESMExports();
  return {
    open,
    restore() {
      http.request = realRequest;
      syncBuiltinESMExports();
    },
  };
}

/** Retry jitter, in Step Functions and in the SDK, comes from `Math.random`. */
function seededRandom(seed: number) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}
