const SECOND = 1_000;
const MINUTE = 60 * SECOND;

export const TIMING = {
  /** EC2's reads usually lag its writes by less than this. One that contradicts a write so young is not believed. */
  staleRead: 10 * SECOND,
  /** The longest that AWS says a read may lag: a new id can be unknown, and an old value shown, for this long. */
  longestLag: 5 * MINUTE,
  /** A fleet that we have seen must stay unknown this long to count as vanished. */
  vanished: 30 * SECOND,
  /** A fleet's history lags by up to 30 seconds. */
  historyLag: 45 * SECOND,
  /** Of a longer shortage's history, only this much is read. */
  historyRead: 60 * MINUTE,
  rolePropagation: 2 * MINUTE,
  /** A call that we lost track of has surely ended after this long: a step's Lambda lives one minute. */
  lostCall: 90 * SECOND,
  /** After submissions in quick succession, a new fleet waits for a pause this long. */
  burst: 2 * SECOND,
  /** A fleet that has launched nothing in this time is not about to. */
  firstLaunch: 3 * MINUTE,
  /** EC2 has had its chance to end the instances above a lowered target: their notice lasts two minutes. */
  scaleIn: 3 * MINUTE,
  healthPoll: 5 * SECOND,
  /** Events and the scan leave a resource to its waiting execution, so the status is only as fresh as its polls. */
  longestPoll: 20 * SECOND,
  /** A new fleet that is still unhealthy after its time to become ready is looked at this often. */
  probation: 5 * MINUTE,
  /** EC2 usually replaces an instance in less. A shortfall that it does not explain needs nobody until then. */
  refill: 2 * MINUTE,
  /** An execution reads EC2 at least once a minute, so after this long without a read something is in its way. */
  unread: 2 * MINUTE,
  /** While an execution waits, it reads the instances this often. */
  readBack: MINUTE,
  /** An error of unknown cause that lasts this long, on a fleet that has worked, is healed by a replacement. */
  stuckInError: 5 * MINUTE,
  /** An instance that ends sooner than this after its launch, for no reason that we know, has crashed. */
  shortLife: 10 * MINUTE,
  /** Repairs of the same drift are counted over this long. */
  contest: 10 * MINUTE,
  /** Under a scaling policy, EC2 is asked for this long for the Spot units that cover stands in for. */
  askForSpot: MINUTE,
  /** And then not for this long, so that the policy can act. */
  lull: 10 * MINUTE,
  lastingShortfall: 15 * MINUTE,
  /** A wait longer than this ends the execution; the scan picks the work up again. */
  longestWait: MINUTE,
  /** How long an execution follows something that holds nothing up, before it leaves that to the scan. */
  follow: 15 * MINUTE,
} as const;

/** Soon at first, then less often: a quarter of the time already waited, from 1 to 20 seconds. */
export function nextPoll(now: number, since: number): number {
  return now + Math.min(TIMING.longestPoll, Math.max(SECOND, Math.floor((now - since) / (4 * SECOND)) * SECOND));
}

/**
 * Sooner than other polls, since each batch of a rollout waits on it twice. But the account's load balancers answer only ten
 * calls a second, so a long boot or drain is looked at less often: an eighth of the time waited, up to 15 seconds.
 */
export function nextHealthPoll(now: number, since: number): number {
  const gap = Math.min(3 * TIMING.healthPoll, Math.max(TIMING.healthPoll, (now - since) / 8));
  return Math.min(nextPoll(now, since), now + gap);
}

/** The next poll of something that holds nothing up, until it is left to the scan. */
export function follow(now: number, since: number): number | undefined {
  return now < since + TIMING.follow ? nextPoll(now, since) : undefined;
}

export function earliest(...times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}
