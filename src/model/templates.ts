// The launch templates that a resource owns. A spec says what a version holds, and the record which version that is.
import { digest } from "../lib/digest.ts";
import { memoize } from "../lib/memoize.ts";
import {
  type OwnedTemplate,
  ownedTemplatesOf,
  type Spec,
  type TemplateReference,
  templateConfigsOf,
  templateReferencesOf,
} from "../spec/index.ts";

interface Version {
  /** Of the spec's `launch_template` that it was made from. */
  digest: string;
  number: number;
  /** Someone has deleted it. It is remembered so that its instances do not count as outdated. */
  lost?: true;
}

/** It is on record before it is made, under a name that is never used again. */
export interface TemplateRecord {
  name: string;
  /** Absent until EC2 has answered. */
  id?: string;
  versions: Version[];
  /** The version being made. Its client token is kept so that a second try gets the same one. */
  pending?: { digest: string; token: string };
  /** When its newest version was made, if it was. EC2 may not show that for a while. */
  madeAt: number;
  /** A call to make it or a version went unanswered, and may still land until then. */
  doubtUntil?: number;
  /** Absent while EC2 may have other versions than these, or another default. */
  tidied?: { default: number; at: number };
  /** Something suggests that someone has deleted it, or a version of it. */
  suspect?: true;
  /** When its versions were last listed, other than to tidy them. */
  checkedAt?: number;
  /** It takes no new version: it is being deleted, or someone else has deleted it. */
  closed?: true;
}

/** A version as EC2 lists it. Only one that we made has a digest. */
export interface ListedVersion {
  number: number;
  digest?: string;
}

export type Templates = readonly TemplateRecord[] | undefined;

interface Pin extends Version {
  id: string;
}

export const templateDigest: (template: OwnedTemplate) => string = memoize(digest);

export function templateDigestsOf(spec: Spec): string[] {
  return ownedTemplatesOf(spec).map(templateDigest);
}

function pinsIn(templates: Templates): Pin[] {
  return (templates ?? []).flatMap(({ id, versions }) => (id ? versions.map((version) => ({ ...version, id })) : []));
}

export function pinOf(template: OwnedTemplate, templates: Templates): Pin | undefined {
  return pinsIn(templates).find((pin) => pin.digest === templateDigest(template) && !pin.lost);
}

/** The spec as EC2 is to have it. A template that has no version yet stays as it is, so no read can match it. */
export function pinned(spec: Spec, templates: Templates): Spec {
  if (ownedTemplatesOf(spec).length === 0) return spec;
  const configs = templateConfigsOf(spec).map((config) => {
    const { launch_template: template, ...pools } = config;
    const pin = template && pinOf(template, templates);
    return pin ? { launch_template_specification: referenceTo(pin), ...pools } : config;
  });
  return { ...spec, launch_template_config: configs };
}

/** The reverse of `pinned`: a config that names the version of one of `known` gets that template written out. */
export function unpinned(spec: Spec, known: readonly OwnedTemplate[], templates: Templates): Spec {
  if (known.length === 0) return spec;
  const configs = templateConfigsOf(spec).map((config) => {
    const { launch_template_specification: named, ...pools } = config;
    const template = known.find((one) => {
      const pin = pinOf(one, templates);
      return pin !== undefined && pin.id === named?.id && String(pin.number) === named.version;
    });
    return template ? { launch_template: template, ...pools } : config;
  });
  return { ...spec, launch_template_config: configs };
}

/** Every template version whose instances are as the spec wants them. */
export function currentVersions(spec: Spec, templates: Templates): TemplateReference[] {
  const wanted = templateDigestsOf(spec);
  const ours = pinsIn(templates).filter((pin) => wanted.includes(pin.digest));
  return [...templateReferencesOf(spec), ...ours.map(referenceTo)];
}

function referenceTo({ id, number }: Pin): TemplateReference {
  return { id, version: String(number) };
}
