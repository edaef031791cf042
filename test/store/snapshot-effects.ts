// What a run from a snapshot did, in a form that two runs can share: whatever was made since the snapshot is nameless.
import type { Resource } from "../../src/api/model.ts";
import type { Simulator } from "../../src/simulator/index.ts";
import type { TestStack } from "../support/stack.ts";
import type { Frozen } from "./snapshot.ts";

export interface Write {
  /** Seconds after the snapshot. */
  at: number;
  /** The action and all its arguments. */
  call: string;
}

export type Outcome = Record<"resource" | "fleets" | "spotRequests" | "instances" | "orphans", unknown>;

/** A call on several of these counts as one for each, so that batching makes no difference. */
const SUBJECTS = ["SpotFleetRequestIds", "SpotInstanceRequestIds", "InstanceIds", "Resources", "Targets"];
const EC2_ID = /\b(sfr|sir|i|vol)-[0-9a-z][0-9a-z-]{7,}/g;
/** The release may have waited for the next scan to do what was due. */
const SLACK_SECONDS = 60;

export function writesOf(simulator: Simulator, frozen: Frozen): Write[] {
  const text = normaliser(simulator, frozen);
  return simulator.calls
    .filter(({ action }) => !/^(Describe|GetProducts)/.test(action))
    .flatMap(({ action, input, time }) => {
      const [name, subjects] = Object.entries(input).find(([key]) => SUBJECTS.includes(key)) ?? [];
      const inputs = name && Array.isArray(subjects) ? subjects.map((one) => ({ ...input, [name]: [one] })) : [input];
      return inputs.map((one) => ({ at: Math.round((time - frozen.now) / 1000), call: `${action} ${text(one)}` }));
    });
}

export async function outcomeOf(stack: TestStack, frozen: Frozen): Promise<Outcome> {
  const { simulator } = stack;
  const text = normaliser(simulator, frozen);
  const each = (values: unknown[]): unknown[] =>
    values
      .map(text)
      .sort()
      .map((one) => JSON.parse(one));
  const { status, body } = await stack.api("GET", frozen.path);
  return {
    resource: status === 200 ? JSON.parse(text(summaryOf(body))) : status,
    fleets: each(
      simulator.fleets().map(({ id, state, targetCapacity, onDemandTargetCapacity, fulfilledCapacity, tags }) => {
        return { id, state, targetCapacity, onDemandTargetCapacity, fulfilledCapacity, tags };
      }),
    ),
    spotRequests: each(simulator.spotRequests().map(({ id, state, tags }) => ({ id, state, tags }))),
    instances: each(
      simulator
        .instances()
        .filter(({ state }) => state === "running")
        .map(({ id, lifecycle, imageId, userData, targetGroupArns, tags, volumes }) => {
          return { id, lifecycle, imageId, userData, targetGroupArns, tags, volumes: volumes.map((one) => one.tags) };
        }),
    ),
    orphans: each((await stack.api("GET", "/status")).body.orphans),
  };
}

function summaryOf({ generation, status }: Resource): unknown {
  const { phase, id, paused, observed_generation, failure, conditions, observed } = status;
  return {
    generation,
    observed_generation,
    phase,
    id,
    paused,
    failure: failure?.reason ?? null,
    holds: conditions.flatMap((one) => (one.status === "True" ? one.type : [])).sort(),
    kept: observed?.kept_instances?.length ?? 0,
  };
}

/** JSON with its keys and tags in order, new ids as `sfr-new`, and new client tokens by number. */
function normaliser(simulator: Simulator, frozen: Frozen): (value: unknown) => string {
  const known = frozen.ec2 + JSON.stringify(frozen.items);
  const sent = JSON.stringify(simulator.calls.filter(({ action }) => action.startsWith("Request")));
  const tokens = new Set([...sent.matchAll(/"ClientToken":"([^"]+)"/g)].map(([, token = ""]) => token));
  const fresh = [...tokens].filter((token) => !known.includes(token));
  return (value) =>
    fresh
      .reduce((text, token, index) => text.replaceAll(token, `token-${index + 1}`), JSON.stringify(value, inOrder))
      .replace(EC2_ID, (id, prefix) => (known.includes(id) ? id : `${prefix}-new`));
}

function inOrder(key: string, value: unknown): unknown {
  // To EC2 an empty price is no price. The release left the member out.
  if (key === "SpotPrice" && value === "") return undefined;
  if (Array.isArray(value)) return key === "Tags" ? value.toSorted((a, b) => (a.Key < b.Key ? -1 : 1)) : value;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function isTooSoon(at: number, released: number): boolean {
  return at < released - SLACK_SECONDS;
}

/**
 * The writes that no course of the release made: not at all, not that often, or not that soon. A drain, a backoff or
 * a pause that the upgrade forgot leads to the same calls, and shows only in their times.
 */
export function unexpectedWrites(made: Write[], ...courses: Write[][]): string[] {
  return made.flatMap(({ at, call }, index) => {
    const same = (write: Write): boolean => write.call === call;
    const nth = made.slice(0, index).filter(same).length;
    const times = courses.flatMap((writes) => writes.filter(same)[nth]?.at ?? []);
    if (times.length === 0) return `${nth > 0 ? "Once too often" : "Never made by the release"}, at ${at} s: ${call}`;
    const first = Math.min(...times);
    return isTooSoon(at, first) ? `At ${at} s, but the release waited ${first} s: ${call}` : [];
  });
}
