// A launch template change reaches only the instances launched after it.
import type { Instance, TemplateVersions } from "../../model/observation.ts";
import { type Spec, templateConfigsOf } from "../../spec/index.ts";

export function followsTemplateVersions(spec: Spec): boolean {
  return templateConfigsOf(spec).some((config) => config.launch_template_specification.version?.startsWith("$"));
}

export function runsOlderTemplate(spec: Spec, instance: Instance, templates: readonly TemplateVersions[]): boolean {
  const wanted = versionsFor(spec, instance, templates);
  const running = instance.facts.launch_template_version;
  return running !== undefined && !wanted.includes(running) && !wanted.includes(undefined);
}

/** Says which instances run an older version, if any do. */
export function outdatedTemplates(
  spec: Spec,
  instances: readonly Instance[],
  templates: readonly TemplateVersions[],
): string | undefined {
  const outdated = instances.filter((instance) => runsOlderTemplate(spec, instance, templates));
  const [first] = outdated;
  if (!first) return undefined;
  const [wanted] = versionsFor(spec, first, templates);
  const next = wanted ? `; new ones get version ${wanted}` : ", of a template that is no longer used";
  return `${outdated.length} of ${instances.length} instances run the older launch template version ${first.facts.launch_template_version}${next}. Taint the fleet to replace them.`;
}

/** The versions that the spec names of the template that launched this instance. Undefined stands for one not known. */
function versionsFor(
  spec: Spec,
  { templateId }: Instance,
  templates: readonly TemplateVersions[],
): (string | undefined)[] {
  const template = templates.find(({ id }) => id === templateId);
  return templateConfigsOf(spec)
    .map((config) => config.launch_template_specification)
    .filter(({ id, name }) => (id ? id === templateId : !template || name === template.name))
    .map(({ version }) => (version === "$Latest" || version === "$Default" ? template?.[version] : version));
}
