// Finds launch templates and their versions, as each kind of caller can see them.
import { isWellFormed } from "./catalogue.ts";
import { Ec2Error, required } from "./errors.ts";
import type { TemplateRow, TemplateVersion } from "./rows.ts";
import type { World } from "./world.ts";

const ASSUMED_DATA = { ImageId: "ami-000000000000000a1", InstanceType: "m5.large" } as const;
/** spotkeeper must create its own templates, so one that it forgot is not made up for it. */
const NEVER_ASSUMED_PREFIX = "spotkeeper/";

export interface TemplateReference {
  LaunchTemplateId?: string;
  LaunchTemplateName?: string;
}

export type NumberedVersion = TemplateVersion & { number: number };

/** Reads lag behind the truth, and with `lagHidesFromWrites` so do writes. */
export type Access = "read" | "write" | "truth";

export function checkTemplateName(name: string): void {
  if (/^[\w./()-]{3,128}$/.test(name)) return;
  const message = "A launch template name has 3 to 128 letters, digits and characters of - _ . / ( ).";
  throw new Ec2Error("InvalidLaunchTemplateName.MalformedException", message);
}

function checkReference({ LaunchTemplateId: id, LaunchTemplateName: name }: TemplateReference): void {
  if (id && name) {
    throw new Ec2Error("InvalidParameterCombination", "Specify a launch template by id or by name, but not both.");
  }
  if (!id) checkTemplateName(required(name, "LaunchTemplateName"));
  else if (!isWellFormed("lt", id)) {
    throw new Ec2Error("InvalidLaunchTemplateId.Malformed", `The launch template ID '${id}' is malformed.`);
  }
}

/** Every template that the reference has ever meant, deleted ones included, newest first. */
export function templatesEverAt(world: World, reference: TemplateReference): TemplateRow[] {
  const { LaunchTemplateId: id, LaunchTemplateName: name = "" } = reference;
  return [world.templates, world.deletedTemplates].flatMap((table) =>
    table.getAll(id ? [id] : table.idsWith("name", name)).reverse(),
  );
}

export function visibleTemplate(world: World, id: string, access: Access): TemplateRow | undefined {
  const row = world.templates.get(id);
  if (access === "truth") return row;
  const visible = access === "read" ? world.templates.seen(id) : world.writable(world.templates, id);
  // An assumed template has always been there, however lately it was first named.
  return visible ?? (row?.assumed ? row : undefined);
}

function assumeTemplate(world: World, reference: TemplateReference): TemplateRow | undefined {
  const { LaunchTemplateId: id, LaunchTemplateName: name } = reference;
  if (!world.behaviour.assumeTemplatesExist || name?.startsWith(NEVER_ASSUMED_PREFIX)) return undefined;
  return world.templates.insert({
    id: id || world.random.id("lt"),
    name: name || `template-${id}`,
    createdAt: world.time,
    versions: [{ createdAt: world.time, data: ASSUMED_DATA }],
    assumed: true,
    tags: [],
  });
}

export function lookUpTemplate(world: World, reference: TemplateReference, access: Access): TemplateRow | undefined {
  checkReference(reference);
  const known = templatesEverAt(world, reference);
  if (known.length === 0) return assumeTemplate(world, reference);
  return known.map(({ id }) => visibleTemplate(world, id, access)).find((row) => row !== undefined);
}

export function unknownTemplate({ LaunchTemplateId: id, LaunchTemplateName: name }: TemplateReference): Ec2Error {
  const code = id ? "InvalidLaunchTemplateId.NotFound" : "InvalidLaunchTemplateName.NotFoundException";
  return new Ec2Error(code, `The specified launch template, ${id || name}, does not exist.`);
}

export function findTemplate(world: World, reference: TemplateReference, access: Access): TemplateRow {
  const template = lookUpTemplate(world, reference, access);
  if (!template) throw unknownTemplate(reference);
  return template;
}

/** Whether or not it has been deleted. Nothing is known of an assumed template, so any number is assumed too. */
export function versionEverAt(template: TemplateRow, number: number): NumberedVersion | undefined {
  const found = template.versions[number - 1] ?? (template.assumed && number > 0 ? template.versions[0] : undefined);
  return found && { ...found, number };
}

function isVisible(world: World, template: TemplateRow, version: NumberedVersion, access: Access): boolean {
  if (template.deletedVersions?.includes(version.number)) return false;
  const lags = access === "read" || (access === "write" && world.behaviour.lagHidesFromWrites);
  const isAssumed = template.assumed && (version.number === 1 || version.number > template.versions.length);
  return !lags || isAssumed || version.createdAt + world.timings.visibilityLagMs <= world.time;
}

/** Oldest first. */
export function visibleVersions(world: World, template: TemplateRow, access: Access): NumberedVersion[] {
  return template.versions
    .map((version, index) => ({ ...version, number: index + 1 }))
    .filter((version) => isVisible(world, template, version, access));
}

export function defaultNumberOf(template: TemplateRow): number {
  return template.defaultVersion ?? 1;
}

/** The number that a version or an alias stands for, or 0 for nonsense. */
export function numberOf(world: World, template: TemplateRow, version: string, access: Access): number {
  if (version === "$Default") return defaultNumberOf(template);
  if (version === "$Latest")
    return visibleVersions(world, template, access).at(-1)?.number ?? defaultNumberOf(template);
  return /^[1-9]\d*$/.test(version) ? Number(version) : 0;
}

export function lookUpVersion(
  world: World,
  template: TemplateRow,
  version: string,
  access: Access,
): NumberedVersion | undefined {
  const found = versionEverAt(template, numberOf(world, template, version, access));
  return found && isVisible(world, template, found, access) ? found : undefined;
}

export function unknownVersion(template: TemplateRow, version: string): Ec2Error {
  const message = `Could not find launch template version ${version} for template ${template.id}.`;
  return new Ec2Error("InvalidLaunchTemplateId.VersionNotFound", message);
}

export function findVersion(world: World, template: TemplateRow, version: string, access: Access): NumberedVersion {
  const found = lookUpVersion(world, template, version, access);
  if (!found) throw unknownVersion(template, version);
  return found;
}
