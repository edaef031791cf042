// Why a fleet is not getting its capacity, in EC2's words.
import { DescribeSpotFleetRequestHistoryCommand, type HistoryRecord } from "@aws-sdk/client-ec2";
import { type Ec2, readPages } from "../../aws/ec2.ts";
import { isConfigurationCause, isShortage, meaningOf, safeText } from "../../aws/errors.ts";
import { distinct } from "../../lib/collections.ts";
import type { Cause, Reason } from "../../model/reason.ts";

/** Undefined while its history, which lags, says nothing. */
export async function explainFleet(ec2: Ec2, id: string, since: number): Promise<Cause | undefined> {
  const input = { SpotFleetRequestId: id, StartTime: new Date(since), MaxResults: 1000 };
  try {
    const records = await readPages(
      (NextToken) => ec2.send(new DescribeSpotFleetRequestHistoryCommand({ ...input, NextToken })),
      (answer) => (answer.HistoryRecords ?? []).filter(explainsSomething),
    );
    return causeIn(records);
  } catch (error) {
    if (meaningOf(error) === "not-found") return undefined;
    throw error;
  }
}

function explainsSomething(record: HistoryRecord): boolean {
  const { EventSubType = "", EventDescription } = record.EventInformation ?? {};
  if (record.EventType === "error" || record.EventType === "information") return true;
  return record.EventType === "fleetRequestChange" && EventSubType.startsWith("cancelled") && Boolean(EventDescription);
}

/** EC2 follows the real cause with a note that every specification is benched. The cause goes first. */
function causeIn(records: readonly HistoryRecord[]): Cause | undefined {
  const rank = (cause: Reason): number =>
    isConfigurationCause(cause.reason) && !isShortage(cause) ? 0 : cause.reason.startsWith("allLaunchSpecs") ? 2 : 1;
  const causes = records
    .toSorted((a, b) => Number(b.Timestamp ?? 0) - Number(a.Timestamp ?? 0))
    .map(({ EventInformation: event }) => ({
      reason: event?.EventSubType ?? "FleetInError",
      message: event?.EventDescription || event?.EventSubType || "",
    }))
    .toSorted((a, b) => rank(a) - rank(b));
  const messages = distinct(causes.map((cause) => cause.message)).slice(0, 3);
  const reason = causes[0]?.reason;
  if (reason === undefined) return undefined;
  const message = safeText(messages.join(" | "));
  const isBroken = causes.some((cause) => isConfigurationCause(cause.reason) && !isShortage(cause));
  return { reason, message, canPass: !isBroken, isShortage: (!isBroken && causes.some(isShortage)) || undefined };
}
