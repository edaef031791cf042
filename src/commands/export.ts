// All that another tool needs to take a resource over, or to make one like it.
import { describeScaling, describeTargetTags, type ScalingClients } from "../aws/autoscaling.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { omitsPrices } from "../aws/lookups.ts";
import { describeVersion } from "../aws/templates.ts";
import { runningNotes, runningScaling, runningSpec } from "../core/status/as-it-runs.ts";
import type { Clock } from "../core/world.ts";
import { isResizable, traitsAmong } from "../model/backend.ts";
import { type Ref, type Resource, servingOf } from "../model/resource.ts";
import type { ScalingSetup } from "../model/scaling.ts";
import type { Tags } from "../model/tags.ts";
import { pinOf } from "../model/templates.ts";
import { isFleetSpec, type RootDevices, type Spec, templateConfigsOf, userDataHashes } from "../spec/index.ts";
import type { CorePorts } from "../workflow/world.ts";
import { Refusal } from "./refusal.ts";

interface ExportedTemplate {
  config: number;
  id: string;
  name: string;
  version: number;
  latest_version: number;
  description?: string;
}

export interface Exported extends Ref {
  id: string;
  spec: Spec;
  user_data: { sha256: string; user_data_base64: string }[];
  root_devices: RootDevices;
  templates: ExportedTemplate[];
  omits_prices: boolean;
  scaling: (ScalingSetup & { tags?: Tags }) | null;
  notes: string[];
}

export async function exportResource(
  ports: CorePorts & ScalingClients & { ec2: Ec2 },
  resource: Resource,
): Promise<Exported> {
  const { kind, name } = resource;
  const { documents } = ports;
  const fleet = servingOf(resource);
  if (!fleet) throw new Refusal("conflict", `Nothing runs for ${name} yet, so there is nothing to export.`);
  const { id, applied } = fleet;
  const [lookup, readBack] = await Promise.all([documents.specsOf(resource), documents.readBackOf(resource)]);
  const world: Clock = { spec: lookup, now: ports.now(), traits: traitsAmong(ports.backends) };
  const spec = runningSpec(resource, fleet, readBack, world);

  const live = isResizable(world.traits(spec)) ? (await describeScaling(ports, id)).get(id) : undefined;
  const [userData, tags, { templates, rootDevices }, omits_prices] = await Promise.all([
    documents.userData(resource, userDataHashes(spec)),
    live && describeTargetTags(ports, id),
    readTemplates(ports.ec2, resource, spec),
    isFleetSpec(spec) && spec.launch_specification !== undefined && omitsPrices(ports.ec2, id),
  ]);
  return {
    kind,
    name,
    id,
    spec,
    user_data: Object.entries(userData).map(([sha256, user_data_base64]) => ({ sha256, user_data_base64 })),
    root_devices: { ...applied.rootDevices, ...rootDevices },
    templates,
    omits_prices,
    scaling: live ? { ...runningScaling(resource, id, live, world), tags } : null,
    notes: runningNotes(resource, fleet, spec, live, world),
  };
}

async function readTemplates(
  ec2: Ec2,
  resource: Resource,
  spec: Spec,
): Promise<{ templates: ExportedTemplate[]; rootDevices: RootDevices }> {
  const templates: ExportedTemplate[] = [];
  const rootDevices: Record<string, string> = {};
  for (const [config, { launch_template: template }] of templateConfigsOf(spec).entries()) {
    if (!template) continue;
    const pin = pinOf(template, resource.templates);
    const [used, latest] = pin
      ? await Promise.all([String(pin.number), "$Latest"].map((version) => describeVersion(ec2, pin.id, version)))
      : [];
    if (!pin || !used || !latest) {
      const why = "It is very new, or someone has deleted it. Try again once spotkeeper shows no drift.";
      throw new Refusal("conflict", `EC2 does not show the launch template of ${resource.name}. ${why}`);
    }
    const { name, number: version, description, devices } = used;
    templates.push({ config, id: pin.id, name, version, latest_version: latest.number, description });
    // The image may have been deregistered since, so the version is asked.
    const others = [...(template.ebs_block_device ?? []), ...(template.ephemeral_block_device ?? [])];
    const root = devices.find((device) => others.every(({ device_name }) => device_name !== device));
    if (root) rootDevices[template.ami] = root;
  }
  return { templates, rootDevices };
}
