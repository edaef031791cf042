// The scheduled scan. Events are best effort; this is what guarantees that everything converges.
import pMap from "p-map";
import { describeScaling, type ScalingClients } from "../aws/autoscaling.ts";
import { runningExecutions } from "../aws/executions.ts";
import { isLastinglyShort } from "../core/status/phase.ts";
import type { Cancellers } from "../model/backend.ts";
import { contestedIn } from "../model/repairs.ts";
import { type Ref, type Resource, specHashesOf } from "../model/resource.ts";
import type { ScalingByFleet } from "../model/scaling.ts";
import { describeError } from "../runtime/log.ts";
import type { Kind } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import { finishPurges } from "../store/purge.ts";
import { listRecords } from "../store/records.ts";
import { type Orphan, readScanState, type ScanState, saveScanState } from "../store/scan-state.ts";
import { openStack } from "../store/stack.ts";
import type { AnnouncingPorts } from "../workflow/commit.ts";
import { explained, unexplained } from "../workflow/history.ts";
import type { Ec2Readers } from "../workflow/inventory.ts";
import { investigate } from "../workflow/investigate.ts";
import { type PricingPorts, readPricing } from "../workflow/pricing.ts";
import { ensureRunning, type StartingPorts } from "../workflow/start.ts";
import { type CorePorts, type Reading, worldOf } from "../workflow/world.ts";
import { checkResource } from "./check.ts";
import { coverageAfter } from "./coverage.ts";
import { countInterruptions, type Unjudged, unjudgedAfter, withWarnings } from "./interruptions.ts";
import { Census, sweepOrphans } from "./orphans.ts";
import { type Survey, takeSurvey } from "./survey.ts";

export type ScanPorts = AnnouncingPorts &
  StartingPorts &
  CorePorts &
  Ec2Readers &
  PricingPorts &
  ScalingClients & { cancellers: Cancellers };

// The Lambda may run for five minutes. The rest is for the page in hand and for saving our place.
const TIME_BUDGET_MS = 200_000;
const RECORDS_PER_PAGE = 500;
const MAX_ORPHANS_STORED = 500;
// Half of the burst that EC2 allows.
const MAX_HISTORY_READS = 50;

interface Run {
  ports: ScanPorts;
  startedAt: number;
  running?: Promise<Set<string>>;
  scaling?: Promise<ScalingByFleet>;
  errors: number;
  isBlind: boolean;
  missed: string[];
  historyReads: number;
  shortfalls: number;
  contested: number;
  orphans: Orphan[];
  unjudged: Unjudged;
  occupied: Set<Kind>;
}

export async function scan(ports: ScanPorts): Promise<void> {
  const { table, log } = ports;
  const startedAt = ports.now();
  const previous = await readScanState(table);
  const counts = { errors: 0, shortfalls: 0, contested: 0, historyReads: 0 };
  const carried = { orphans: previous.orphans, unjudged: unjudgedAfter(previous) };
  const run: Run = { ports, startedAt, ...counts, isBlind: false, missed: [], occupied: new Set(), ...carried };
  const { resumeAfter } = previous;
  const kinds: Kind[] = resumeAfter?.kind === "instance" ? ["instance"] : ["fleet", "instance"];
  // A Lambda is billed while it waits for EC2, so whatever can be asked at once is.
  const scanned = Promise.all(kinds.map((kind) => scanKind(run, kind, previous)));
  await countInterruptions(
    ports,
    scanned.then(() => run.unjudged),
  );
  const stoppedAt = (await scanned).find(Boolean);
  await guarded(run, {}, () => finishPurges(table, ports.now()));

  const orphans = run.orphans.slice(0, MAX_ORPHANS_STORED);
  const omitted = run.orphans.length - orphans.length || undefined;
  const finishedAt = run.errors === 0 ? ports.now() : previous.finishedAt;
  const coverage = coverageAfter(previous, { ...run, isCutShort: stoppedAt !== undefined });
  await saveScanState(
    table,
    { ...coverage, finishedAt, orphans, omitted, resumeAfter: stoppedAt, occupied: [...run.occupied].sort() },
    run.startedAt,
  );

  for (const orphan of orphans.filter(({ id }) => !previous.orphans.some((known) => known.id === id))) {
    log.warn("A fleet has our ownership tags but no record", { id: orphan.id, name: orphan.name });
  }
  if (orphans.length > 0) log.count("Orphans", run.orphans.length);
  if (run.contested > 0) log.count("Contested", run.contested);
  if (run.shortfalls > 0) log.count("LastingShortfall", run.shortfalls);
  // Left out after an error, so that a scan that keeps failing in part raises the alarm.
  if (run.errors === 0) log.count("ScanCompleted", 1);
}

/** One resource's error, or a failed read of EC2, must not keep the scan from its other work. */
async function guarded<T>(run: Run, about: Partial<Ref>, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    report(run, about, error);
    return undefined;
  }
}

function report(run: Run, { kind, name }: Partial<Ref>, error: unknown): void {
  run.errors++;
  if (name) run.missed.push(`${kind}/${name}`);
  run.ports.log.error("Part of the scan failed", { kind, name, error: describeError(error) });
}

