import type { Report, ReportGroup, Usage } from "../../api/model.ts";
import { type Line, styled } from "../terminal.ts";
import { heading, table } from "./text.ts";

export function reportLines(report: Report): Line[] {
  const period = `${minuteOf(report.since)} to ${minuteOf(report.until)} UTC`;
  const notes = report.notes.map((note): Line => [styled("dim", note)]);
  if (report.groups.length === 0) return [[`No instance ran from ${period}.`], ...notes];
  return [
    [`Estimate for ${period}`],
    [""],
    ...groupLines(report),
    [""],
    ...poolLines(report),
    ...report.unpriced.map(
      ({ reason, instance_type, instance_hours }): Line => [
        styled("yellow", `Not priced: ${hours(instance_hours)} hours of ${instance_type}. ${reason}`),
      ],
    ),
    [""],
    ...notes,
  ];
}

function groupLines({ by, groups, total }: Report): Line[] {
  const nameOf = ({ key, gone }: ReportGroup): string =>
    `${key === "" ? '""' : (key ?? "(no tag)")}${gone ? " (gone)" : ""}`;
  // Cents would show a short or small report as all zeros.
  const digits = (total.on_demand_usd ?? total.spend_usd ?? 0) < 1 ? 4 : 2;
  return table([
    heading(by === "fleet" ? "NAME" : by, "HOURS", "SPEND", "AT ON-DEMAND", "SAVED", "INTERRUPTIONS"),
    ...groups.map((group) => [nameOf(group), ...figuresOf(group, digits)]),
    heading("total", ...figuresOf(total, digits)),
  ]);
}

function figuresOf(usage: Usage, digits: number): string[] {
  const money = (usd: number | null): string =>
    usd === null ? "unknown" : `${usd < 0 ? "-" : ""}$${Math.abs(usd).toFixed(digits)}`;
  const isPartial = usage.spend_usd !== null && usage.unpriced_hours > 0;
  return [
    hours(usage.instance_hours),
    `${isPartial ? "at least " : ""}${money(usage.spend_usd)}`,
    money(usage.on_demand_usd),
    `${money(usage.savings_usd)}${usage.savings_percent === null ? "" : ` (${Math.round(usage.savings_percent)}%)`}`,
    String(usage.interruptions),
  ];
}

function poolLines({ pools }: Report): Line[] {
  const hit = pools.filter(({ interruptions }) => interruptions > 0);
  if (hit.length === 0) return [["No pool was interrupted."]];
  return table([
    heading("POOL", "ZONE", "HOURS", "INTERRUPTIONS", "PER 1,000 HOURS"),
    ...hit.map((pool) => [
      pool.instance_type,
      pool.availability_zone,
      hours(pool.instance_hours),
      String(pool.interruptions),
      pool.interruptions_per_1000_hours?.toFixed(1) ?? "",
    ]),
  ]);
}

function hours(amount: number): string {
  return amount.toFixed(amount < 10 ? 2 : 1);
}

function minuteOf(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}
