// Something else that wants another value undoes each repair, and every round costs instances. So repairs are counted,
// and a field that needs too many is left alone for a while, as `ignore_changes` would leave it.
import { CAPACITY_FIELDS } from "../../model/capacity.ts";
import type { Serving } from "../../model/fleet.ts";
import type { Reason } from "../../model/reason.ts";
import { contestedIn, FLEET_ITSELF, FLEET_TAGS, INSTANCE_TAGS, type Repairs, SCALING } from "../../model/repairs.ts";
import { note, type Resource, registrationOf, servingOf, warn } from "../../model/resource.ts";
import type { Patch } from "../../model/writes.ts";
import { INSTANCE_SETTING_FIELDS, settingAt } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { instanceFaults } from "../fleet/instance-faults.ts";
import { isHeld, MAX_TRIES } from "../fleet/writes.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

const MAX_REPAIRS = 5;
const FIRST_TRUCE_MS = 5 * 60_000;
const LONGEST_TRUCE_MS = 60 * 60_000;

/** Before anything is decided, so that a field whose truce is over is repaired in this very pass. */
export function endTruces(resource: Resource, { now }: World): Resource {
  return mapRepairs(resource, (repairs) => {
    const { contest, isOpen, times } = repairs;
    if (contest && !isOpen && now >= (times.at(-1) ?? 0) + TIMING.contest) return undefined;
    return contest?.until !== undefined && now >= contest.until ? withoutTruce(repairs) : repairs;
  });
}

/** The user asks for the spec again, which is worth one more round. */
export function dropTruces(resource: Resource): Resource {
  return mapRepairs(resource, withoutTruce);
}

export function countRepairs(resource: Resource, world: World): Resource {
  const fleet = servingOf(resource);
  const isWatching = resource.drift || Object.values(resource.repairs ?? {}).some(({ isOpen }) => isOpen);
  if (!fleet || !isWatching) return resource;
  const findings = findingsOf(resource, fleet, world);
  const opened = [...findings].filter(([, hasDrifted]) => hasDrifted).map(([subject]) => [subject, { times: [] }]);
  const watched =
    opened.length > 0 ? { ...resource, repairs: { ...Object.fromEntries(opened), ...resource.repairs } } : resource;
  return mapRepairs(watched, (repairs, subject) => {
    const hasDrifted = findings.get(subject);
    if (hasDrifted) return { ...repairs, isOpen: true };
    if (hasDrifted === undefined || !repairs.isOpen) return repairs;
    return resource.paused ? { ...repairs, isOpen: undefined } : repaired(repairs, subject, world.now);
  });
}

/** EC2 has taken a repair. A rival can be so quick that few reads show one, so the calls are counted too. */
export function countCall(resource: Resource, { settings, tags }: Patch, now: number): Resource {
  const written = Object.keys(tags).length > 0 ? [...settings, FLEET_TAGS] : settings;
  return mapRepairs(resource, (repairs, subject) => {
    const { isOpen, calls, contest } = repairs;
    if (!isOpen || !written.includes(subject) || contest?.until !== undefined) return repairs;
    const count = calls && now < calls.at + TIMING.longestLag ? calls.count + 1 : 1;
    const counted = { ...repairs, calls: { count, at: now } };
    return contest || count >= MAX_TRIES ? contested(counted, subject, now) : counted;
  });
}

export function contestOf(resource: Resource): Reason | undefined {
  const { repairs } = resource;
  const subjects = contestedIn(repairs);
  if (subjects.length === 0) return undefined;
  const until = Math.max(...subjects.map((subject) => repairs?.[subject]?.contest?.until ?? 0));
  const sentences = [
    subjects.includes(FLEET_ITSELF)
      ? "Something else keeps cancelling the fleet, so it is recreated less and less often."
      : `Something else keeps changing ${subjects.join(", ")}.`,
    until > 0 && `Repairs are held off until ${new Date(until).toISOString()}.`,
    contestAdvice(resource),
  ];
  return { reason: "RepairsUndone", message: sentences.filter(Boolean).join(" ") };
}

