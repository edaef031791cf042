// The members of a set that have no file, as entries of a plan.
import { sourceText } from "../../api/capacity-text.ts";
import type { Plan, Resource } from "../../api/model.ts";
import { collect } from "../../client/requests.ts";
import { keyOf } from "../../client/waiting.ts";
import { count } from "../../lib/words.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import type { PlanEntry } from "../format/plan.ts";
import { capacityOf, fateOfInstances, whyNotDrained } from "../format/resource.ts";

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
  return members.map((member) => deletion(member, set, created));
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

function deletion(member: Resource, set: string, created: readonly PlanEntry[]): PlanEntry {
  const { status } = member;
  const entry = reported(member, set);
  const running = status.id ? ` ${status.id} (capacity ${capacityOf(member)})` : " it";
  const warnings = warningsOn(member, created);
  return {
    ...entry,
    action: "delete",
    warnings,
    notes: [
      ...warnings.map(({ message }) => message),
      `It is in the set ${set}, and no file defines it. Deleting${running} ${fateOfInstances(member)}.`,
      status.paused
        ? "It is paused, so it is not pruned until it has been resumed."
        : "It goes only once every resource that has a file is ready.",
    ],
    cost: { from: entry.cost.from, to: { hourly_usd: status.left_on_delete ? null : 0 } },
  };
}

function warningsOn(member: Resource, created: readonly PlanEntry[]): Warnings {
  const { left_on_delete: left, capacity } = member.status;
  const startsEmpty = created.every((entry) => entry.capacity?.wanted === 0) && (capacity?.wanted ?? 0) > 0;
  const isSteered = capacity && capacity.source !== "spec" && capacity.source !== "schedule";
  const messages = {
    InstancesLeftRunning:
      left && `It leaves ${count(left.count, "instance")} running and billed, from ${left.fleet_ids.join(", ")}.`,
    NotDrained: whyNotDrained(member),
    CapacityNotCarriedOver:
      created.length > 0 &&
      capacity &&
      (isSteered || startsEmpty) &&
      `Its capacity of ${capacity.wanted} is ${sourceText(capacity.source)}. If this is a rename, the new fleet starts from its own spec${startsEmpty ? ", which wants 0" : ""}.`,
  };
  return Object.entries(messages).flatMap(([reason, message]) => (message ? [{ reason, message }] : []));
}
