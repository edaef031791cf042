// The attributes that no request carries: they are set on an instance once it has launched.
import { instanceTable } from "./attributes/instance.ts";
import { getAt, setAt } from "./ec2/fields.ts";
import type { Spec } from "./spec.ts";
import { type Fields, nestedTable } from "./table.ts";
import { isBlank } from "./values.ts";

/** Plain values by their paths in a spec, such as `metadata_options.http_tokens`. */
export type InstanceSettings = Readonly<Record<string, unknown>>;

const ATTRIBUTES = instanceTable.entries.filter(([, { onInstance }]) => onInstance);

const LEAVES = ATTRIBUTES.flatMap(([name, attribute]) => {
  const { ec2, usual, isRestored } = attribute.onInstance ?? {};
  const inner = nestedTable(attribute)?.entries;
  if (!inner) return { path: name, ec2: `${ec2}`, usual, isRestored };
  return inner.map(([key, leaf]) => ({
    path: `${name}.${key}`,
    ec2: `${ec2}.${leaf.ec2}`,
    usual: getAt(usual, key),
    isRestored,
  }));
});

export const INSTANCE_SETTING_FIELDS: readonly string[] = ATTRIBUTES.map(([name]) => name);

function collect(pick: (leaf: (typeof LEAVES)[number]) => unknown): InstanceSettings {
  const settings: Fields = {};
  for (const leaf of LEAVES) {
    const value = pick(leaf);
    if (!isBlank(value)) settings[leaf.path] = value;
  }
  return settings;
}

/** Those that the spec names. The rest are nobody's concern. */
export function instanceSettingsOf(spec: Spec): InstanceSettings {
  return collect(({ path }) => getAt(spec, path));
}

/** `spec` with exactly these. */
export function withInstanceSettings(spec: Spec, settings: InstanceSettings): Spec {
  const fields = Object.fromEntries(Object.entries(spec).filter(([name]) => !INSTANCE_SETTING_FIELDS.includes(name)));
  for (const [path, value] of Object.entries(collect((leaf) => settings[leaf.path]))) setAt(fields, path, value);
  return fields as Spec;
}

/** What an edit asks of the instances that already run. */
export function editedInstanceSettings(from: Spec, to: Spec): InstanceSettings {
  return collect(({ path, usual, isRestored }) => {
    const [before, after] = [getAt(from, path), getAt(to, path)];
    return before === after ? undefined : (after ?? (isRestored ? usual : undefined));
  });
}

/** Those that an instance would not have unless someone, or its AMI, had chosen them. */
export function unusualInstanceSettings(settings: InstanceSettings): InstanceSettings {
  return collect(({ path, usual }) => (settings[path] === usual ? undefined : settings[path]));
}

/** From one instance of `DescribeInstances`. */
export function fromInstanceDescription(instance: object): InstanceSettings {
  return collect(({ ec2 }) => getAt(instance, ec2));
}

/** The same, in the shape in which EC2 describes them. */
export function toInstanceDescription(settings: InstanceSettings): Fields {
  const description: Fields = {};
  for (const { path, ec2 } of LEAVES) if (settings[path] !== undefined) setAt(description, ec2, settings[path]);
  return description;
}
