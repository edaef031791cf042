// Systems Manager API reference: `GetParameter` and `PutParameter`.
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import type { ParameterVersion } from "../rows.ts";
import type { ParameterOptions } from "../types.ts";
import type { World } from "../world.ts";

const NAME = /^[\w./-]+$/;
const SELECTOR = /^(arn:[^/]*:parameter(?=\/))?([^:]*)(?::([\w.-]+))?$/;

/** A few of AWS's public parameters, with images of our own. */
const PUBLIC_IMAGES = new Map([
  ["/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64", "ami-0a12023a12023a120"],
  ["/aws/service/ami-amazon-linux-latest/al2023-ami-minimal-kernel-default-x86_64", "ami-0a12023b12023b120"],
  ["/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id", "ami-0ec52023ec52023e0"],
]);

/** Oldest first, and empty if there is no such parameter. */
function versionsOf(world: World, name: string): readonly ParameterVersion[] {
  const value = PUBLIC_IMAGES.get(name);
  return world.parameters.get(name)?.versions ?? (value ? [{ value, at: 0 }] : []);
}

/** Adds a version, or with null deletes them all. */
export function setParameter(world: World, name: string, value: string | null, options: ParameterOptions): void {
  const versions = value === null ? [] : [...versionsOf(world, name), { ...options, value, at: world.time }];
  const row = world.parameters.get(name);
  if (row) world.parameters.update(row, { versions });
  else world.parameters.insert({ id: name, createdAt: world.time, versions });
}

function checkName(name: string): void {
  if (NAME.test(name)) return;
  throw new Ec2Error("ValidationException", "Parameter name: only letters, numbers and .-_/ are allowed.");
}

function arnOf({ region, accountId }: World, name: string): string {
  const owner = name.startsWith("/aws/") ? "" : accountId;
  return `arn:aws:ssm:${region}:${owner}:parameter/${name.replace(/^\//, "")}`;
}

export function getParameter(world: World, input: Input<"GetParameter">): Output<"GetParameter"> {
  const [, arn, name = "", selector] = SELECTOR.exec(input.Name ?? "") ?? [];
  checkName(name);
  const versions = versionsOf(world, name);
  if (versions.length === 0 || (arn && arn + name !== arnOf(world, name))) throw new Ec2Error("ParameterNotFound", "");
  const labelled = versions.findLastIndex(({ labels }) => selector === undefined || labels?.includes(selector));
  const number = /^\d+$/.test(selector ?? "") ? Number(selector) : labelled + 1;
  const version = versions[number - 1];
  if (!version) throw new Ec2Error("ParameterVersionNotFound", "");
  const { value, type = "String", at } = version;
  return {
    Parameter: {
      Name: name,
      Type: type,
      Value: type === "SecureString" && !input.WithDecryption ? btoa(`encrypted ${number}`) : value,
      Version: number,
      Selector: selector && `:${selector}`,
      LastModifiedDate: new Date(at),
      ARN: arnOf(world, name),
      DataType: "text",
    },
  };
}

export function putParameter(world: World, input: Input<"PutParameter">): Output<"PutParameter"> {
  const { Name = "", Value, Overwrite } = input;
  checkName(Name);
  if (/^\/?(aws|ssm)/i.test(Name)) throw new Ec2Error("AccessDeniedException", "No access to reserved parameter name.");
  const earlier = versionsOf(world, Name);
  if (earlier.length > 0 && !Overwrite) throw new Ec2Error("ParameterAlreadyExists", "The parameter already exists.");
  if (!Value || (earlier.length === 0 && !input.Type)) {
    throw new Ec2Error("ValidationException", "A parameter needs a value, and a new one a type.");
  }
  setParameter(world, Name, Value, { type: input.Type ?? earlier.at(-1)?.type });
  return { Version: earlier.length + 1, Tier: "Standard" };
}
