// The server's plan of a delete, in words.
import type { DeletePlan } from "../../api/model.ts";
import { keyOf } from "../../client/waiting.ts";
import { chunks } from "../../lib/collections.ts";
import type { Target } from "../context.ts";
import type { Line } from "../terminal.ts";
import { hourly } from "./text.ts";

const IDS_PER_LINE = 5;

export function deletePlanLines(target: Target, { fleet_ids, summary, stays, cost, notes }: DeletePlan): Line[] {
  return [
    `Deleting ${keyOf(target)}${fleet_ids.length > 0 ? ` cancels ${fleet_ids.join(", ")}` : ""}. ${summary}`,
    `  cost: ${hourly(cost.from)} -> ${hourly(cost.to)}`,
    ...notes.map((note) => `  note: ${note}`),
    ...leftLines(stays, "Those that stay"),
  ];
}

export function leftLines({ count: all, instance_ids, fleet_ids = [] }: DeletePlan["stays"], lead: string): Line[] {
  if (all === 0) return [];
  const unlisted = all - instance_ids.length;
  return [
    `${lead}, from ${fleet_ids.join(", ")}:`,
    ...chunks(instance_ids, IDS_PER_LINE).map((ids) => `  ${ids.join(" ")}`),
    ...(unlisted > 0 ? [`  and ${unlisted} more`] : []),
  ];
}
