import { CreateTagsCommand, DeleteTagsCommand } from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import type { Tags } from "../reconcile/world.ts";
import type { Ec2 } from "./ec2.ts";

const IDS_PER_CALL = 500;

export async function createTags(ec2: Ec2, ids: readonly string[], tags: Tags): Promise<void> {
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  if (Tags.length === 0) return;
  for (const Resources of chunks(ids, IDS_PER_CALL)) await ec2.send(new CreateTagsCommand({ Resources, Tags }));
}

export async function deleteTags(ec2: Ec2, ids: readonly string[], keys: readonly string[]): Promise<void> {
  // With no keys, EC2 would delete every tag.
  if (keys.length === 0) return;
  const Tags = keys.map((Key) => ({ Key }));
  for (const Resources of chunks(ids, IDS_PER_CALL)) await ec2.send(new DeleteTagsCommand({ Resources, Tags }));
}
