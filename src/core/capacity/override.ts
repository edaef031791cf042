// A person's override of the capacity, from when it is set until it expires or is cleared.
import type { Override } from "../../model/capacity.ts";
import { note, type Resource } from "../../model/resource.ts";

export function overridden(resource: Resource, override: Override): Resource {
  const { total, by, until } = override;
  const lasting = until === undefined ? "it is cleared" : new Date(until).toISOString();
  return note({ ...resource, override }, "Scaled", `${by} set the capacity to ${total}, until ${lasting}.`);
}

export function cleared(resource: Resource, by: string, _now: number): Resource {
  if (!resource.override) return resource;
  return note({ ...resource, override: undefined }, "ScaleEnded", `${by} cleared the override.`);
}
