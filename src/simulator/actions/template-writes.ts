import type { DeleteLaunchTemplateVersionsResponseErrorItem, ResponseError } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { Ec2Error, invalidValue, required } from "../errors.ts";
import type { TemplateRow } from "../rows.ts";
import { checkTagSpecifications, tagsFor } from "../tags.ts";
import {
  checkTemplateName,
  defaultNumberOf,
  findTemplate,
  findVersion,
  lookUpTemplate,
  lookUpVersion,
  type TemplateReference,
  templatesEverAt,
  unknownTemplate,
  unknownVersion,
  versionEverAt,
  visibleVersions,
} from "../templates.ts";
import { once } from "../tokens.ts";
import type { World } from "../world.ts";
import { describeTemplate, describeVersion } from "./template-reads.ts";
import { checkTemplateVersion } from "./template-rules.ts";

/** A remembered token answers with what it made, even if that has since been deleted. */
function answeredTemplate(world: World, reference: TemplateReference): TemplateRow {
  const [template] = templatesEverAt(world, reference);
  if (!template) throw unknownTemplate(reference);
  return template;
}

/** A change may mend what a fleet has been failing to launch. */
function wakeStuckFleets(world: World): void {
  for (const fleet of world.fleets.all()) if (fleet.complaint) world.wake(fleet.id);
}

