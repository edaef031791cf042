// A launch template change reaches only the instances launched after it.
import type { Instance, TemplateVersions } from "../../model/observation.ts";
import { type Spec, templateConfigsOf } from "../../spec/index.ts";

export function followsTemplateVersions(spec: Spec): boolean {
  return templateConfigsOf(spec).some((config) => config.launch_template_specification.version?.startsWith("$"));
}

/** Says which instances run an older version, if any do. */
export function outdatedTemplates(
  spec: Spec,
  instances: readonly Instance[],
  templates: readonly TemplateVersions[],
): string | undefined {
  const outdated = instances.flatMap(({ templateId, facts }) => {
    const template = templates.find(({ id }) => id === templateId);
    const wanted = templateConfigsOf(spec)
      .map((config) => config.launch_template_specification)
      .filter(({ id, name }) => (id ? id === templateId : !template || name === template.name))
      .map(({ version }) => (version === "$Latest" || version === "$Default" ? template?.[version] : version));
    const running = facts.launch_template_version;
    const isCurrent = running === undefined || wanted.includes(running) || wanted.includes(undefined);
    return isCurrent ? [] : [{ running, wanted: wanted[0] }];
  });
  const [first] = outdated;
  if (!first) return undefined;
  const next = first.wanted ? `; new ones get version ${first.wanted}` : ", of a template that is no longer used";
  return `${outdated.length} of ${instances.length} instances run the older launch template version ${first.running}${next}. Taint the fleet to replace them.`;
}
