// Mappings for values that EC2 wraps in lists of objects.
import { isReservedTag, type Tags } from "../codecs/collections.ts";
import type { Reading } from "../reading.ts";
import type { Fields, Mapping } from "../table.ts";
import { isBlank, isFields, join, kindOf, members } from "../values.ts";
import { claimsOf, getAt, readValue, reportUnclaimed, setAt } from "./fields.ts";

/** The objects of a list, with their paths. Members of any other type are reported. */
export function objectsIn(list: unknown, path: string, reading: Reading): [Fields, string][] {
  return members(list, path).filter((entry): entry is [Fields, string] => {
    const [member, at] = entry;
    if (isBlank(member)) return false;
    if (!isFields(member)) reading.fault(at, `must be an object, not ${kindOf(member)}`);
    return isFields(member);
  });
}

/** `["a"]` as `[{key: "a"}]`. */
export function wrappedList(path: string, key: string): Mapping {
  const claims = claimsOf([key]);
  return {
    path,
    write(values: string[], target): void {
      setAt(
        target,
        path,
        values.map((value) => ({ [key]: value })),
      );
    },
    read(source, at, reading, codec): unknown {
      const values = objectsIn(getAt(source, path), join(at, path), reading).map(([member, memberPath]) => {
        reportUnclaimed(member, claims, memberPath, reading);
        return member[key];
      });
      return readValue(codec, values, join(at, path), reading);
    },
  };
}

const TAG_KEYS = claimsOf(["Key", "Value"]);
const SPECIFICATION_KEYS = claimsOf(["ResourceType", "Tags"]);

function readTagList(list: unknown, path: string, reading: Reading): [string, unknown][] {
  return objectsIn(list, path, reading).flatMap(([tag, at]): [string, unknown][] => {
    reportUnclaimed(tag, TAG_KEYS, at, reading);
    if (typeof tag.Key !== "string" && typeof tag.Key !== "number") return reading.fault(at, "has no Key") ?? [];
    return isReservedTag(String(tag.Key)) ? [] : [[String(tag.Key), tag.Value ?? ""]];
  });
}

/** Sent as `TagSpecifications`. An answer lists a fleet's or request's current tags as `Tags`, which wins. */
export function tagSpecification(resourceType: string): Mapping {
  const readSpecifications = (list: unknown, path: string, reading: Reading): [string, unknown][] =>
    objectsIn(list, path, reading).flatMap(([specification, at]) => {
      reportUnclaimed(specification, SPECIFICATION_KEYS, at, reading);
      if (specification.ResourceType === resourceType) return readTagList(specification.Tags, `${at}.Tags`, reading);
      if (!isBlank(specification.Tags)) reading.fault(at, `EC2 takes only tags of ResourceType ${resourceType} here`);
      return [];
    });
  return {
    path: "TagSpecifications",
    claims: ["Tags"],
    write(tags: Tags, target): void {
      const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
      target.TagSpecifications = [
        ...((target.TagSpecifications ?? []) as Fields[]),
        { ResourceType: resourceType, Tags },
      ];
    },
    read(source, at, reading, codec): unknown {
      const key = source.Tags === undefined || source.Tags === null ? "TagSpecifications" : "Tags";
      const pairs = (key === "Tags" ? readTagList : readSpecifications)(source[key], join(at, key), reading);
      return readValue(codec, Object.fromEntries(pairs), join(at, key), reading);
    },
  };
}
