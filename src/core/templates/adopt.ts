// After a restore, a fleet of ours may run on template versions that its record has never heard of.
import type { Resource } from "../../model/resource.ts";
import type { TemplateRecord } from "../../model/templates.ts";

/**
 * What was found takes the place of whatever the record has for the same template, or for the same content. Content is only
 * made twice if its first version was lost, and the instances of that one are as good as new ones.
 */
export function adoptTemplates(resource: Resource, found: readonly TemplateRecord[]): Resource {
  if (found.length === 0) return resource;
  const { templates = [] } = resource;
  const digests = found.flatMap(({ versions }) => versions.map(({ digest }) => digest));
  const known = templates.map((template) => ({
    ...template,
    versions: template.versions.map((one) => (digests.includes(one.digest) ? { ...one, lost: true as const } : one)),
  }));
  const adopted = found.map((template) => {
    const numbers = template.versions.map(({ number }) => number);
    const { versions = [] } = known.find(({ name }) => name === template.name) ?? {};
    const lost = versions.filter(({ number, lost }) => lost && !numbers.includes(number));
    return { ...template, versions: [...lost, ...template.versions] };
  });
  return {
    ...resource,
    templates: [...adopted, ...known.filter(({ name }) => !found.some((one) => one.name === name))],
  };
}
