// All that is wrong with a resource, the weightiest first. The status, `explain` and the alerts all start from this list.
import { kindOf } from "../../model/finding.ts";
import { type Checkup, isLive, type LiveFleet, type Serving } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import type { Backoff, Reason } from "../../model/reason.ts";
import { candidateOf, type Resource, servingOf, type Upkeep } from "../../model/resource.ts";
import { contestAdvice, contestOf } from "../drift/contest.ts";
import { isOneTime } from "../fleet/one-time.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { Clock } from "../world.ts";
import { cleanUpObstacle, pauseOf } from "./conditions.ts";
import { deleteFailure } from "./failure.ts";
import { outageOf, phaseOf } from "./phase.ts";
import { byPool, shortfallTroubles, troubleOf } from "./shortfall.ts";
import { fitted, fixFor, hasOwnFix, sentence, type Trouble } from "./trouble.ts";
import { noticeTroubles } from "./under-notice.ts";

/** What a caller knows that the record does not. */
export interface News {
  isStale?: boolean;
  /** From a fresh read, by the fleet's token. */
  checkups?: ReadonlyMap<string, Checkup>;
}

const UPKEEP: Partial<Record<Upkeep, string>> = {
  repair: "A repair has failed.",
  scaling: "Its autoscaling could not be set up.",
  tag: "Its instances could not be read or tagged.",
  templates: "A launch template could not be tidied.",
};

const DRIFT_FIXES = {
  heal: "spotkeeper puts it back. To keep the change, write it into the spec.",
  report: "`drift_policy` is `report`, so it stays. Put it back, write it into the spec, or set `drift_policy: heal`.",
  conceded: "What is contested stays until repairs go on. To keep the change, write it into the spec.",
  forGood: "EC2 cannot give a one-time fleet another template. If it has not run, taint it to request it again.",
};

const CRASH_LOOP =
  "Its instances have been ending within minutes of their launch, with no interruption notice. This clears once they have lasted ten minutes.";
const RETRIED = "It is tried again by itself. If it goes on failing, fix what the message names.";

export function troublesOf(resource: Resource, clock: Clock, news: News = {}): Trouble[] {
  const { deleting, failure, paused, backoffs, desired } = resource;
  const [serving, candidate] = [servingOf(resource), candidateOf(resource)];
  const overdue = deleteFailure(resource, newestPolicy(resource, clock), clock.now);
  const heal = failedHeal(resource);
  const uncleaned = cleanUpObstacle(resource);
  const roleRefusal = candidate && "roleRefusal" in candidate ? candidate.roleRefusal : undefined;
  const ofService = [
    ...(serving ? servingTroubles(resource, serving, clock) : []),
    ...resource.fleets.filter(isLive).flatMap((fleet) => healthTroubles(resource, fleet, clock, news)),
    ...(failure ? failed(`Generation ${desired.generation} failed.`, failure, resource, clock) : []),
    ...(heal ? failed("No new fleet could be made.", heal, resource, clock) : []),
    ...(candidate && isLive(candidate) ? shortfallTroubles(resource, candidate, clock) : []),
    roleRefusal && { ...plain(roleRefusal, "Check that the role exists, and its trust policy."), isTentative: true },
    ...driftTroubles(resource, clock),
  ];
  const all: (Trouble | false | undefined)[] = [
    blindness(resource, news),
    overdue && { ...plain(overdue, RETRIED), alarms: true },
    ...(deleting ? [] : ofService),
    uncleaned && !overdue && plain(uncleaned, RETRIED),
    ...Object.entries(UPKEEP).map(([upkeep, lead]) => {
      const backoff = backoffs[upkeep as Upkeep];
      return backoff && plain({ ...backoff, message: `${lead} ${backoff.message}` }, retryAdvice(backoff));
    }),
    paused && pauseTrouble(resource),
  ];
  const troubles = all.filter((one) => typeof one === "object").map((one) => fitted(one, resource));
  if (phaseOf(resource) === "failed" && troubles.every(({ isTentative }) => isTentative))
    troubles.push(plain({ reason: "Unknown", message: "It has failed, and spotkeeper cannot tell why." }, ""));
  return troubles.toSorted((a, b) => Number(a.isTentative ?? false) - Number(b.isTentative ?? false));
}

function plain({ reason, message }: Reason, otherwise: string): Trouble {
  const fix = fixFor(reason, otherwise);
  return { reason, message: sentence(message.replace(fix, "")), fix };
}

/** Whoever resumes it must know what that sets off. */
function pauseTrouble(resource: Resource): Trouble {
  const { reason, message } = pauseOf(resource);
  if (resource.deleting) {
    const fix = "Resuming it carries out the delete. To keep it, apply its spec first.";
    return { reason, message: `A delete waits for it to be resumed. ${message}`, fix };
  }
  const waiting = phaseOf(resource) === "pending" ? " Work waits for it to be resumed." : "";
  return { reason, message: `${message}${waiting}`, fix: "Resume it when it is safe to.", label: "paused" };
}

function retryAdvice({ retryAt }: Backoff): string {
  return retryAt === undefined ? "Fix what the message names, and apply again." : RETRIED;
}

