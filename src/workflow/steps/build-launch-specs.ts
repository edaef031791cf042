import type { ScalingClients } from "../../aws/autoscaling.ts";
import { built } from "../../core/fleet/request.ts";
import type { Writers } from "../../model/backend.ts";
import type { Planned } from "../../model/fleet.ts";
import { fleetWith, note, type Resource, taskFor, withFleet } from "../../model/resource.ts";
import { ownershipTags } from "../../model/tags.ts";
import { pinned } from "../../model/templates.ts";
import { hasExpired, launchesOf, withSettings } from "../../spec/index.ts";
import { expiring } from "../../store/format.ts";
import { StepFailed } from "../errors.ts";
import { assigned } from "../lease.ts";
import { checkZones, rootDevicesOf } from "../preflight.ts";
import { findScaling } from "../read-scaling.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import { makeTemplates, type TemplatePorts } from "../templates.ts";
import type { CorePorts } from "../world.ts";

// It is removed with its fleet. This is for one that a crash or a refusal leaves behind.
const REQUEST_DAYS = 30;

/** Fixes the exact request, so that every later attempt, even by a newer release, sends the same one. */
export async function buildLaunchSpecs(
  ports: CorePorts & ScalingClients & TemplatePorts & { writers: Writers },
  work: Work,
): Promise<StepResult> {
  const fleet = fleetToBuild(work.resource);
  if (!fleet) return CONTINUE;
  const { token, backend, applied, overlay } = fleet;
  const specs = await ports.documents.specsOf(work.resource);
  const spec = withSettings(specs(applied.spec), overlay);
  if (hasExpired(spec, ports.now())) {
    const message = `valid_until (${spec.valid_until}) has passed. Move it, or remove it.`;
    throw new StepFailed({ reason: "Expired", message, canPass: false });
  }
  const [rootDevices, withScaling] = await Promise.all([
    rootDevicesOf(ports.ec2, launchesOf(spec)),
    findScaling(ports, work.resource, fleet, specs),
    checkZones(ports.ec2, spec),
  ]);
  await makeTemplates(ports, work, spec);
  const owned = {
    ...pinned(spec, work.resource.templates),
    tags: { ...spec.tags, ...ownershipTags(work.resource, token) },
  };
  const request = ports.writers(backend).build(owned, token, rootDevices, ports.now());
  await ports.documents.put(work.resource, "request", token, request, expiring(ports.now(), REQUEST_DAYS));

  await work.edit((resource, now) => {
    if (fleetToBuild(resource)?.token !== token) return resource;
    const stored = note(
      withFleet(withScaling(resource, now), built(fleet, rootDevices)),
      "Built",
      "The request and its client token are stored.",
    );
    return assigned(stored, { step: "RequestWithRetry", token });
  });
  return CONTINUE;
}

function fleetToBuild(resource: Resource): Planned | undefined {
  const task = taskFor(resource, "BuildLaunchSpecs");
  const fleet = task && fleetWith(resource, task.token);
  return fleet?.state === "planned" ? fleet : undefined;
}
