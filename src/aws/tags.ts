import { CreateTagsCommand, DeleteTagsCommand, DescribeTagsCommand, type ResourceType } from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import { IDS_PER_TAG_CALL, type TagChanges } from "../model/tags.ts";
import { type Ec2, readPages } from "./ec2.ts";

/** Removing first keeps a resource that is near EC2's tag limit under it. */
export async function changeTags(ec2: Ec2, ids: readonly string[], changes: TagChanges): Promise<void> {
  const entries = Object.entries(changes);
  const removed = entries.flatMap(([Key, Value]) => (Value === null ? { Key } : []));
  const set = entries.flatMap(([Key, Value]) => (Value === null ? [] : { Key, Value }));
  for (const Resources of chunks(ids, IDS_PER_TAG_CALL)) {
    // With no keys, EC2 would delete every tag.
    if (removed.length > 0) await ec2.send(new DeleteTagsCommand({ Resources, Tags: removed }));
    if (set.length > 0) await ec2.send(new CreateTagsCommand({ Resources, Tags: set }));
  }
}

/** Fleets cannot be described by tag. This call finds them, and has a rate limit of its own. */
export function idsTagged(ec2: Ec2, type: ResourceType, key: string, value: string): Promise<string[]> {
  const Filters = Object.entries({ "resource-type": type, key, value }).map(([Name, one]) => ({ Name, Values: [one] }));
  return readPages(
    (NextToken) => ec2.send(new DescribeTagsCommand({ Filters, MaxResults: 1000, NextToken })),
    (answer) => (answer.Tags ?? []).flatMap((tag) => tag.ResourceId ?? []),
  );
}
