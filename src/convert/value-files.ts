// Files of values: Terraform's variables and outputs, CloudFormation's parameters, or a plain map.
import { isTerraformOutput } from "../files/terraform-outputs.ts";
import { parseJson, parseYaml } from "./documents.ts";
import { Fault, varFlag } from "./fault.ts";
import { constantScope, evaluate } from "./hcl/evaluate.ts";
import { parseFile } from "./hcl/parse.ts";
import { attributeOf } from "./hcl/syntax.ts";
import { Budget } from "./limits.ts";
import { get, itemsOf, membersOf, plainOf, type Tree, textOf, treeAt, valueOfTree } from "./tree.ts";
import type { FileValue } from "./vars.ts";

/** How a stack's description shows a `NoEcho` parameter. */
const MASKED = /^\*{4,}$/;

export function parseValuesFile(file: string, text: string): Map<string, FileValue> {
  const isYaml = /\.ya?ml$/i.test(file);
  if (!isYaml && !/^\s*[[{]/.test(text)) return variablesIn(file, text);
  const document = isYaml ? parseYaml(text, file, new Budget()) : parseJson(text, file);
  if (isTerraformOutput(plainOf(document))) {
    const entries = [...membersOf(document)].map(([name, output]): [string, FileValue] => [
      name,
      { ...filed(get(output, "value") ?? treeAt(output, null)), sensitive: get(output, "sensitive")?.value === true },
    ]);
    return new Map(entries);
  }
  const values = /\.tfvars\.json$/i.test(file) ? document : parametersIn(document);
  if (Array.isArray(values.value)) return new Map(values.value.flatMap(listedParameter));
  if (values.value instanceof Map || values.value === null)
    return new Map([...membersOf(values)].map(([name, value]) => [name, filed(value)]));
  throw new Fault("This holds no values. Write a map of names and values, or a list of parameters.", values);
}

function filed(tree: Tree): FileValue {
  return { file: tree.file, line: tree.line, read: () => valueOfTree(tree) };
}

function variablesIn(file: string, text: string): Map<string, FileValue> {
  const body = parseFile(text, file);
  const scope = constantScope(new Budget());
  const places = new Map<string, { line: number }>([
    ...body.blocks.map((block) => [block.type, block] as const),
    ...body.attributes,
  ]);
  const entries = [...places].map(([name, { line }]): [string, FileValue] => {
    const read: FileValue["read"] = () => {
      const expression = attributeOf(body, name);
      return expression ? evaluate(expression, scope) : null;
    };
    return [name, { file, line, read }];
  });
  return new Map(entries);
}

/** Inside a template configuration, `--cli-input-json`, a deployment file, or `describe-stacks` of one stack. */
function parametersIn(document: Tree): Tree {
  const [stack, another] = itemsOf(get(document, "Stacks"));
  if (another) throw new Fault("This describes several stacks. Describe one, with --stack-name.", another);
  const inner = get(stack ?? document, get(document, "template-file-path") ? "parameters" : "Parameters");
  if (inner && typeof inner.value === "object") return inner;
  return stack ? treeAt(stack, null) : document;
}

function listedParameter(item: Tree): [string, FileValue][] {
  const [, name, text = ""] = /^([^=]+)=(.*)$/s.exec(textOf(item) ?? "") ?? [];
  if (name) return [[name, filed(treeAt(item, text))]];
  const key = textOf(get(item, "ParameterKey"));
  const value = get(item, "ResolvedValue") ?? get(item, "ParameterValue");
  const isKept = textOf(get(item, "UsePreviousValue")) === "true" || MASKED.test(textOf(value) ?? "");
  if (key && value && !isKept) return [[key, filed(value)]];
  if (!key || !isKept)
    throw new Fault('A parameter needs a ParameterKey and a ParameterValue, or is written "NAME=VALUE".', item);
  // Falling back on the template's default would differ from the stack in silence.
  const read = (): never => {
    throw new Fault(`Only the deployed stack has the value of ${key}. Supply it with ${varFlag(key)}`, item);
  };
  return [[key, { file: item.file, line: item.line, read }]];
}
