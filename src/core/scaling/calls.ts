// The calls that take one fleet's scaling from what it is to what is wanted, and what the record keeps of them.
import { distinct } from "../../lib/collections.ts";
import { digest } from "../../lib/digest.ts";
import { alarmName, isOurAlarm, type Registration, type TargetSettings } from "../../model/scaling.ts";
import {
  type Alarm,
  isSameAlarm,
  isSamePolicy,
  type ScalingPolicy,
  type ScalingSetup,
  type ScheduledAction,
  same,
} from "../../spec/index.ts";
import { TIMING } from "../timing.ts";
import { digestOf, type WantedScaling } from "./wanted.ts";

/** In the order in which they are made. A renamed policy goes first, since AWS allows one tracking policy for a metric. */
export interface ScalingCalls {
  register?: TargetSettings;
  deletePolicies: string[];
  /** Each with the alarms to put, named. */
  policies: ScalingPolicy[];
  actions: ScheduledAction[];
  /** All of ours that it is to have. Those of a fleet that was released and imported again are there already. */
  ownAlarms: string[];
  deleteAlarms: string[];
  deregister: boolean;
  /** AWS does not show the target that we registered lately, and may deny it until then. */
  unseenUntil?: number;
}

const MAX_REMEMBERED = 8;

/**
 * A read may be stale, so it excuses a call only if we have not sent something else since. A policy is not put again
 * without cause: that would make its alarms anew, and forget its cooldown.
 */
export function scalingCalls(
  id: string,
  wanted: WantedScaling | undefined,
  last: Registration | undefined,
  live: ScalingSetup | undefined,
  now: number,
): ScalingCalls {
  const { policies: known = {}, alarms = [] } = last ?? {};
  if (!wanted) {
    // Deregistering would take the policies out of the alarms that fire them, and those alarms are someone else's.
    const isTheirs =
      !last?.isDeclared && live?.policies.some((one) => one.alarms.some(({ name }) => !isOurAlarm(name)));
    const lagsUntil = last && last.state !== "removed" ? last.calledAt + TIMING.longestLag : 0;
    return {
      policies: [],
      actions: [],
      ownAlarms: [],
      deleteAlarms: alarms,
      deletePolicies: [],
      deregister: !isTheirs,
      unseenUntil: !live && now < lagsUntil ? lagsUntil : undefined,
    };
  }
  const { target, declared = [], copies } = wanted;
  const all = [...declared, ...copies.policies].map((policy) => withOurAlarms(id, policy, live));
  const isInPlace = ({ name, definition, alarms }: ScalingPolicy): boolean => {
    const shown = live?.policies.find((one) => one.name === name);
    const mayBeStale = name in known && known[name] !== digestIn(declared, name);
    const hasAlarms = alarms.every((alarm) => shown?.alarms.some((one) => isThat(alarm, one)));
    return shown !== undefined && isSamePolicy(definition, shown.definition) && hasAlarms && !mayBeStale;
  };
  const dropped = Object.keys(known).filter((name) => known[name] !== null && !all.some((one) => one.name === name));
  const kept = all.flatMap((policy) => policy.alarms.map(({ name }) => name));
  const isOfDeclared = (alarm: string): boolean =>
    Object.keys(known).some((name) => alarm.startsWith(alarmName(id, name, "")));
  return {
    register: target,
    policies: all.filter((policy) => !isInPlace(policy)),
    actions: copies.actions.filter((action) => !isOver(action, now) && !live?.actions.some((one) => same(one, action))),
    ownAlarms: distinct(kept),
    deleteAlarms: alarms.filter((name) => !kept.includes(name) && isOfDeclared(name)),
    deletePolicies: dropped,
    deregister: false,
  };
}

/** Before the calls: all that they may make is on record. */
export function sendingScaling(
  id: string,
  wanted: WantedScaling | undefined,
  last: Registration | undefined,
  calls: ScalingCalls,
  now: number,
): Registration {
  const known = last?.policies ?? {};
  const declared = wanted?.declared ?? [];
  const changing = declared
    .filter(({ name }) => known[name] !== digestIn(declared, name))
    .map(({ name }) => [name, ""]);
  const earlier = (last?.written ?? []).filter((one) => !same(one, calls.register));
  const isRepeat = digestOf(wanted) === last?.digest;
  return {
    id,
    state: "sending",
    at: now,
    calledAt: now,
    digest: digestOf(wanted),
    tries: isRepeat ? last.tries : 0,
    isDeclared: wanted?.declared !== undefined || last?.isDeclared === true,
    isAdjusted: wanted?.isAdjusted === true || last?.isAdjusted === true,
    written: [...earlier, ...(calls.register ? [calls.register] : [])].slice(-MAX_REMEMBERED),
    policies: { ...known, ...Object.fromEntries(changing) },
    alarms: distinct([...(last?.alarms ?? []), ...calls.ownAlarms]),
    doubtUntil: calls.unseenUntil ?? (last?.state === "sending" ? last.at + TIMING.lostCall : last?.doubtUntil),
    drift: last?.drift,
  };
}

/** After all of them have gone through. */
export function sentScaling(
  sending: Registration,
  wanted: WantedScaling | undefined,
  calls: ScalingCalls,
  now: number,
): Registration {
  const declared = wanted?.declared ?? [];
  const doubtUntil = sending.at < (sending.doubtUntil ?? 0) ? sending.doubtUntil : undefined;
  // What a lost call may yet bring back stays on record, to be deleted once more.
  const gone = doubtUntil ? "" : null;
  const policies = Object.keys(sending.policies).map((name) => [name, digestIn(declared, name) ?? gone]);
  return {
    ...sending,
    state: wanted ? "sent" : "removed",
    at: now,
    calledAt: now,
    tries: sending.tries + 1,
    isDeclared: wanted?.declared !== undefined,
    isAdjusted: wanted?.isAdjusted === true,
    policies: Object.fromEntries(policies),
    alarms: sending.alarms.filter((name) => doubtUntil || !calls.deleteAlarms.includes(name)),
    doubtUntil,
    drift: wanted?.declared ? sending.drift : undefined,
  };
}

/** AWS has clearly refused a call, so none is on its way. */
export function refusedScaling(sending: Registration, now: number): Registration {
  return { ...sending, state: "due", at: now, calledAt: now };
}

/** Someone else's alarm that already does the job is left to do it, as after an import. */
function withOurAlarms(id: string, policy: ScalingPolicy, live: ScalingSetup | undefined): ScalingPolicy {
  const theirs = live?.policies
    .find(({ name }) => name === policy.name)
    ?.alarms.filter(({ name }) => !isOurAlarm(name));
  const alarms = policy.alarms
    .map(({ definition }, index) => ({
      definition,
      name: alarmName(id, policy.name, digest([policy.name, index]).slice(0, 8)),
    }))
    .filter(({ definition }) => !theirs?.some((one) => isSameAlarm(definition, one.definition)));
  return { ...policy, alarms };
}

function isThat(wanted: Alarm, live: Alarm): boolean {
  return wanted.name === live.name && isSameAlarm(wanted.definition, live.definition);
}

function digestIn(declared: readonly ScalingPolicy[], name: string): string | null {
  const policy = declared.find((one) => one.name === name);
  return policy ? digest(policy) : null;
}

/** AWS refuses an action whose time has passed. Without its zone, `at` is judged as UTC. */
function isOver({ definition: { Schedule, EndTime } }: ScheduledAction, now: number): boolean {
  const once = /^at\((.*)\)$/.exec(String(Schedule))?.[1];
  return Date.parse(once ? `${once}Z` : String(EndTime)) < now;
}
