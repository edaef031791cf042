// Removes the templates and versions that nothing uses. They leave the record first, so that nothing can come to.
import { distinct } from "../../lib/collections.ts";
import {
  note,
  type Resource,
  servingOf,
  specHashesOf,
  templateNamed,
  withBackoff,
  withoutTemplate,
  withTemplate,
} from "../../model/resource.ts";
import type { TaskFor } from "../../model/task.ts";
import { type ListedVersion, type TemplateRecord, templateDigestsOf } from "../../model/templates.ts";
import { templateReferencesOf } from "../../spec/index.ts";
import { backoffAfter, heldUntil } from "../backoff.ts";
import { steadyObservation } from "../fleet/writes.ts";
import type { Need } from "../need.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { loseTemplate, loseVersions } from "./loss.ts";
import { isNew } from "./make.ts";

type Tidying = TaskFor<"TidyTemplate">;

export type TidyCalls = { do: "nothing" } | { do: "delete" } | { do: "prune"; default: number; versions: number[] };

export function templateNeeds(resource: Resource, world: World): Need[] {
  const { templates, paused, backoffs } = resource;
  if (!templates || paused) return [];
  const knowsUse = isUseKnown(resource, world);
  return templates.flatMap((template) => {
    const task = knowsUse ? tidying(resource, template, world) : checking(resource, template, world.now);
    if (!task) return [];
    const notBefore = knowsUse ? (template.doubtUntil ?? 0) : template.madeAt + TIMING.longestLag;
    const wakeAt = Math.max(notBefore, heldUntil(backoffs.templates, world.now) ?? 0);
    return wakeAt > world.now ? { wakeAt } : { task };
  });
}

/**
 * One fleet is in play, and a read shows which versions it names. A record whose fleet has gone may have been restored
 * from a backup, while a fleet that it does not know runs on a later version.
 */
function isUseKnown(resource: Resource, world: World): boolean {
  const { fleets, deleting } = resource;
  if (deleting) return fleets.length === 0;
  const serving = servingOf(resource);
  return serving !== undefined && fleets.length === 1 && steadyObservation(resource, serving, world) !== undefined;
}

/** A rollout that waits for a fleet whose template is gone would never end, so there a loss is looked for unasked. */
function checking({ fleets, deleting }: Resource, template: TemplateRecord, now: number): Tidying | undefined {
  const { name, id, closed, suspect, madeAt, checkedAt = 0 } = template;
  const isDue = suspect || (fleets.length > 1 && now >= Math.max(madeAt, checkedAt) + TIMING.longestLag);
  return isDue && id && !closed && !deleting ? { step: "TidyTemplate", name } : undefined;
}

function tidying(resource: Resource, template: TemplateRecord, world: World): Tidying | undefined {
  const { name, versions, tidied, closed } = template;
  const keep = versionsInUse(resource, template, world);
  if (keep.length === 0) return { step: "TidyTemplate", name, keep };
  const best = defaultAmong(template, keep);
  const isTidy = tidied?.default === best && versions.every(({ number }) => keep.includes(number));
  return closed || best === undefined || isTidy ? undefined : { step: "TidyTemplate", name, keep };
}

/** The serving fleet's come first. */
function versionsInUse(resource: Resource, { id, name, versions }: TemplateRecord, world: World): number[] {
  if (resource.deleting) return [];
  const serving = servingOf(resource);
  const specs = distinct([serving?.applied.spec, ...specHashesOf(resource)]).map((hash) => world.spec(hash));
  const ofSpecs = specs
    .flatMap(templateDigestsOf)
    .flatMap((digest) => versions.filter((one) => one.digest === digest).map(({ number }) => number));
  // Someone may have pointed the fleet, or written a spec, at any version of ours.
  const live = serving && world.observations.get(serving.id)?.spec;
  const named = [...(live ? [live] : []), ...specs]
    .flatMap(templateReferencesOf)
    .filter((reference) => (reference.id ? reference.id === id : reference.name === name))
    .flatMap(({ version }) => (version.startsWith("$") ? versions.map(({ number }) => number) : Number(version)));
  return distinct([...ofSpecs, ...named]);
}

function defaultAmong({ versions }: TemplateRecord, keep: readonly number[]): number | undefined {
  return keep.find((number) => versions.some((one) => one.number === number && !one.lost));
}

/** `listed` is undefined if EC2 does not know the template. It was read before this, so it holds no newer version. */
export function beginTidying(
  resource: Resource,
  { name, keep }: Tidying,
  listed: readonly ListedVersion[] | undefined,
  now: number,
): { resource: Resource; calls: TidyCalls } {
  const template = templateNamed(resource, name);
  const only = (next: Resource): ReturnType<typeof beginTidying> => ({ resource: next, calls: { do: "nothing" } });
  if (!template) return only(resource);
  // EC2 would answer that a version which is too new does not exist, and keep it.
  const isUnlisted = ({ number, lost }: TemplateRecord["versions"][number]): boolean =>
    !lost && !keep?.includes(number) && !listed?.some((one) => one.number === number);
  const isTooSoon = !listed || !keep || (keep.length > 0 && template.versions.some(isUnlisted));
  if (isTooSoon && isNew(template, now)) return only(postponeTidying(resource, now));
  const answered = withBackoff(resource, "templates", undefined);
  if (!listed) return only(keep?.length === 0 ? withoutTemplate(answered, name) : loseTemplate(answered, name));
  if (!keep) {
    const seen = { ...template, suspect: undefined, checkedAt: now };
    return only(loseVersions(withTemplate(answered, seen), seen, listed));
  }

  const versions = template.versions.filter(({ number }) => keep.includes(number));
  const rest = {
    ...template,
    versions,
    pending: undefined,
    tidied: undefined,
    doubtUntil: undefined,
    suspect: undefined,
  };
  if (keep.length === 0)
    return { resource: withTemplate(resource, { ...rest, closed: true }), calls: { do: "delete" } };
  const dropped = withTemplate(resource, rest);
  const checked = isNew(template, now) ? dropped : loseVersions(dropped, rest, listed);
  const best = defaultAmong(templateNamed(checked, name) ?? rest, keep);
  if (best === undefined) return only(checked);
  const known = template.versions.flatMap(({ number, lost }) => (lost ? [] : number));
  const ours = listed.flatMap(({ number, digest }) => (digest ? number : []));
  const unused = distinct([...ours, ...known]).filter((number) => !keep.includes(number));
  return { resource: checked, calls: { do: "prune", default: best, versions: unused } };
}

export function tidied(resource: Resource, name: string, calls: TidyCalls, now: number): Resource {
  const template = templateNamed(resource, name);
  if (!template || calls.do === "nothing") return resource;
  const done = withBackoff(resource, "templates", undefined);
  const what = `the launch template ${template.id ?? name}`;
  if (calls.do === "delete") return note(withoutTemplate(done, name), "TemplateTidied", `Deleted ${what}.`);
  const recorded = withTemplate(done, { ...template, tidied: { default: calls.default, at: now } });
  return calls.versions.length === 0
    ? recorded
    : note(recorded, "TemplateTidied", `Deleted version ${calls.versions.slice(0, 10).join(", ")} of ${what}.`);
}

/** EC2 does not show it yet, which is no failure. */
export function postponeTidying(resource: Resource, now: number): Resource {
  const cause = { reason: "TemplateNotShown", message: "EC2 does not show a new launch template yet." };
  return withBackoff(resource, "templates", backoffAfter(resource.backoffs.templates, cause, now, "quick"));
}
