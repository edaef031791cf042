// What an image change did to the service, from the simulator's own state after each change to it.
import type { InstanceView, Simulator } from "../../../src/simulator/index.ts";
import { NEW_IMAGE, OLD_IMAGE } from "./scenario.ts";

/** What a batch goes through, in order: its new instances first, and then the old ones that they replace. */
const MILESTONES = {
  launched: (one) => one.imageId === NEW_IMAGE,
  ready: (one) => one.imageId === NEW_IMAGE && one.ready,
  outOfService: (one) => one.imageId === OLD_IMAGE && !one.ready,
  shuttingDown: (one) => one.imageId === OLD_IMAGE && one.endedBy !== undefined,
  terminated: (one) => one.imageId === OLD_IMAGE && one.state === "terminated",
} satisfies Record<string, (one: InstanceView) => boolean>;

export type Milestone = keyof typeof MILESTONES;

/** Times are from the start of the watch. An instance counts until it is terminated. */
export interface Truth {
  leastReady: number;
  mostInstances: number;
  mostNew: number;
  launchedNew: number;
  endedWhileRegistered: number;
  /** The image that alone serves at the end, and since when. */
  outcome: { image: string; ms: number } | undefined;
  readyAtEnd: number;
  fleetsAtEnd: number;
  /** When the first instance got there, the second, and so on. */
  reached: Record<Milestone, number[]>;
}

function liveFleets(simulator: Simulator): number[] {
  const live = simulator.fleets().filter(({ state }) => ["submitted", "active", "modifying"].includes(state));
  return live.map(({ targetCapacity }) => targetCapacity);
}

/** Defined when one fleet asks for `size` instances, they are ready and of one image, and there are no others. */
export function servingImage(simulator: Simulator, size: number): string | undefined {
  const present = simulator.instances().filter(({ state }) => state !== "terminated");
  const image = present[0]?.imageId;
  const isWhole = present.length === size && present.every((one) => one.ready && one.imageId === image);
  const [target, ...others] = liveFleets(simulator);
  return isWhole && target === size && others.length === 0 ? image : undefined;
}

/** The answer is kept up to date for as long as the simulator runs. */
export function watchTruth(simulator: Simulator, size: number): Truth {
  const startedAt = Date.now();
  const truth: Truth = {
    leastReady: Number.POSITIVE_INFINITY,
    mostInstances: 0,
    mostNew: 0,
    launchedNew: 0,
    endedWhileRegistered: 0,
    outcome: undefined,
    readyAtEnd: 0,
    fleetsAtEnd: 0,
    reached: { launched: [], ready: [], outOfService: [], shuttingDown: [], terminated: [] },
  };
  // EC2 forgets a terminated instance after a while, and a rollout can last longer.
  const known = new Map<string, InstanceView>();

  function look(): void {
    const ms = Date.now() - startedAt;
    for (const one of simulator.instances()) known.set(one.id, one);
    const all = [...known.values()];
    const present = all.filter(({ state }) => state !== "terminated");
    truth.readyAtEnd = present.filter(({ ready }) => ready).length;
    truth.fleetsAtEnd = liveFleets(simulator).length;
    truth.leastReady = Math.min(truth.leastReady, truth.readyAtEnd);
    truth.mostInstances = Math.max(truth.mostInstances, present.length);
    truth.mostNew = Math.max(truth.mostNew, present.filter(MILESTONES.launched).length);
    truth.launchedNew = all.filter(MILESTONES.launched).length;
    truth.endedWhileRegistered = all.filter((one) => one.endedWhileRegistered).length;
    for (const milestone of Object.keys(MILESTONES) as Milestone[]) {
      const [times, count] = [truth.reached[milestone], all.filter(MILESTONES[milestone]).length];
      while (times.length < count) times.push(ms);
    }
    const image = servingImage(simulator, size);
    if (image !== truth.outcome?.image) truth.outcome = image === undefined ? undefined : { image, ms };
  }

  look();
  simulator.onChange(look);
  return truth;
}
