// What a fleet's history tells that its description does not.
import { DescribeSpotFleetRequestHistoryCommand, type HistoryRecord } from "@aws-sdk/client-ec2";
import { type Complaint, causeAmong, newestSpell } from "../../aws/causes.ts";
import { type Ec2, readPages } from "../../aws/ec2.ts";
import { meaningOf, safeText } from "../../aws/errors.ts";
import { findingsIn, poolIn } from "../../model/finding.ts";
import { isAlive, type Observation, type Run } from "../../model/observation.ts";

// EC2 may have complained well before we saw the fleet short, though an event or a scan mostly shows that soon.
const LOOK_BACK_MS = 3_600_000;
const NOTICED_WITHIN_MS = 120_000;
const TOGETHER_MS = 10_000;

/** Why it is not getting its capacity. There is no cause while its history, which lags, says nothing. */
export async function explainFleet(
  ec2: Ec2,
  id: string,
  since: number,
): Promise<Pick<Observation, "cause" | "findings">> {
  const records = await readHistory(ec2, id, since - LOOK_BACK_MS);
  const complaints = records.filter(explainsSomething).map(complaintOf);
  const cause = causeAmong(complaints);
  // A launch since then shows that what EC2 complained of in an earlier shortage has passed.
  const launchedAt = latestOf(records.filter((record) => subTypeOf(record) === "launched"));
  // What names no pool is about the whole fleet, so it is over once EC2 has gone on to say something else.
  const newest = latestOf(records.filter(explainsSomething));
  const standing = newestSpell(complaints)
    .filter(({ at, message }) => poolIn(message).length > 0 || at >= newest - TOGETHER_MS)
    .filter(({ at }) => at >= Math.min(since - NOTICED_WITHIN_MS, launchedAt));
  return {
    cause: cause && { ...cause, message: safeText(cause.message) },
    findings: findingsIn(standing.map(({ reason, message }) => ({ reason, message: safeText(message) }))),
  };
}

export async function runOfFleet(ec2: Ec2, { id, observed }: Observation): Promise<Run> {
  const records = await readHistory(ec2, id, 0);
  const changes = records.filter(({ EventType }) => EventType === "instanceChange");
  const losses = changes.filter((record) => subTypeOf(record) === "terminated");
  const isWhole = isAlive(observed) || records.some((record) => subTypeOf(record).startsWith("cancelled"));
  return {
    hasLaunched: changes.length > 0 || (isWhole ? false : undefined),
    lostAt: latestOf(losses) || undefined,
  };
}

export async function hasHistory(ec2: Ec2, id: string): Promise<boolean> {
  return (await readHistory(ec2, id, 0)).length > 0;
}

async function readHistory(ec2: Ec2, id: string, since: number): Promise<HistoryRecord[]> {
  const input = { SpotFleetRequestId: id, StartTime: new Date(since), MaxResults: 1000 };
  try {
    return await readPages(
      (NextToken) => ec2.send(new DescribeSpotFleetRequestHistoryCommand({ ...input, NextToken })),
      (answer) => answer.HistoryRecords ?? [],
    );
  } catch (error) {
    if (meaningOf(error) === "not-found") return [];
    throw error;
  }
}

function explainsSomething(record: HistoryRecord): boolean {
  if (record.EventType === "error" || record.EventType === "information") return true;
  const isCancel = record.EventType === "fleetRequestChange" && subTypeOf(record).startsWith("cancelled");
  return isCancel && Boolean(record.EventInformation?.EventDescription);
}

function complaintOf(record: HistoryRecord): Complaint {
  const reason = subTypeOf(record) || "FleetInError";
  const message = record.EventInformation?.EventDescription || reason;
  return { reason, message, at: timeOf(record), isError: record.EventType === "error" };
}

function subTypeOf({ EventInformation }: HistoryRecord): string {
  return EventInformation?.EventSubType ?? "";
}

function latestOf(records: readonly HistoryRecord[]): number {
  return records.reduce((latest, record) => Math.max(latest, timeOf(record)), 0);
}

function timeOf({ Timestamp }: HistoryRecord): number {
  return Number(Timestamp ?? 0);
}
