// From a spec's `launch_template` to a version at EC2. Each call is on record before it is made.
import type { Reason } from "../../model/reason.ts";
import { note, type Resource, templateNamed, withoutTemplate, withTemplate } from "../../model/resource.ts";
import { pinOf, type TemplateRecord, templateDigest, templateDigestsOf } from "../../model/templates.ts";
import { type OwnedTemplate, ownedTemplatesOf, type Spec, same } from "../../spec/index.ts";
import { TIMING } from "../timing.ts";

/** One call to make a version: the template's record before it, and while it is in flight. */
export interface Making {
  before?: TemplateRecord;
  sent: TemplateRecord & Required<Pick<TemplateRecord, "pending">>;
}

export function nextToMake({ templates }: Resource, spec: Spec): OwnedTemplate | undefined {
  return ownedTemplatesOf(spec).find((template) => !pinOf(template, templates));
}

/** Each of a spec's templates gets one of its own at EC2, and takes over one that the spec has no other use for. */
export function making(resource: Resource, spec: Spec, wanted: OwnedTemplate, token: string, now: number): Making {
  const digest = templateDigest(wanted);
  const siblings = templateDigestsOf(spec);
  const open = resource.templates?.filter(({ closed }) => !closed) ?? [];
  const begun = open.find(({ pending }) => pending?.digest === digest);
  const before =
    begun ?? open.find(({ versions }) => versions.every((one) => one.lost || !siblings.includes(one.digest)));
  const template = before ?? { name: `spotkeeper/${resource.name}/${token.slice(0, 12)}`, versions: [] };
  const pending = begun?.pending ?? { digest, token };
  return { before, sent: { ...template, pending, madeAt: now, doubtUntil: now + TIMING.lostCall, tidied: undefined } };
}

export function made(resource: Resource, { before, sent }: Making, id: string, number: number, now: number): Resource {
  const { name, pending } = sent;
  const template = templateNamed(resource, name);
  if (template?.pending?.token !== pending.token) return resource;
  const doubtUntil = same(template, sent) ? before?.doubtUntil : template.doubtUntil;
  const versions = [...template.versions, { digest: pending.digest, number }];
  // A template that one call has made holds nothing else.
  const tidied = before || doubtUntil ? undefined : { default: number, at: now };
  const recorded = withTemplate(resource, { name, id, versions, madeAt: now, doubtUntil, tidied });
  return note(recorded, "TemplateVersioned", `Made version ${number} of the launch template ${id}.`);
}

/** EC2 has clearly refused, so this call made nothing. */
export function notMade(resource: Resource, { before, sent }: Making): Resource {
  if (!same(templateNamed(resource, sent.name), sent)) return resource;
  return before ? withTemplate(resource, before) : withoutTemplate(resource, sent.name);
}

/** A call about a fleet may say so under the fleet's own code, and only in words. */
export function isUnknownTemplate({ reason, message }: Reason): boolean {
  if (/^InvalidLaunchTemplate(Id|Name)\.\w*NotFound/.test(reason)) return true;
  return /\blaunch ?template\b/i.test(message) && /\bnot (exist|find|found)\b/i.test(message);
}

/** EC2 may not know a new template or version for a while. */
export function isNew({ madeAt }: TemplateRecord, now: number): boolean {
  return now < madeAt + TIMING.longestLag;
}

export function isTooNew({ templates = [] }: Resource, refusal: Reason, now: number): boolean {
  return isUnknownTemplate(refusal) && templates.some((template) => isNew(template, now));
}
