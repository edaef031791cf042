// A launch template change reaches only the instances launched after it.
import type { Instance, TemplateVersions } from "../../model/observation.ts";
import { type Spec, type TemplateReference, templateReferencesOf } from "../../spec/index.ts";

/** The versions that count as current. */
type References = readonly TemplateReference[];

export function followsTemplateVersions(spec: Spec): boolean {
  return templateReferencesOf(spec).some(({ version }) => version?.startsWith("$"));
}

export function runsOlderTemplate(
  current: References,
  instance: Instance,
  templates: readonly TemplateVersions[],
): boolean {
  const wanted = versionsFor(current, instance, templates);
  const running = instance.facts.launch_template_version;
  return running !== undefined && !wanted.includes(running) && !wanted.includes(undefined);
}

/** Says which instances run an older version, if any do. */
export function outdatedTemplates(
  current: References,
  instances: readonly Instance[],
  templates: readonly TemplateVersions[],
): string | undefined {
  const outdated = instances.filter((instance) => runsOlderTemplate(current, instance, templates));
  const [first] = outdated;
  if (!first) return undefined;
  const [wanted] = versionsFor(current, first, templates);
  const next = wanted ? `; new ones get version ${wanted}` : ", of a template that is no longer used";
  return `${outdated.length} of ${instances.length} instances run the older launch template version ${first.facts.launch_template_version}${next}. Taint the fleet to replace them.`;
}

/** The current versions of the template that launched this instance. Undefined stands for one not known. */
function versionsFor(
  current: References,
  { templateId }: Instance,
  templates: readonly TemplateVersions[],
): (string | undefined)[] {
  const template = templates.find(({ id }) => id === templateId);
  return current
    .filter(({ id, name }) => (id ? id === templateId : !template || name === template.name))
    .map(({ version }) => (version === "$Latest" || version === "$Default" ? template?.[version] : version));
}
