import { perform } from "./actions/index.ts";
import { Alarm } from "./alarm.ts";
import type { Action, Input, Output } from "./api.ts";
import { createControl } from "./control.ts";
import { Faults } from "./faults.ts";
import { Journal } from "./journal.ts";
import { advanceTo, wakeEverything } from "./lifecycle/time.ts";
import { RateLimits } from "./rate-limits.ts";
import type { CallRecord, Change, Simulator, SimulatorEvent, SimulatorOptions, Undo } from "./types.ts";
import { upgradeRows } from "./upgrade.ts";
import { copy, copyAsSent } from "./values.ts";
import { viewFleet, viewInstance, viewSpotRequest, viewTemplate } from "./views.ts";
import { World } from "./world.ts";

function subscribe<T>(listeners: Set<T>, listener: T): Undo {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function createSimulator(options: SimulatorOptions = {}): Simulator {
  const { now = () => Date.now(), dataDir, callLogLimit = 10_000 } = options;
  const world = new World(options, now());
  const journal = dataDir === undefined ? undefined : new Journal(dataDir, world);
  const faults = new Faults();
  const rateLimits = new RateLimits(options.rateLimits ?? false);
  const alarm = new Alarm(ring);
  const eventListeners = new Set<(event: SimulatorEvent) => void>();
  const changeListeners = new Set<(change: Change) => void>();
  const calls: CallRecord[] = [];
  let counts: Partial<Record<Action, number>> = {};
  let closed = false;

  /** Stores what has changed, and only then tells anyone. Listeners may call back in. */
  function commit(cause: Change["cause"]): void {
    alarm.set(world.transitions.peek()?.at, world.time);
    try {
      journal?.commit();
    } catch (error) {
      options.onWriteError?.(error);
      throw error;
    }
    const fleetIds = world.fleets.changedIds();
    const instanceIds = world.instances.changedIds();
    const spotRequestIds = world.spotRequests.changedIds();
    for (const table of world.tables.values()) table.forgetEdits();
    if (fleetIds.length + instanceIds.length + spotRequestIds.length > 0) {
      const change = { cause, time: world.time, fleetIds, instanceIds, spotRequestIds };
      for (const listener of changeListeners) listener(change);
    }
    for (const event of world.outbox.splice(0)) for (const listener of eventListeners) listener(event);
  }

  function catchUp(): void {
    if (closed) return;
    const time = now();
    const next = Math.min(world.transitions.peek()?.at ?? time + 1, world.purges.peek()?.at ?? time + 1);
    advanceTo(world, time);
    if (next <= time) commit("time");
    else alarm.set(world.transitions.peek()?.at, time);
  }

  function ring(): void {
    try {
      catchUp();
    } catch (error) {
      // Closed by `onWriteError`, which has the error already.
      if (!closed) throw error;
    }
  }

  function transact<T>(cause: Change["cause"], change: () => T): T {
    if (closed) throw new Error("The simulator is closed.");
    catchUp();
    try {
      return change();
    } finally {
      advanceTo(world, world.time);
      commit(cause);
    }
  }

  function answer<A extends Action>(action: A, input: Input<A>): Output<A> {
    rateLimits.admit(action, input, world.time);
    const fault = faults.next(action, input);
    if (fault && !fault.takesEffect) throw fault.error;
    const output = perform(world, action, input);
    if (fault) throw fault.error;
    return copy(output);
  }

  function call<A extends Action>(action: A, given: Input<A>): Output<A> {
    const input = copyAsSent(given);
    return transact(action, () => {
      const record = { action, input, time: world.time, outcome: "ok" };
      counts[action] = (counts[action] ?? 0) + 1;
      if (callLogLimit > 0) calls.push({ ...record, input: copy(input) } as CallRecord);
      // Trimmed in batches here, and exactly when read.
      if (calls.length > 2 * callLogLimit) trimmedCalls();
      const logged = calls.at(-1) ?? record;
      try {
        return answer(action, input);
      } catch (error) {
        logged.outcome = error instanceof Error ? error.name : "Error";
        throw error;
      }
    });
  }

  function trimmedCalls(): CallRecord[] {
    calls.splice(0, Math.max(0, calls.length - callLogLimit));
    return calls;
  }

  function inspect<T>(look: () => T): T {
    catchUp();
    return look();
  }

  upgradeRows(world);
  // What fell due while the process was down happens on the first timer or call, once listeners are attached.
  wakeEverything(world);
  alarm.set(world.transitions.peek()?.at, world.time);

  return {
    region: world.region,
    accountId: world.accountId,
    call,
    control: createControl({ world, faults, rateLimits, inspect, transact: (change) => transact("control", change) }),
    onEvent: (listener) => subscribe(eventListeners, listener),
    onChange: (listener) => subscribe(changeListeners, listener),
    get calls(): CallRecord[] {
      return [...trimmedCalls()];
    },
    get counts(): Simulator["counts"] {
      return { ...counts };
    },
    resetCalls(): void {
      calls.length = 0;
      counts = {};
    },
    fleets: () => inspect(() => world.fleets.all().map(viewFleet)),
    fleet: (id) => inspect(() => world.fleets.getAll([id]).map(viewFleet)[0]),
    instances: () => inspect(() => world.instances.all().map((row) => viewInstance(world, row))),
    instance: (id) => inspect(() => world.instances.getAll([id]).map((row) => viewInstance(world, row))[0]),
    spotRequests: () =>
      inspect(() =>
        world.spotRequests
          .all()
          .filter((row) => !row.fleetId)
          .map(viewSpotRequest),
      ),
    templates: () => inspect(() => world.templates.all().map((row) => viewTemplate(world, row))),
    close(): void {
      closed = true;
      alarm.clear();
      journal?.close();
    },
  };
}
