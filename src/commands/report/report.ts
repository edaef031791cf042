// Gathers what a report is made from. It stores nothing.
import { describeReclaimed } from "../../aws/interruptions.ts";
import { distinct } from "../../lib/collections.ts";
import type { Resource } from "../../model/resource.ts";
import { type Interruption, type Judged, poolNamed, type UsageEntry } from "../../model/usage.ts";
import { describeError } from "../../runtime/log.ts";
import { entryOf, tagsIn } from "../../store/meter.ts";
import { recordPages } from "../../store/records.ts";
import { readScanState } from "../../store/scan-state.ts";
import { readInterruptions, readJudged, readUsage } from "../../store/usage.ts";
import {
  findInterruptions,
  type InterruptionPorts,
  type Unjudged,
  unjudgedAfter,
  withWarnings,
} from "../../watch/interruptions.ts";
import { invalidField } from "../refusal.ts";
import { type RatePorts, type Rates, readRates } from "./rates.ts";
import { laidOut, startOf } from "./stretches.ts";
import { groupNameOf, type Question, type Tallies, tally } from "./tally.ts";

export type ReportPorts = InterruptionPorts & RatePorts;

export interface Findings {
  tallies: Tallies;
  rates: Rates;
  /** The groups, by resource, that still have a record. */
  managed: ReadonlySet<string>;
  /** Records that this release cannot read. */
  unreadable: readonly string[];
  /** Where the period's usage begins. Absent if there is none. */
  firstUsageAt?: number;
  lastScanAt?: number;
  /** EC2 could not be asked for the interruptions since the last scan. */
  lacksLatest: boolean;
}

/** What fits in the Lambda's time and memory. A resource files at most one an hour, and one when its tags change. */
const MAX_ENTRIES = 100_000;
// Of API Gateway's 29 seconds.
const PRICES_UNTIL_MS = 16_000;

export async function report(ports: ReportPorts, question: Question): Promise<Findings> {
  const { table } = ports;
  const { since, until } = question;
  // What is still open is read before what is filed, so that nothing can slip between the two.
  const [{ records, unreadable }, judged, scan] = await Promise.all([
    readRecords(ports),
    readJudged(table),
    readScanState(table),
  ]);
  const [filed, open, counted, latest] = await Promise.all([
    readUsage(table, since, ports.now(), MAX_ENTRIES),
    openEntries(ports, records, question),
    readInterruptions(table, since, ports.now()),
    latestInterruptions(ports, judged, withWarnings(unjudgedAfter(scan), records)),
  ]);
  if (!filed) throw invalidField("since", "This period has more usage than one report can read. Give a shorter one.");

  const lives = laidOut([...filed, ...open], question);
  const entries = [...lives.values()].flat();
  const pools = distinct(entries.flatMap(({ spans }) => spans.flatMap(({ counts }) => Object.keys(counts))));
  const rates = await readRates(ports, pools.map(poolNamed), since, until + PRICES_UNTIL_MS);
  return {
    tallies: tally(lives, [...counted, ...(latest ?? [])], rates, question),
    rates,
    managed: new Set([...records.map(groupNameOf), ...unreadable]),
    unreadable,
    firstUsageAt: entries.length > 0 ? entries.reduce((first, one) => Math.min(first, startOf(one)), until) : undefined,
    lastScanAt: scan.finishedAt,
    lacksLatest: latest === undefined,
  };
}

async function readRecords({ table }: ReportPorts): Promise<{ records: Resource[]; unreadable: string[] }> {
  const [records, unreadable]: [Resource[], string[]] = [[], []];
  for (const kind of ["fleet", "instance"] as const) {
    for await (const page of recordPages(table, kind)) {
      records.push(...page.items);
      unreadable.push(...page.unreadable.map((name) => `${kind}/${name}`));
    }
  }
  return { records, unreadable };
}

async function openEntries(
  ports: ReportPorts,
  records: readonly Resource[],
  { until, tag }: Question,
): Promise<UsageEntry[]> {
  const meters = records.flatMap((record) => (record.meter ? [{ record, meter: record.meter }] : []));
  const spec = tag && (await ports.documents.loadSpecs(meters.map(({ record, meter }) => [record, meter.spec])));
  return meters.map(({ record, meter }) => entryOf(record, meter, spec ? tagsIn(ports, spec, meter.spec) : {}, until));
}

async function latestInterruptions(
  ports: ReportPorts,
  judged: Judged,
  unjudged: Unjudged,
): Promise<Interruption[] | undefined> {
  try {
    return (await findInterruptions(ports, judged, unjudged, await describeReclaimed(ports.ec2))).found;
  } catch (error) {
    ports.log.warn("Could not read the latest interruptions", { error: describeError(error) });
    return undefined;
  }
}
