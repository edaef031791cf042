// The fleets that both tools manage. Attribute names are the same in both, so one object serves as either's input.
import { mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { chunks } from "../../src/lib/collections.ts";

const SIZES = ["large", "xlarge", "2xlarge"];
const FLEETS_PER_FILE = 500;

export interface Fleet {
  name: string;
  spec: Record<string, unknown>;
}

export const FLEET_SHAPE = "two launch specifications, two instances, and tags on the fleet and its instances";

/** No two have the same spec, so nothing is saved by sharing one. */
export function fleetAt(index: number, size: string | undefined = SIZES[index % SIZES.length]): Fleet {
  const name = `bench-${String(index).padStart(5, "0")}`;
  const launch_specification = ["m5", "c5"].map((family) => ({
    ami: "ami-000000000000000a1",
    instance_type: `${family}.${size}`,
    subnet_id: "subnet-0000000000000000a",
    availability_zone: "us-east-1a",
    tags: { service: name },
  }));
  const iam_fleet_role = "arn:aws:iam::111122223333:role/fleet-role";
  return { name, spec: { iam_fleet_role, target_capacity: 2, tags: { Name: name }, launch_specification } };
}

export function fleets(count: number): Fleet[] {
  return Array.from({ length: count }, (_, index) => fleetAt(index));
}

/** Answers a new directory of spec files. */
export async function writeSpecFiles(scratch: string, all: readonly Fleet[]): Promise<string> {
  const directory = await mkdtemp(join(scratch, "specs-"));
  for (const [index, some] of chunks(all, FLEETS_PER_FILE).entries()) {
    await writeFile(join(directory, `${index}.yaml`), some.map((fleet) => stringify(fleet)).join("---\n"));
  }
  return directory;
}