export function contestAdvice(resource: Resource): string {
  const fields = contestedIn(resource.repairs).filter((one) => ![FLEET_ITSELF, INSTANCE_TAGS, SCALING].includes(one));
  if (fields.length === 0) return "Stop it, or set drift_policy: report; ignore_changes cannot name this.";
  const first = fields.includes(CAPACITY_FIELDS.total) ? beforeIgnoringCapacity(resource) : "";
  return `Stop it, or ${first}hand it the field with ignore_changes: [${fields.join(", ")}].`;
}

/** An override beats `ignore_changes`, and a spec cannot have both that and schedules. */
function beforeIgnoringCapacity(resource: Resource): string {
  if (resource.override) return "clear the override and ";
  return servingOf(resource)?.applied.capacity?.source === "schedule" ? "remove the schedules and " : "";
}

/** For each subject that this read can judge, whether it has drifted. Under `report`, only a capacity of our own is put back. */
function findingsOf(resource: Resource, fleet: Serving, world: World): Map<string, boolean> {
  const { current, decision, desired } = assessFleet(resource, fleet, world);
  const drifted = decision.drift.map(({ path }) => settingAt(path));
  if (!desired.policy.heals) {
    const { total } = CAPACITY_FIELDS;
    // A replacement would give the conceded capacity to the new fleet, where nothing would ever put it right.
    const isPutBack = (desired.isImposed || isHeld(fleet)) && resource.fleets.length === 1;
    return new Map(current?.live ? [[total, isPutBack && drifted.includes(total)]] : []);
  }
  if (current?.life === "ended") return new Map(Object.keys(resource.repairs ?? {}).map((subject) => [subject, false]));
  if (current?.life === "gone") return new Map([[FLEET_ITSELF, true]]);
  if (!current?.live) return new Map();
  const fields = [FLEET_ITSELF, FLEET_TAGS, ...current.mutable.map(({ name }) => name)];
  const findings = new Map(fields.map((field) => [field, drifted.includes(field)]));
  findings.set(SCALING, registrationOf(resource, fleet.id)?.drift !== undefined);
  if (!world.inventory) return findings;
  const { tags, settings } = instanceFaults(resource, fleet, world);
  const changed = settings.filter(({ isDrift }) => isDrift);
  for (const field of INSTANCE_SETTING_FIELDS)
    findings.set(
      field,
      changed.some(({ path }) => settingAt(path) === field),
    );
  const hasLostTags = tags.some(({ isDrift }) => isDrift);
  return hasLostTags || !fleet.tagging.sweepsInDoubt ? findings.set(INSTANCE_TAGS, hasLostTags) : findings;
}

function repaired({ times: before, calls, contest }: Repairs, subject: string, now: number): Repairs {
  const times = [...before.filter((at) => at > now - TIMING.contest), now].slice(-MAX_REPAIRS);
  const isAnotherRound = contest ? contest.until === undefined : times.length >= MAX_REPAIRS;
  return isAnotherRound ? contested({ times, calls, contest }, subject, now) : { times, calls, contest };
}

/** A fleet that keeps being cancelled gets no truce: its recreation has a backoff of its own. */
function contested(repairs: Repairs, subject: string, now: number): Repairs {
  const rounds = (repairs.contest?.rounds ?? 0) + 1;
  const until = now + Math.min(LONGEST_TRUCE_MS, FIRST_TRUCE_MS * 2 ** (rounds - 1));
  return { ...repairs, contest: { rounds, until: subject === FLEET_ITSELF ? undefined : until } };
}

function withoutTruce(repairs: Repairs): Repairs {
  return repairs.contest ? { ...repairs, contest: { rounds: repairs.contest.rounds } } : repairs;
}

/** Also tells of a contest that begins or ends. */
function mapRepairs(resource: Resource, change: (repairs: Repairs, subject: string) => Repairs | undefined): Resource {
  if (!resource.repairs) return resource;
  const entries = Object.entries(resource.repairs).flatMap(([subject, repairs]) => {
    const changed = change(repairs, subject);
    return changed ? [[subject, changed] as const] : [];
  });
  const next = { ...resource, repairs: entries.length > 0 ? Object.fromEntries(entries) : undefined };
  const [before, after] = [contestedIn(resource.repairs), contestedIn(next.repairs)];
  if (after.some((subject) => !before.includes(subject)))
    return warn(next, "Contested", contestOf(next)?.message ?? "");
  return before.length > 0 && after.length === 0
    ? note(next, "Uncontested", "Repairs are no longer being undone.")
    : next;
}
