// The members of a set that have no file, as entries of a plan.
import pMap from "p-map";
import { sourceText } from "../../api/capacity-text.ts";
import type { DeletePlan, Plan, Resource } from "../../api/model.ts";
import { unlessMissing } from "../../client/errors.ts";
import { collect } from "../../client/requests.ts";
import { keyOf } from "../../client/waiting.ts";
import { distinct } from "../../lib/collections.ts";
import type { Context } from "../context.ts";
import { planDelete } from "../delete-plan.ts";
import { CliError } from "../errors.ts";
import type { PlanEntry } from "../format/plan.ts";

const PLANS_AT_ONCE = 8;

type Warnings = NonNullable<Plan["warnings"]>;

export async function membersWithNoFile(
  { client, terminal }: Context,
  set: string,
  planned: readonly PlanEntry[],
  prune: boolean,
): Promise<PlanEntry[]> {
  const lists = [client.fleets, client.instances].map((collection) => {
    const onUnreadable = (name: string): void =>
      terminal.warn(`The stack cannot read ${collection.kind}/${name}, so its set is unknown. It is left alone.`);
    return collect(collection.list({ onUnreadable }));
  });
  const filed = new Set(planned.map(keyOf));
  const members = (await Promise.all(lists)).flat().filter((one) => one.set === set && !filed.has(keyOf(one)));
  if (!prune) return members.map((member) => reported(member, set));

  const protectedOnes = members.filter(({ spec }) => spec.prevent_destroy).map(keyOf);
  if (protectedOnes.length > 0) {
    throw new CliError(
      `prevent_destroy refuses the prune of ${protectedOnes.join(", ")}. Put the file back, or first apply it without prevent_destroy. Nothing was changed.`,
    );
  }
  const created = planned.filter(({ action }) => action === "create");
  const planOne = async (member: Resource): Promise<PlanEntry[]> => {
    const plan = await unlessMissing(planDelete(client.of(member.kind), member.name));
    return plan ? [deletion(member, plan, set, created)] : [];
  };
  return (await pMap(members, planOne, { concurrency: PLANS_AT_ONCE })).flat();
}

function reported({ kind, name, etag, status }: Resource, set: string): PlanEntry {
  const cost = status.cost ?? { hourly_usd: null };
  const fate =
    status.phase === "deleting" ? "It is being deleted." : "It is left as it is. Put the file back, or add --prune.";
  return {
    kind,
    name,
    file: null,
    action: "none",
    changes: [],
    notes: [`It is in the set ${set}, and no file defines it. ${fate}`],
    warnings: [],
    capacity: status.capacity,
    cost: { from: cost, to: cost },
    set: { from: set, to: set },
    etag: etag ?? null,
  };
}

function deletion(member: Resource, plan: DeletePlan, set: string, created: readonly PlanEntry[]): PlanEntry {
  const warnings = [...(plan.warnings ?? []), ...renameWarnings(member, created)];
  const running = plan.fleet_ids.length > 0 ? ` Deleting it cancels ${plan.fleet_ids.join(", ")}.` : "";
  return {
    ...reported(member, set),
    action: "delete",
    warnings,
    notes: distinct([
      ...warnings.map(({ message }) => message),
      `It is in the set ${set}, and no file defines it.${running} ${plan.summary}`,
      ...plan.notes,
      member.status.paused
        ? "It is paused, so it is not pruned until it has been resumed."
        : "It goes only once every resource that has a file is ready.",
    ]),
    cost: plan.cost,
  };
}

function renameWarnings({ status: { capacity } }: Resource, created: readonly PlanEntry[]): Warnings {
  if (created.length === 0 || !capacity) return [];
  const startsEmpty = created.every((entry) => entry.capacity?.wanted === 0) && capacity.wanted > 0;
  const isSteered = capacity.source !== "spec" && capacity.source !== "schedule";
  const message = `Its capacity of ${capacity.wanted} is ${sourceText(capacity.source)}. If this is a rename, the new fleet starts from its own spec${startsEmpty ? ", which wants 0" : ""}.`;
  return isSteered || startsEmpty ? [{ reason: "CapacityNotCarriedOver", message }] : [];
}
