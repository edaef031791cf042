// An `aws_launch_template`, written from the very request that we would send, so that the two cannot differ.
import { type OwnedTemplate, toTemplateData } from "../spec/index.ts";
import type { Fields } from "../spec/table.ts";
import { isFields } from "../spec/values.ts";
import { argumentFor } from "./fields.ts";
import { asText, Block, type Body, call } from "./hcl.ts";
import { type Source, userDataOf } from "./source.ts";

export function templateBody(source: Source, template: OwnedTemplate): Body {
  if (template.root_block_device && !source.root_devices[template.ami])
    throw new Error(`The API did not name the root device of ${template.ami}.`);
  const userData = (hash: string): string => userDataOf(source, hash) ?? "";
  return argumentsOf({ ...toTemplateData(template, { rootDevices: source.root_devices, userData }) });
}

function argumentsOf(members: Fields): Body {
  return Object.fromEntries(Object.entries(members).map(([name, value]) => [argumentFor(name), valueFor(name, value)]));
}

function valueFor(member: string, value: unknown): unknown {
  if (member === "Tags") return Object.fromEntries((value as Fields[]).map(({ Key, Value }) => [Key, Value]));
  const script = member === "UserData" && asText(String(value));
  if (script) return call("base64encode", script);
  const blocks = [value].flat().filter(isFields);
  return blocks.length > 0 ? blocks.map((fields) => new Block(argumentsOf(fields))) : value;
}
