// A Lambda reads a few members of AWS's large structures. The rest, and all the shapes behind them, are left out of its
// schemas, so they are neither bundled nor parsed. A member stays if any source file that can call AWS has its name.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/lib/package-root.ts";

const CALLERS = ["aws", "backends", "commands", "spec", "store", "watch", "workflow"];

/** Only structures that are used member by member. One that is copied or compared whole must never be listed. */
const BY_MEMBER: Readonly<Record<string, RegExp>> = {
  cloudwatch: /^DescribeAlarms(In|Out)put$/,
  dynamodb: /^(TableDescription|((Put|Get|Update|Delete|BatchGet)Item|Query)(In|Out)put|KeysAndAttributes)$/,
  ec2: /^(Image|Instance|InstanceStatus|InstanceTypeInfo|InstanceNetworkInterface|Reservation|SecurityGroup|Subnet|Volume)$/,
  ecs: /^ContainerInstance$/,
  elasticloadbalancingv2: /^TargetHealthDescription$/,
  sfn: /^ExecutionListItem$/,
};

/** Whether to keep a member, by its service's namespace, its structure's name and its own. */
export type MemberFilter = (namespace: string, structure: string, member: string) => boolean;

export function membersInUse(): MemberFilter {
  const words = new Set(
    CALLERS.flatMap((folder) => {
      const directory = join(packageRoot(), "src", folder);
      const files = readdirSync(directory, { recursive: true, encoding: "utf8" }).filter((name) =>
        name.endsWith(".ts"),
      );
      return files.flatMap((name) => readFileSync(join(directory, name), "utf8").match(/\w+/g) ?? []);
    }),
  );
  return (namespace, structure, member) =>
    words.has(member) || !BY_MEMBER[namespace.replace("com.amazonaws.", "")]?.test(structure);
}

/** A structure's schema is its kind, namespace, name, traits, members' names, their types, and how many are required. */
export function withMembers(schema: unknown[], keeps: MemberFilter): unknown[] {
  const [kind, namespace, name, traits, names, types, ...rest] = schema;
  if (kind !== 3 || !Array.isArray(names) || !Array.isArray(types)) return schema;
  const isKept = (_: unknown, at: number): boolean =>
    at < Number(rest[0] ?? 0) || keeps(String(namespace), String(name), names[at]);
  return [kind, namespace, name, traits, names.filter(isKept), types.filter(isKept), ...rest];
}
