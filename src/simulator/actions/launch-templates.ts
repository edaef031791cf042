import type { LaunchTemplate, LaunchTemplateVersion } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { Ec2Error, required } from "../errors.ts";
import type { TemplateRow } from "../rows.ts";
import { checkTagSpecifications, describeTagList, tagsFor } from "../tags.ts";
import { findTemplate, findVersion, templateNamed } from "../templates.ts";
import { once } from "../tokens.ts";
import { isLive, type World } from "../world.ts";
import { compileFilters, paginateList } from "./listing.ts";

export function createLaunchTemplate(
  world: World,
  input: Input<"CreateLaunchTemplate">,
): Output<"CreateLaunchTemplate"> {
  const name = required(input.LaunchTemplateName, "LaunchTemplateName");
  const data = required(input.LaunchTemplateData, "LaunchTemplateData");
  const [LaunchTemplateId] = once(world, "CreateLaunchTemplate", input, () => {
    checkTagSpecifications(input.TagSpecifications, "launch-template");
    if (templateNamed(world, name)) {
      throw new Ec2Error("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
    }
    const template = world.templates.insert({
      id: world.random.id("lt"),
      createdAt: world.time,
      name,
      versions: [{ createdAt: world.time, description: input.VersionDescription, data }],
      assumed: false,
      tags: tagsFor(input.TagSpecifications, "launch-template"),
    });
    return [template.id];
  });
  return { LaunchTemplate: describeTemplate(findTemplate(world, { LaunchTemplateId })) };
}

export function createLaunchTemplateVersion(
  world: World,
  input: Input<"CreateLaunchTemplateVersion">,
): Output<"CreateLaunchTemplateVersion"> {
  const template = findTemplate(world, input);
  const [number = "$Latest"] = once(world, "CreateLaunchTemplateVersion", input, () => {
    // A fleet may be launching from an assumed template, so a new version keeps what was assumed about it.
    const source = input.SourceVersion || (template.assumed ? "1" : undefined);
    const data = { ...(source && findVersion(template, source).data), ...input.LaunchTemplateData };
    const versions = [...template.versions, { createdAt: world.time, description: input.VersionDescription, data }];
    world.templates.update(template, { versions });
    return [String(versions.length)];
  });
  return { LaunchTemplateVersion: describeVersion(template, number) };
}

/** Refused while a live fleet names it. EC2 is not known to do that, but a fleet without its template is not modelled. */
export function deleteLaunchTemplate(
  world: World,
  input: Input<"DeleteLaunchTemplate">,
): Output<"DeleteLaunchTemplate"> {
  const template = findTemplate(world, input);
  const isInUse = [...world.fleets.all()]
    .filter(isLive)
    .flatMap(({ config }) => config.LaunchTemplateConfigs ?? [])
    .some(
      ({ LaunchTemplateSpecification: named }) =>
        named?.LaunchTemplateId === template.id || named?.LaunchTemplateName === template.name,
    );
  if (isInUse) throw new Ec2Error("DependencyViolation", "The simulator does not delete the template of a live fleet.");
  world.templates.delete(template.id);
  return { LaunchTemplate: describeTemplate(template) };
}

export function describeLaunchTemplates(
  world: World,
  input: Input<"DescribeLaunchTemplates">,
): Output<"DescribeLaunchTemplates"> {
  const named = [
    ...(input.LaunchTemplateIds ?? []).map((LaunchTemplateId) => findTemplate(world, { LaunchTemplateId })),
    ...(input.LaunchTemplateNames ?? []).map((LaunchTemplateName) => findTemplate(world, { LaunchTemplateName })),
  ];
  const accepts = compileFilters<TemplateRow>(
    input.Filters,
    { "launch-template-name": ({ name }) => name },
    ({ tags }) => tags,
  );
  const templates = (named.length > 0 ? [...new Set(named)] : world.templates.all()).filter(accepts);
  const { items, NextToken } = paginateList(world, input, templates, ({ id }) => id);
  return { LaunchTemplates: items.map(describeTemplate), NextToken };
}

export function describeLaunchTemplateVersions(
  world: World,
  input: Input<"DescribeLaunchTemplateVersions">,
): Output<"DescribeLaunchTemplateVersions"> {
  const template = findTemplate(world, input);
  const versions = (input.Versions ?? template.versions.map((_, index) => String(index + 1)))
    .map((version) => describeVersion(template, version))
    .filter(
      ({ VersionNumber = 0 }) =>
        VersionNumber >= Number(input.MinVersion || 1) && VersionNumber <= Number(input.MaxVersion || VersionNumber),
    );
  const { items, NextToken } = paginateList(world, input, versions, (each) => `${each.VersionNumber}`.padStart(6, "0"));
  return { LaunchTemplateVersions: items, NextToken };
}

function describeTemplate(template: TemplateRow): LaunchTemplate {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    CreateTime: new Date(template.createdAt),
    DefaultVersionNumber: 1,
    LatestVersionNumber: template.versions.length,
    Tags: describeTagList(template.tags),
  };
}

function describeVersion(template: TemplateRow, version: string): LaunchTemplateVersion {
  const { number, createdAt, description, data } = findVersion(template, version);
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    VersionNumber: number,
    VersionDescription: description,
    CreateTime: new Date(createdAt),
    DefaultVersion: number === 1,
    LaunchTemplateData: data,
  };
}
