// From the canonical form back to what a person would write.
import { asPlainUserData } from "./codecs/user-data.ts";
import { type Spec, tableOf } from "./spec.ts";
import { type Fields, nestedTable, type Table, type UserData } from "./table.ts";
import { isBlank, isFields, own, same } from "./values.ts";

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
    else if (Array.isArray(value)) compact[name] = value.map((member) => compactBlock(nested, member));
    else {
      // A required range of `{min: 0}` would otherwise vanish.
      const inner = compactBlock(nested, value as Fields);
      compact[name] = isBlank(inner) ? value : inner;
    }
  }
  return compact;
}

/** The spec without its defaults, in the order of the reference. It parses to the same canonical form. */
export function compactSpec(spec: Spec | Fields): Fields {
  return compactBlock(tableOf(spec), spec);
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
  const { launch_specification: launches } = spec as Fields;
  if (!Array.isArray(launches)) return inlineLaunch(spec, userData);
  return { ...spec, launch_specification: launches.filter(isFields).map((launch) => inlineLaunch(launch, userData)) };
}