export function createLaunchTemplate(
  world: World,
  input: Input<"CreateLaunchTemplate">,
): Output<"CreateLaunchTemplate"> {
  const name = required(input.LaunchTemplateName, "LaunchTemplateName");
  const data = required(input.LaunchTemplateData, "LaunchTemplateData");
  const [LaunchTemplateId] = once(world, "CreateLaunchTemplate", input, () => {
    checkTemplateName(name);
    checkTemplateVersion(data, input.VersionDescription);
    checkTagSpecifications(input.TagSpecifications, "launch-template");
    if (world.templates.idsWith("name", name).length > 0) {
      throw new Ec2Error("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
    }
    if (world.templates.size >= world.quotas.templates) {
      throw new Ec2Error("LaunchTemplateLimitExceeded", "The limit on launch templates is reached.");
    }
    const template = world.templates.insert({
      id: world.random.id("lt"),
      createdAt: world.time,
      name,
      versions: [{ createdAt: world.time, description: input.VersionDescription, data }],
      assumed: false,
      tags: tagsFor(input.TagSpecifications, "launch-template"),
    });
    wakeStuckFleets(world);
    return [template.id];
  });
  return { LaunchTemplate: describeTemplate(world, answeredTemplate(world, { LaunchTemplateId }), "truth") };
}

function addVersion(world: World, input: Input<"CreateLaunchTemplateVersion">): [number: string, templateId: string] {
  const template = findTemplate(world, input, "write");
  const { SourceVersion: source, VersionDescription: description } = input;
  // A fleet may be launching from an assumed template, so a new version keeps what was assumed about it.
  const assumed = template.assumed ? template.versions[0] : undefined;
  const base = source ? findVersion(world, template, source, "write") : assumed;
  const data = { ...base?.data, ...required(input.LaunchTemplateData, "LaunchTemplateData") };
  checkTemplateVersion(data, description);
  if (visibleVersions(world, template, "truth").length >= world.quotas.versionsPerTemplate) {
    throw new Ec2Error("LaunchTemplateVersionLimitExceeded", "The limit on versions of this template is reached.");
  }
  const version = { createdAt: world.time, description, data };
  const versions = [...template.versions, version];
  // An assumed version can be deleted before any of its number was created, and a number is never used again.
  while (template.deletedVersions?.includes(versions.length)) versions.push(version);
  world.templates.update(template, { versions });
  wakeStuckFleets(world);
  return [String(versions.length), template.id];
}

export function createLaunchTemplateVersion(
  world: World,
  input: Input<"CreateLaunchTemplateVersion">,
): Output<"CreateLaunchTemplateVersion"> {
  const [number = "", id] = once(world, "CreateLaunchTemplateVersion", input, () => addVersion(world, input));
  // Tokens that earlier releases stored hold the number alone.
  const template = answeredTemplate(world, id ? { LaunchTemplateId: id } : input);
  const version = versionEverAt(template, Number(number));
  if (!version) throw unknownVersion(template, number);
  return { LaunchTemplateVersion: describeVersion(template, version) };
}

export function modifyLaunchTemplate(
  world: World,
  input: Input<"ModifyLaunchTemplate">,
): Output<"ModifyLaunchTemplate"> {
  const [LaunchTemplateId] = once(world, "ModifyLaunchTemplate", input, () => {
    const template = findTemplate(world, input, "write");
    const { number } = findVersion(world, template, input.DefaultVersion || "$Default", "write");
    world.templates.update(template, { defaultVersion: number });
    wakeStuckFleets(world);
    return [template.id];
  });
  return { LaunchTemplate: describeTemplate(world, answeredTemplate(world, { LaunchTemplateId }), "truth") };
}

/** Nothing protects a template that a fleet uses. */
export function deleteLaunchTemplate(
  world: World,
  input: Input<"DeleteLaunchTemplate">,
): Output<"DeleteLaunchTemplate"> {
  const template = findTemplate(world, input, "write");
  world.templates.erase(template.id);
  world.deletedTemplates.insert({ ...template });
  wakeStuckFleets(world);
  return { LaunchTemplate: describeTemplate(world, template, "truth") };
}

function deletionObstacle(world: World, template: TemplateRow, version: string): ResponseError | undefined {
  const found = lookUpVersion(world, template, version, "write");
  if (!found) return { Code: "launchTemplateVersionDoesNotExist", Message: unknownVersion(template, version).message };
  if (found.number !== defaultNumberOf(template)) return undefined;
  return { Code: "unexpectedError", Message: "The default version can be deleted only with its launch template." };
}

/** EC2 API reference, `DeleteLaunchTemplateVersions`: a version that stays is named inside a successful reply. */
export function deleteLaunchTemplateVersions(
  world: World,
  input: Input<"DeleteLaunchTemplateVersions">,
): Output<"DeleteLaunchTemplateVersions"> {
  const versions = required(input.Versions, "LaunchTemplateVersion");
  if (versions.length > 200) throw invalidValue("At most 200 launch template versions can be deleted at once.");
  if (versions.some((version) => !/^\d+$/.test(version))) throw invalidValue("A version to delete must be a number.");
  const template = lookUpTemplate(world, input, "write");
  if (!template && world.behaviour.versionDeleteRefusesUnknownTemplate) throw unknownTemplate(input);
  const noTemplate: ResponseError = {
    Code: input.LaunchTemplateId ? "launchTemplateIdDoesNotExist" : "launchTemplateNameDoesNotExist",
    Message: unknownTemplate(input).message,
  };
  const outcomes = [...new Set(versions)].map(
    (version): DeleteLaunchTemplateVersionsResponseErrorItem => ({
      LaunchTemplateId: template?.id ?? input.LaunchTemplateId,
      LaunchTemplateName: template?.name ?? input.LaunchTemplateName,
      VersionNumber: Number(version),
      ResponseError: template ? deletionObstacle(world, template, version) : noTemplate,
    }),
  );
  const deleted = outcomes.filter((outcome) => !outcome.ResponseError);
  if (template && deleted.length > 0) {
    const numbers = deleted.flatMap(({ VersionNumber }) => VersionNumber ?? []);
    world.templates.update(template, { deletedVersions: [...(template.deletedVersions ?? []), ...numbers] });
    wakeStuckFleets(world);
  }
  return {
    SuccessfullyDeletedLaunchTemplateVersions: deleted,
    UnsuccessfullyDeletedLaunchTemplateVersions: outcomes.filter((outcome) => outcome.ResponseError),
  };
}
