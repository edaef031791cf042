// After a restore, a fleet of ours may run on template versions that its record has never heard of.
import type { Resource } from "../../model/resource.ts";
import type { TemplateRecord } from "../../model/templates.ts";

/** What was found takes the place of whatever the record has for the same template, or for the same content. */
export function adoptTemplates(resource: Resource, found: readonly TemplateRecord[]): Resource {
  if (found.length === 0) return resource;
  const digests = found.flatMap(({ versions }) => versions.map(({ digest }) => digest));
  const others = (resource.templates ?? [])
    .filter(({ name }) => !found.some((one) => one.name === name))
    .map((template) => ({
      ...template,
      versions: template.versions.filter(({ digest }) => !digests.includes(digest)),
    }));
  return { ...resource, templates: [...found, ...others] };
}
