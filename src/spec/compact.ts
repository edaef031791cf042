// From the canonical form back to what a person would write.
import { asPlainUserData } from "./codecs/user-data.ts";
import { type Spec, tableOf } from "./spec.ts";
import { type Attribute, type Fields, nestedTable, type Table, type UserData } from "./table.ts";
import { isBlank, isFields, own, same, stableJson } from "./values.ts";

function compactBlock(table: Table, block: Fields): Fields {
  const compact: Fields = {};
  for (const [name, attribute] of table.entries) {
    for (const spelling of Object.keys(attribute.spellings ?? {})) {
      if (block[spelling] !== undefined) compact[spelling] = block[spelling];
    }
    const value = block[name];
    if (value === undefined || same(value, attribute.default)) continue;
    const nested = nestedTable(attribute);
    if (!nested) compact[name] = value;
    else if (Array.isArray(value)) compact[name] = value.map((member) => compactNested(nested, member));
    else compact[name] = compactNested(nested, value as Fields);
  }
  return compact;
}

/** A block of nothing but defaults, such as a range of `{min: 0}` or an interface of `{device_index: 0}`, must not vanish. */
function compactNested(table: Table, block: Fields): Fields {
  const compact = compactBlock(table, block);
  return isBlank(compact) ? block : compact;
}

/** The spec without its defaults, in the order of the reference. It parses to the same canonical form. */
export function compactSpec(spec: Spec | Fields): Fields {
  return compactBlock(tableOf(spec), spec);
}

/** The name under which an attribute takes a list that stands for one entry per value, if it has one. */
function listSpelling(name: string, attribute: Attribute): string | undefined {
  const spellings = Object.entries({ [name]: attribute, ...attribute.spellings });
  return spellings.find(([, { codec }]) => codec.shape.type === "string" && codec.shape.list)?.[0];
}

/** Makes one entry of those that differ in nothing but the attribute `name`. */
function foldOn(entries: Fields[], name: string, spelling: string): Fields[] {
  const groups = new Map<unknown, { first: Fields; values: unknown[] }>();
  for (const entry of entries) {
    const key = typeof entry[name] === "string" ? stableJson({ ...entry, [name]: undefined }) : entry;
    const group = groups.get(key) ?? { first: entry, values: [] };
    group.values.push(entry[name]);
    groups.set(key, group);
  }
  return [...groups.values()].map(({ first, values }) => {
    if (values.length === 1) return first;
    // Subnets and zones get commas, as in Terraform.
    const list = spelling === name ? values.sort().join(", ") : values.sort();
    return Object.fromEntries(Object.entries(first).map((field) => (field[0] === name ? [spelling, list] : field)));
  });
}

function foldBlock(table: Table, block: Fields): Fields {
  const folded = { ...block };
  for (const [name, attribute] of table.entries) {
    const [nested, value] = [nestedTable(attribute), block[name]];
    if (nested && isFields(value)) folded[name] = foldBlock(nested, value);
    if (!nested || !Array.isArray(value) || !value.every(isFields)) continue;
    // Places before types, so that a pool that one type lacks splits off that type alone.
    folded[name] = nested.entries.reduceRight(
      (entries, [inner, each]) => {
        const spelling = listSpelling(inner, each);
        return spelling ? foldOn(entries, inner, spelling) : entries;
      },
      value.map((member) => foldBlock(nested, member)),
    );
  }
  return folded;
}

/** Writes pools that differ only in type, subnet or zone as one entry with lists. The canonical form is the same. */
export function foldPools(spec: Fields): Fields {
  return foldBlock(tableOf(spec), spec);
}

function inlineLaunch(launch: Fields, userData: UserData): Fields {
  const entries = Object.entries(launch).map(([name, value]) => {
    const base64 = name === "user_data_sha256" ? own(userData, String(value)) : undefined;
    if (base64 === undefined) return [name, value];
    const plain = asPlainUserData(base64);
    return plain === undefined ? ["user_data_base64", base64] : ["user_data", plain];
  });
  return Object.fromEntries(entries);
}

/** Replaces each hash that `userData` knows with its content. Takes a canonical or a compact spec. */
export function inlineUserData(spec: Spec | Fields, userData: UserData): Fields {
  const { launch_specification: launches, launch_template_config: configs } = spec as Fields;
  const inConfig = (config: Fields): Fields =>
    isFields(config.launch_template)
      ? { ...config, launch_template: inlineLaunch(config.launch_template, userData) }
      : config;
  if (Array.isArray(configs)) return { ...spec, launch_template_config: configs.filter(isFields).map(inConfig) };
  if (!Array.isArray(launches)) return inlineLaunch(spec, userData);
  return { ...spec, launch_specification: launches.filter(isFields).map((launch) => inlineLaunch(launch, userData)) };
}
