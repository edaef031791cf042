import type { Ec2 } from "../aws/ec2.ts";
import { instancesWhere } from "../aws/instances.ts";
import type { Kind } from "../spec/index.ts";
import { findOwner } from "../store/owners.ts";
import { type RecordPage, readRecord } from "../store/records.ts";
import type { CorePorts } from "../workflow/world.ts";
import { invalidField } from "./refusal.ts";

/** The resource whose fleet launched an instance, as a page of one or none. EC2 is asked, since records hold no instances. */
export async function recordsWithInstance(
  { table, ec2, backends }: CorePorts & { ec2: Ec2 },
  kind: Kind,
  id: string,
): Promise<RecordPage> {
  if (!/^i-[0-9a-f]{8,17}$/.test(id))
    throw invalidField("instance", "Give a whole instance id, such as i-0123456789abcdef0.");
  const [instance] = await instancesWhere(ec2, "instance-id", [id]);
  const [launcher] = backends.flatMap(
    (backend) => (instance && backend.kind === kind && backend.launcherOf(instance)) || [],
  );
  const owner = launcher === undefined ? undefined : await findOwner(table, launcher);
  const record = owner && (await readRecord(table, owner));
  return { items: record && record.uid === owner?.uid ? [record] : [], unreadable: [] };
}
