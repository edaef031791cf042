import { invalidField } from "../commands/refusal.ts";
import type { Question } from "../commands/report/tally.ts";
import { DAY_MS, REPORT_DAYS } from "../model/usage.ts";
import { readTime } from "../spec/index.ts";
import { readDays } from "./duration.ts";
import type { ApiRequest } from "./request.ts";

export function questionOf({ query }: ApiRequest, now: number): Question {
  return { since: sinceOf(query.since || "7d", now), until: now, tag: tagOf(query.by || "fleet") };
}

function sinceOf(written: string, now: number): number {
  const ago = readDays(written);
  const time = readTime(/^\d{4}-\d\d-\d\d$/.test(written) ? `${written}T00:00Z` : written);
  const since = ago !== undefined ? now - ago : "ms" in time ? time.ms : undefined;
  if (since === undefined)
    throw invalidField(
      "since",
      "Give a duration with its unit, a date or a time: 36h, 7d, YYYY-MM-DD or YYYY-MM-DDThh:mmZ.",
    );
  if (since >= now) throw invalidField("since", "Give a time in the past, such as 7d.");
  if (since < now - REPORT_DAYS * DAY_MS)
    throw invalidField("since", `Usage is kept for ${REPORT_DAYS} days. Give ${REPORT_DAYS}d or less.`);
  return since;
}

function tagOf(by: string): string | undefined {
  const key = /^tag:(.{1,128})$/su.exec(by)?.[1];
  if (key !== undefined || by === "fleet") return key;
  throw invalidField("by", "Give fleet, or tag:KEY with a key of 1 to 128 characters, such as tag:team.");
}
