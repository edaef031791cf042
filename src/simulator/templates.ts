import { isWellFormed } from "./catalogue.ts";
import { Ec2Error, required } from "./errors.ts";
import type { TemplateRow, TemplateVersion } from "./rows.ts";
import type { World } from "./world.ts";

const ASSUMED_DATA = { ImageId: "ami-000000000000000a1", InstanceType: "m5.large" } as const;

export interface TemplateReference {
  LaunchTemplateId?: string;
  LaunchTemplateName?: string;
}

export function templateNamed(world: World, name: string): TemplateRow | undefined {
  return world.templates.get(world.templates.idsWith("name", name)[0]);
}

export function findTemplate(world: World, reference: TemplateReference): TemplateRow {
  const { LaunchTemplateId: id, LaunchTemplateName: name } = reference;
  if (id && name) {
    throw new Ec2Error("InvalidParameterCombination", "Specify a launch template by id or by name, but not both.");
  }
  if (id && !isWellFormed("lt", id)) {
    throw new Ec2Error("InvalidLaunchTemplateId.Malformed", `The launch template ID '${id}' is malformed.`);
  }
  const found = id ? world.templates.get(id) : templateNamed(world, required(name, "LaunchTemplateName"));
  if (found) return found;
  if (!world.behaviour.assumeTemplatesExist) {
    const code = id ? "InvalidLaunchTemplateId.NotFound" : "InvalidLaunchTemplateName.NotFoundException";
    throw new Ec2Error(code, `The specified launch template, ${id || name}, does not exist.`);
  }
  return world.templates.insert({
    id: id || world.random.id("lt"),
    name: name || `template-${id}`,
    createdAt: world.time,
    versions: [{ createdAt: world.time, data: ASSUMED_DATA }],
    assumed: true,
    tags: [],
  });
}

export function findVersion(template: TemplateRow, version: string): TemplateVersion & { number: number } {
  const number = version === "$Latest" ? template.versions.length : version === "$Default" ? 1 : Number(version);
  // Nothing is known of an assumed template, so whichever version is named is assumed too.
  const found =
    template.versions[number - 1] ??
    (template.assumed && /^[1-9]\d*$/.test(version) ? template.versions[0] : undefined);
  if (!found) {
    const message = `Could not find launch template version ${version} for template ${template.id}.`;
    throw new Ec2Error("InvalidLaunchTemplateId.VersionNotFound", message);
  }
  return { ...found, number };
}
