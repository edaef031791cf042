// The scheduled scan. Events are best effort; this is what guarantees that everything converges.
import pMap from "p-map";
import type { StackStatus } from "../api/model.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { runningExecutions } from "../aws/executions.ts";
import type { AnnouncingPorts } from "../reconcile/commit.ts";
import { ensureRunning, type StartingPorts } from "../reconcile/lease.ts";
import { TIMING } from "../reconcile/timing.ts";
import { describeError } from "../runtime/log.ts";
import type { Kind } from "../spec/index.ts";
import { finishPurges } from "../store/purge.ts";
import { type Ref, type ResourceRecord, specHashesOf } from "../store/record.ts";
import { listRecords } from "../store/records.ts";
import { checkResource } from "./check.ts";
import { Census, sweepOrphans } from "./orphans.ts";
import { readScanState, saveScanState } from "./scan-state.ts";
import { type Survey, takeSurvey } from "./survey.ts";

export type ScanPorts = AnnouncingPorts & StartingPorts & { ec2: Ec2 };

// The Lambda may run for five minutes. The rest is for the page in hand and for saving our place.
const TIME_BUDGET_MS = 200_000;
const RECORDS_PER_PAGE = 500;
const MAX_ORPHANS_STORED = 500;

interface Run {
  ports: ScanPorts;
  startedAt: number;
  running?: Promise<Set<string>>;
  errors: number;
  shortfalls: number;
  orphans: StackStatus["orphans"];
  stoppedAt?: Ref;
}

export async function scan(ports: ScanPorts): Promise<void> {
  const { table, log } = ports;
  const run: Run = { ports, startedAt: ports.now(), errors: 0, shortfalls: 0, orphans: [] };
  const previous = await readScanState(table);
  const { resumeAfter } = previous;
  const kinds: Kind[] = resumeAfter?.kind === "instance" ? ["instance"] : ["fleet", "instance"];
  for (const kind of kinds) {
    if (!run.stoppedAt) await scanKind(run, kind, resumeAfter?.kind === kind ? resumeAfter.name : undefined);
  }
  await guarded(run, {}, () => finishPurges(table, ports.now()));

  const whole = !resumeAfter && !run.stoppedAt && run.errors === 0;
  const orphans = whole ? run.orphans.slice(0, MAX_ORPHANS_STORED) : previous.orphans;
  const finishedAt = run.errors === 0 ? ports.now() : previous.finishedAt;
  await saveScanState(table, { finishedAt, orphans, resumeAfter: run.stoppedAt }, run.startedAt);

  for (const orphan of orphans.filter(({ id }) => !previous.orphans.some((known) => known.id === id))) {
    log.warn("A fleet has our ownership tags but no record", { id: orphan.id, name: orphan.name });
  }
  if (orphans.length > 0) log.count("Orphans", orphans.length);
  if (run.shortfalls > 0) log.count("LastingShortfall", run.shortfalls);
  // Left out after an error, so that a scan that keeps failing in part raises the alarm.
  if (run.errors === 0) log.count("ScanCompleted", 1);
}

/** One resource's error, or a failed read of EC2, must not keep the scan from its other work. */
async function guarded<T>(run: Run, about: Partial<Ref>, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    run.errors++;
    run.ports.log.error("Part of the scan failed", { kind: about.kind, name: about.name, error: describeError(error) });
    return undefined;
  }
}

async function scanKind(run: Run, kind: Kind, resumeAfter: string | undefined): Promise<void> {
  const { ports } = run;
  // EC2 is read before the table: a fleet made in between is then in a record and not in the survey, never the reverse.
  const survey = await guarded(run, { kind }, () => takeSurvey(ports.ec2, kind, ports.now()));
  const census = new Census();
  let everyRecordRead = resumeAfter === undefined;
  let after = resumeAfter;
  do {
    const page = await listRecords(ports.table, kind, after, RECORDS_PER_PAGE);
    for (const name of page.unreadable) ports.log.error("Skipping a record of a newer format", { kind, name });
    everyRecordRead &&= page.unreadable.length === 0;
    for (const record of page.items) census.add(record);
    await scanPage(run, page.items, survey);
    after = page.next;
    if (after !== undefined && ports.now() > run.startedAt + TIME_BUDGET_MS) run.stoppedAt = { kind, name: after };
  } while (after !== undefined && !run.stoppedAt);

  if (!survey || !everyRecordRead || run.stoppedAt) return;
  run.orphans.push(
    ...((await guarded(run, { kind }, () => sweepOrphans(ports, kind, survey.sightings.values(), census))) ?? []),
  );
}

async function scanPage(run: Run, records: readonly ResourceRecord[], survey: Survey | undefined): Promise<void> {
  const { ports } = run;
  const each = (
    some: readonly ResourceRecord[],
    work: (record: ResourceRecord) => Promise<unknown>,
  ): Promise<unknown> => pMap(some, (record) => guarded(run, record, () => work(record)), { concurrency: 16 });
  run.shortfalls += records.filter((record) => isLastinglyShort(record, ports.now())).length;

  await each(
    records.filter((record) => record.lease),
    async (record) => {
      run.running ??= runningExecutions(ports.workflow);
      if (!(await run.running).has(record.lease?.execution ?? "")) await ensureRunning(ports, record);
    },
  );

  // A record written since the survey began may know more than the survey does.
  const idle = records.filter((record) => survey && !record.lease && record.writtenAt <= survey.at);
  if (!survey || idle.length === 0) return;
  const spec = await ports.documents.specsOf(...idle);
  const readable: ResourceRecord[] = [];
  await each(idle, async (record) => specHashesOf(record).map(spec) && readable.push(record));
  await guarded(run, {}, () => survey.include(readable));
  const inventory = await guarded(run, {}, () => survey.inventoryFor(readable, spec));
  await each(readable, (record) => checkResource(ports, record, survey, inventory, spec));
}

function isLastinglyShort({ serving, phase }: ResourceRecord, now: number): boolean {
  const since = serving?.shortSince;
  return phase !== "ended" && phase !== "deleting" && since !== undefined && now >= since + TIMING.lastingShortfall;
}
