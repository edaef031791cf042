// The API scales one fleet at a time. This gives every fleet its turn, whatever becomes of the others.
import pMap from "p-map";
import type { Resource } from "../api/model.ts";
import type { Answer, Collection, ScaleOptions } from "./collection.ts";
import { hasStatus } from "./errors.ts";
import { collect } from "./requests.ts";

export interface FleetScaling {
  name: string;
  /** As the API answered, to wait on. After an error, as it was last read; null if it cannot be. */
  resource: Resource | null;
  /** Absent if the request was accepted. An `ApiError` of status 409 says that this fleet cannot be scaled. */
  error?: unknown;
}

const IN_FLIGHT = 16;

export function scaleAll(fleets: Collection, targetCapacity: number, options?: ScaleOptions): Promise<FleetScaling[]> {
  return sendToEach(fleets, ({ name }) => fleets.scale(name, targetCapacity, options));
}

export function clearAll(fleets: Collection): Promise<FleetScaling[]> {
  return sendToEach(fleets, ({ name, status }) => (status.capacity?.override ? fleets.clearScale(name) : undefined));
}

async function sendToEach(
  fleets: Collection,
  send: (fleet: Resource) => Promise<Answer> | undefined,
): Promise<FleetScaling[]> {
  async function sendTo(listed: Resource): Promise<FleetScaling[]> {
    const { name } = listed;
    try {
      const answer = await send(listed);
      return answer ? [{ name, resource: answer.resource }] : [];
    } catch (error) {
      // A stack that lacks the route answers 404 too, so only a read proves that the fleet is gone.
      return fleets.get(name).then(
        ({ resource }) => [{ name, resource, error }],
        (unread: unknown) => (hasStatus(unread, 404) ? [] : [{ name, resource: listed, error }]),
      );
    }
  }

  const unreadable: FleetScaling[] = [];
  const error = new Error("The stack cannot read its record. If a newer release wrote it, deploy that again.");
  const listed = await collect(
    fleets.list({ onUnreadable: (name) => unreadable.push({ name, resource: null, error }) }),
  );
  return [...(await pMap(listed, sendTo, { concurrency: IN_FLIGHT })).flat(), ...unreadable];
}