/** Answers the last record that it reached, if its time ran out. */
async function scanKind(run: Run, kind: Kind, previous: ScanState): Promise<Ref | undefined> {
  const { ports } = run;
  const resumeAfter = previous.resumeAfter?.kind === kind ? previous.resumeAfter.name : undefined;
  // EC2 is read before the table: a fleet made in between is then in a record and not in the survey, never the reverse.
  const survey = await guarded(run, { kind }, () =>
    takeSurvey(ports, kind, previous.occupied?.includes(kind) === true),
  );
  const census = new Census(resumeAfter);
  let after = resumeAfter;
  do {
    // An old copy of a record does no harm: whatever is written from it is refused, and the next scan reads the new one.
    const page = await listRecords(ports.table, kind, { after, limit: RECORDS_PER_PAGE, mayLag: true });
    for (const name of page.unreadable)
      ports.log.error("Skipping a record that is damaged or of a newer format", { kind, name });
    census.add(page);
    run.unjudged = withWarnings(run.unjudged, page.items);
    await scanPage(run, page.items, survey);
    if (page.items.length > 0) run.occupied.add(kind);
    after = page.next;
  } while (after !== undefined && ports.now() <= run.startedAt + TIME_BUDGET_MS);

  const found = survey && (await guarded(run, { kind }, () => sweepOrphans(ports, kind, survey.listed, census)));
  const isJudgedAgain = (orphan: Orphan): boolean => (orphan.kind ?? kind) === kind && census.covers(orphan.name);
  if (found) run.orphans = [...run.orphans.filter((orphan) => !isJudgedAgain(orphan)), ...found];
  return after === undefined ? undefined : { kind, name: after };
}

async function scanPage(run: Run, records: readonly Resource[], survey: Survey | undefined): Promise<void> {
  const { ports } = run;
  run.shortfalls += records.filter((record) => isLastinglyShort(record, ports.now())).length;
  run.contested += records.filter((record) => contestedIn(record.repairs).length > 0).length;
  await forEach(
    run,
    records.filter((record) => record.lease),
    (record) => reviveExecution(run, record),
  );

  // A record written since the survey began may know more than the survey does.
  const idle = records.filter((record) => survey && !record.lease && record.writtenAt <= survey.at);
  run.isBlind ||= !survey && records.length > 0;
  if (!survey || idle.length === 0) return;
  const [spec, stack] = await Promise.all([ports.documents.specsOf(...idle), openStack(ports)]);
  const readable = idle.filter((record) => hasItsSpecs(run, record, spec));
  await guarded(run, {}, () => survey.include(readable));
  const instances = await guarded(run, {}, () => survey.inventoryFor(readable, spec));
  run.isBlind ||= !instances;
  const inventory = instances && { ...instances, scaling: await scalingFor(run, readable) };
  const reads = readable.map((record) => [record, survey.readingFor(record)] as const);
  const pricing = inventory && (await readPricing(ports, reads, inventory, spec));
  const toExplain = nextToExplain(run, reads, spec);
  await forEach(run, readable, async (record) => {
    const listed = survey.readingFor(record);
    const told = toExplain.has(record) ? await explained(ports, record, spec, listed) : listed;
    const reading = await investigate(ports, record, spec, told);
    await checkResource(ports, record, stack, worldOf(ports, spec, reading, { pricing, inventory }));
  });
}

/** In a wide shortage each scan asks about some of the fleets: first those never asked about, and then by lot. */
function nextToExplain(run: Run, reads: readonly (readonly [Resource, Reading])[], spec: SpecLookup): Set<Resource> {
  const { now, randomId } = run.ports;
  const chosen = reads
    .map(([record, reading]) => ({ record, fleets: unexplained(record, spec, reading, now()) }))
    .filter(({ fleets }) => fleets.length > 0)
    .map(({ record, fleets }) => ({ record, lot: `${fleets.every(({ timeline }) => timeline.findings)}${randomId()}` }))
    .sort((a, b) => (a.lot < b.lot ? -1 : 1))
    .slice(0, MAX_HISTORY_READS - run.historyReads);
  run.historyReads += chosen.length;
  return new Set(chosen.map(({ record }) => record));
}

/** An account may well deny this read if it scales nothing, so that is an error only where something is scaled. */
async function scalingFor(run: Run, records: readonly Resource[]): Promise<ScalingByFleet | undefined> {
  if (!records.some(({ kind }) => kind === "fleet")) return undefined;
  try {
    run.scaling ??= describeScaling(run.ports);
    return await run.scaling;
  } catch (error) {
    if (records.some(({ scaling, foundScaling }) => scaling ?? foundScaling)) report(run, {}, error);
    else run.ports.log.warn("Could not read Application Auto Scaling", { error: describeError(error) });
    return undefined;
  }
}

async function forEach(
  run: Run,
  records: readonly Resource[],
  work: (record: Resource) => Promise<void>,
): Promise<void> {
  await pMap(records, (record) => guarded(run, record, () => work(record)), { concurrency: 16 });
}

async function reviveExecution(run: Run, record: Resource): Promise<void> {
  run.running ??= runningExecutions(run.ports.workflow);
  if (!(await run.running).has(record.lease?.execution ?? "")) await ensureRunning(run.ports, record);
}

/** One spec that cannot be read would otherwise fail the inventory of its whole page. */
function hasItsSpecs(run: Run, record: Resource, spec: SpecLookup): boolean {
  try {
    specHashesOf(record).forEach(spec);
    return true;
  } catch (error) {
    report(run, record, error);
    return false;
  }
}
