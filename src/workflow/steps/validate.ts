import { needsValidation, reconcile } from "../../core/reconcile.ts";
import { note, type Resource, servingOf } from "../../model/resource.ts";
import { parseSpec } from "../../spec/index.ts";
import type { SpecLookup } from "../../store/documents.ts";
import { StepFailed } from "../errors.ts";
import { assigned, movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import { type CorePorts, worldOf } from "../world.ts";

/** The API has checked the spec already, but a rollback or an upgrade can put an old spec before newer rules. */
export async function validate(ports: CorePorts, work: Work): Promise<StepResult> {
  if (!needsValidation(work.resource)) return CONTINUE;
  const { generation } = work.resource.desired;
  const isCurrent = (resource: Resource): boolean =>
    needsValidation(resource) && resource.desired.generation === generation;
  const spec = await ports.documents.specsOf(work.resource);

  const message = faultsOf(work.resource, spec);
  if (message) {
    await work.edit((resource) => (isCurrent(resource) ? assigned(resource, { step: "Validate" }) : resource));
    throw new StepFailed({ reason: "InvalidSpec", message, canPass: false });
  }
  const saved = await work.edit((resource) => {
    if (!isCurrent(resource)) return movedOn(resource, "Decide");
    const valid = note(
      { ...resource, validatedGeneration: generation },
      "Validated",
      `Generation ${generation} is valid.`,
    );
    return withFirstFleet(ports, valid, spec) ?? movedOn(valid, "Decide");
  });
  return saved.lease?.task?.step === "BuildLaunchSpecs" ? { next: "BuildLaunchSpecs" } : CONTINUE;
}

/** A spec that a fleet already runs is never refused. */
function faultsOf(resource: Resource, spec: SpecLookup): string | undefined {
  const { kind, desired } = resource;
  const parsed = parseSpec(kind, spec(desired.spec));
  if (parsed.ok || servingOf(resource)?.applied.spec === desired.spec) return undefined;
  return parsed.faults
    .map(({ path, message }) => `${path}: ${message}`)
    .join(" ")
    .slice(0, 1000);
}

/** With no fleet there is nothing to read from EC2, so the core can be asked right here. */
function withFirstFleet(ports: CorePorts, valid: Resource, spec: SpecLookup): Resource | undefined {
  if (valid.fleets.length > 0) return undefined;
  const { resource, next } = reconcile(
    valid,
    worldOf(ports, spec, { observedAt: ports.now(), observations: new Map() }),
  );
  return next.do === "task" && next.task.step === "BuildLaunchSpecs" ? assigned(resource, next.task) : undefined;
}
