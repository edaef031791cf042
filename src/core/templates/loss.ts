// Templates and versions that someone else has deleted. A fleet launches nothing until it is given new ones.
import type { Cause, Reason } from "../../model/reason.ts";
import { type Resource, templateNamed, warn, withTemplate } from "../../model/resource.ts";
import type { ListedVersion, TemplateRecord } from "../../model/templates.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { isUnknownTemplate } from "./make.ts";

/**
 * EC2 does not delete a default version alone, and ours is the one in use. So one listing of all templates shows
 * which need a closer look.
 */
export function suspectTemplates(resource: Resource, { inventory, observedAt }: World): Resource {
  const listing = inventory?.templates;
  return doubting(resource, ({ id, tidied }) => {
    if (!listing || !tidied || observedAt < tidied.at + TIMING.longestLag) return false;
    return listing.find((one) => one.id === id)?.$Default !== String(tidied.default);
  });
}

export function suspectAfter(resource: Resource, refusal: Reason): Resource {
  return doubting(resource, () => isUnknownTemplate(refusal));
}

/** A template of ours that has gone is made again, so a call that missed it is worth another try. */
export function retriedIfOurs({ templates }: Resource, cause: Cause): Cause {
  return templates && isUnknownTemplate(cause) ? { ...cause, canPass: true, isUnknown: true } : cause;
}

function doubting(resource: Resource, isSuspect: (template: TemplateRecord) => boolean): Resource {
  const suspects = resource.templates?.filter((template) => !template.closed && isSuspect(template)) ?? [];
  return suspects.reduce(
    (current, template) => withTemplate(current, { ...template, tidied: undefined, suspect: true }),
    resource,
  );
}

export function loseTemplate(resource: Resource, name: string): Resource {
  const template = templateNamed(resource, name);
  if (!template || template.closed) return resource;
  const versions = template.versions.map((version) => ({ ...version, lost: true as const }));
  const lost = withTemplate(resource, { name, id: template.id, versions, madeAt: template.madeAt, closed: true });
  return warn(lost, "TemplateDeleted", `The launch template ${template.id ?? name} was deleted outside spotkeeper.`);
}

export function loseVersions(resource: Resource, template: TemplateRecord, listed: readonly ListedVersion[]): Resource {
  const shown = listed.map(({ number }) => number);
  const gone = template.versions.filter(({ number, lost }) => !lost && !shown.includes(number));
  if (gone.length === 0) return resource;
  const versions = template.versions.map((one) => (gone.includes(one) ? { ...one, lost: true as const } : one));
  const numbers = gone.map(({ number }) => number).join(", ");
  const message = `Version ${numbers} of the launch template ${template.id} was deleted outside spotkeeper.`;
  return warn(withTemplate(resource, { ...template, versions }), "TemplateDeleted", message);
}
