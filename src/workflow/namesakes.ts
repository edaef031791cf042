import { isNamesake, namesakeCause } from "../core/fleet/namesakes.ts";
import type { Reader } from "../model/backend.ts";
import { fleetIdsOf, type Resource } from "../model/resource.ts";
import { findAbandoned } from "../store/owners.ts";
import type { Ports } from "../store/ports.ts";
import { StepFailed } from "./errors.ts";

/** The record may be older than EC2, as after a restore. So EC2 is asked whether the name already has a fleet. */
export async function refuseNamesakes({ table, stackName }: Ports, reader: Reader, resource: Resource): Promise<void> {
  const known = new Set([...fleetIdsOf(resource), ...resource.kept].map(({ id }) => id));
  const ids = (await reader.taggedAs(resource.name)).filter((id) => !known.has(id));
  const running = (await reader.describe(ids)).filter((one) => isNamesake(one, resource));
  if (running.length === 0) return;
  // One that we gave up is the scan's to cancel, or is over already and shown by a stale read.
  const abandoned = await findAbandoned(
    table,
    running.flatMap(({ clientToken }) => clientToken ?? []),
  );
  const namesake = running.find(({ clientToken = "" }) => !abandoned.has(clientToken));
  if (namesake) throw new StepFailed(namesakeCause(namesake, resource, stackName));
}
