// A scheduled action leaves the bound that it does not set as it was. Playing the actions through shows what that is.
import { nextFiring } from "./firings.ts";
import { type Schedule, scheduleAt } from "./schedule.ts";

export type Bound = "min" | "max";

// Any years will do, if they have every kind of day. Fixed ones keep the answer the same.
const FROM = Date.UTC(2027, 0);
const WEEK_LATER = Date.UTC(2027, 0, 9);
const PAST_A_LEAP_DAY = Date.UTC(2028, 2);
const YEARS_LATER = Date.UTC(2034, 0);
const MAX_FIRINGS = 20_000;

/** For each action, the values that `bound` has once it has fired. More than one if that varies, or may. */
export function valuesAfter(actions: Schedule[], bound: Bound): number[][] {
  const possible = [...new Set(actions.flatMap((action) => action[bound] ?? []))];
  const atWorst = actions.map(({ [bound]: own }) => (own === undefined ? possible : [own]));
  if (atWorst.every((values) => values.length <= 1)) return atWorst;

  // Within one zone, a change of the clocks never reorders firings.
  const isOneZone = new Set(actions.map(({ timezone }) => timezone)).size === 1;
  const isWeekly = isOneZone && actions.every(({ cron }) => /^\S+ \S+ \* \* [^#]+$/.test(cron));
  const runs = actions.map(({ cron, timezone, [bound]: total }) => {
    const entry = { cron, timezone: isOneZone ? "UTC" : timezone, total };
    return { entry, at: nextAfter(entry, FROM), found: new Set<number>() };
  });
  const setters = runs.flatMap(({ entry }) => (entry.total === undefined ? [] : entry));
  let [value, now] = [scheduleAt(setters, FROM)?.current.total, FROM];
  for (let firings = 0; now < (isWeekly ? WEEK_LATER : YEARS_LATER); ) {
    if (firings > MAX_FIRINGS) {
      if (now < PAST_A_LEAP_DAY) return atWorst;
      break;
    }
    now = Math.min(...runs.map(({ at }) => at));
    const due = runs.filter(({ at }) => at === now);
    const set = due.flatMap(({ entry }) => entry.total ?? []);
    if (set.length > 0) value = Math.max(...set);
    for (const run of due) {
      if (value !== undefined) run.found.add(run.entry.total ?? value);
      run.at = nextAfter(run.entry, now);
    }
    firings += due.length;
  }
  return runs.map(({ found }, index) => (found.size > 0 ? [...found] : (atWorst[index] ?? [])));
}

function nextAfter(entry: Schedule, now: number): number {
  return nextFiring(entry, now)?.at ?? Number.POSITIVE_INFINITY;
}