function blindness(resource: Resource, { isStale }: News): Trouble | undefined {
  const outage = outageOf(resource);
  if (!outage && !isStale) return undefined;
  return {
    reason: "NotObserved",
    message: "EC2 has not been read lately, so what is shown may no longer hold.",
    fix: "Look in the logs of the scan and the workflow for throttling or a missing permission. `spotkeeper doctor` checks the stack.",
    says: outage && [`${outage.reason}: ${outage.message}`],
    label: "stale",
    alarms: outage !== undefined,
  };
}

function servingTroubles(resource: Resource, fleet: Serving, clock: Clock): Trouble[] {
  const { problem, crashes, observed } = fleet;
  if (fleet.state === "ended") return [];
  if (isDead(observed)) return lossOf(resource, fleet, clock);
  const short = shortfallTroubles(resource, fleet, clock);
  const explained = short.filter(({ reason }) => reason !== "Unknown");
  // A timeout, or an error code of EC2's, says less than the shortfall's own causes do.
  const isTold = !problem || (explained.length > 0 && !isSpecific(problem));
  const isCrashLoop = problem?.reason === "LaunchFailing";
  const told = isCrashLoop ? { ...problem, message: CRASH_LOOP } : problem;
  const own = told && { ...plain(told, fixFor("Unknown")), says: crashes && [crashes.why], alarms: true };
  const troubles = isTold || !own ? short : [own, ...explained.filter(({ reason }) => reason !== own.reason)];
  return [...troubles, ...noticeTroubles(resource, fleet)];
}

function healthTroubles(resource: Resource, fleet: LiveFleet, { now }: Clock, { checkups }: News): Trouble[] {
  const probation = fleet.role === "serving" ? fleet.probation : undefined;
  const { problems = [], pools } = checkups?.get(fleet.token) ?? probation?.last ?? {};
  if (problems.length === 0 || isDead(fleet.observed)) return [];
  const message = `${fleet.role === "candidate" ? "In the new fleet, " : ""}${problems.join(" ")}`;
  // A rollout gives its new instances their time, and fails by itself if they do not make it.
  const isTentative =
    fleet.role === "candidate" || (fleet.role === "serving" && fleet.refresh !== undefined && !resource.failure);
  const alarms = !isTentative && now >= (probation?.since ?? now) + TIMING.lastingShortfall;
  return [{ reason: "Unhealthy", message, fix: fixFor("Unhealthy"), pools, label: "unhealthy", isTentative, alarms }];
}

function lossOf(resource: Resource, { id, observed }: Serving, clock: Clock): Trouble[] {
  const { heals } = newestPolicy(resource, clock);
  const loss = resource.drift ?? { reason: "FleetCancelled", message: `${id} is ${observed?.reportedState}.` };
  const fix = heals
    ? "spotkeeper makes another. Find out from CloudTrail who ended this one."
    : "`drift_policy` is `report`, so nothing takes its place. Taint the resource to get another.";
  return [{ ...plain(loss, fix), alarms: !heals }];
}

/** The same backoff also spaces out heals that have not failed, and then only repeats the drift. */
function failedHeal({ backoffs: { recreate }, drift }: Resource): Backoff | undefined {
  const repeats = [drift?.reason, "FleetCancelled", "FleetVanished"].includes(recreate?.reason);
  return drift && !repeats ? recreate : undefined;
}

function isSpecific({ reason }: Reason): boolean {
  return hasOwnFix(reason) && reason !== "FleetInError";
}

function failed(lead: string, backoff: Backoff, resource: Resource, clock: Clock): Trouble[] {
  const spec = clock.spec(resource.desired.spec);
  const kind = kindOf(backoff);
  const stored = backoff.findings?.filter(({ reason }) => reason !== "Unknown") ?? [];
  const findings =
    stored.length > 0 || kind === "Unknown" ? stored : [{ reason: kind, pools: [], says: [backoff.message] }];
  const troubles =
    isSpecific(backoff) || findings.length === 0
      ? [plain({ ...backoff, message: `${lead} ${backoff.message}` }, retryAdvice(backoff))]
      : byPool(findings, spec).map((finding) => troubleOf(lead, finding));
  const { retryAt = 0 } = backoff;
  const retry = retryAt > clock.now ? ` It is tried again at ${new Date(retryAt).toISOString().slice(0, 19)}Z.` : "";
  return troubles.map((trouble) => ({ ...trouble, message: `${trouble.message}${retry}`, alarms: true }));
}

function driftTroubles(resource: Resource, clock: Clock): Trouble[] {
  const { drift } = resource;
  const contest = contestOf(resource);
  const { heals, conceded } = newestPolicy(resource, clock);
  const serving = servingOf(resource);
  const isForGood = drift?.reason === "TemplateDeleted" && serving && isOneTime(serving, clock);
  const fix = DRIFT_FIXES[isForGood ? "forGood" : conceded?.length ? "conceded" : heals ? "heal" : "report"];
  // A lost fleet, and EC2's error for one that is short, are told with the fleet.
  const isTold = isDead(serving?.observed) || (drift?.reason === "FleetInError" && serving?.timeline.findings?.length);
  return [
    ...(contest
      ? [
          {
            ...plain({ ...contest, reason: "Contested" }, contestAdvice(resource)),
            label: "drifted",
            alarms: true,
          } as const,
        ]
      : []),
    ...(drift && !isTold ? [{ ...plain(drift, fix), label: "drifted" } as const] : []),
  ];
}
