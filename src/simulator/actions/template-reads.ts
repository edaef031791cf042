import type { LaunchTemplate, LaunchTemplateVersion } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import type { TemplateRow } from "../rows.ts";
import { describeTagList } from "../tags.ts";
import {
  type Access,
  defaultNumberOf,
  findTemplate,
  findVersion,
  type NumberedVersion,
  numberOf,
  visibleTemplate,
  visibleVersions,
} from "../templates.ts";
import type { World } from "../world.ts";
import { checkPageSize, compileFilters, type Paging, paginateList } from "./listing.ts";

const MAX_PAGE = 200;

function pagingOf(input: Paging): Paging {
  checkPageSize(input, 1, MAX_PAGE);
  return { MaxResults: input.MaxResults ?? MAX_PAGE, NextToken: input.NextToken };
}

function listTemplates(world: World): TemplateRow[] {
  const rows = [...world.templates.all(), ...world.deletedTemplates.all()];
  return rows.flatMap(({ id }) => visibleTemplate(world, id, "read") ?? []);
}

export function describeLaunchTemplates(
  world: World,
  input: Input<"DescribeLaunchTemplates">,
): Output<"DescribeLaunchTemplates"> {
  const named = [
    ...(input.LaunchTemplateIds ?? []).map((LaunchTemplateId) => ({ LaunchTemplateId })),
    ...(input.LaunchTemplateNames ?? []).map((LaunchTemplateName) => ({ LaunchTemplateName })),
  ].map((reference) => findTemplate(world, reference, "read"));
  const accepts = compileFilters<TemplateRow>(
    input.Filters,
    { "launch-template-name": ({ name }) => name },
    ({ tags }) => tags,
  );
  const templates = (named.length > 0 ? [...new Set(named)] : listTemplates(world)).filter(accepts);
  const { items, NextToken } = paginateList(world, pagingOf(input), templates, ({ id }) => id);
  return { LaunchTemplates: items.map((template) => describeTemplate(world, template, "read")), NextToken };
}

export function describeLaunchTemplateVersions(
  world: World,
  input: Input<"DescribeLaunchTemplateVersions">,
): Output<"DescribeLaunchTemplateVersions"> {
  const template = findTemplate(world, input, "read");
  const named = input.Versions?.map((version) => findVersion(world, template, version, "read"));
  const accepts = compileFilters<NumberedVersion>(input.Filters, {
    "is-default-version": ({ number }) => String(number === defaultNumberOf(template)),
    "image-id": ({ data }) => data.ImageId,
  });
  const versions = (named ?? visibleVersions(world, template, "read"))
    .filter(({ number }) => number >= Number(input.MinVersion || 1) && number <= Number(input.MaxVersion || number))
    .filter(accepts);
  const keyOf = ({ number }: NumberedVersion): string => String(number).padStart(6, "0");
  const { items, NextToken } = paginateList(world, pagingOf(input), versions, keyOf);
  return { LaunchTemplateVersions: items.map((version) => describeVersion(template, version)), NextToken };
}

export function describeTemplate(world: World, template: TemplateRow, access: Access): LaunchTemplate {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    CreateTime: new Date(template.createdAt),
    DefaultVersionNumber: defaultNumberOf(template),
    LatestVersionNumber: numberOf(world, template, "$Latest", access),
    Tags: describeTagList(template.tags),
  };
}

export function describeVersion(template: TemplateRow, version: NumberedVersion): LaunchTemplateVersion {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    VersionNumber: version.number,
    VersionDescription: version.description,
    CreateTime: new Date(version.createdAt),
    DefaultVersion: version.number === defaultNumberOf(template),
    LaunchTemplateData: version.data,
  };
}
