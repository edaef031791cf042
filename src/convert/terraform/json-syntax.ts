import { Fault } from "../fault.ts";
import { parseExpressionText, parseTemplateText } from "../hcl/parse.ts";
import { type Block, type Body, type Expression, literal } from "../hcl/syntax.ts";
import { itemsOf, membersOf, type Tree } from "../tree.ts";

const LABELS = new Map(
  Object.entries({ resource: 2, data: 2, variable: 1, provider: 1, module: 1, output: 1, locals: 0 }),
);
/** JSON spells a block and a map alike. Inside a resource, these are the maps. */
const MAPS = new Set(["tags", "tags_all", "volume_tags", "vars", "for_each"]);
/** Their strings are expressions, not templates. */
const BARE = new Set(["type", "ignore_changes"]);

/** Reads a `.tf.json` file into the same shape as a `.tf` file. */
export function bodyOfJson(root: Tree): Body {
  const blocks = [...membersOf(root)].flatMap(([type, tree]) => {
    const labels = LABELS.get(type);
    return labels === undefined ? [] : blocksOfJson(type, [], labels, tree);
  });
  return { attributes: new Map(), blocks };
}

function blocksOfJson(type: string, labels: string[], missing: number, tree: Tree): Block[] {
  if (Array.isArray(tree.value)) return tree.value.flatMap((item) => blocksOfJson(type, labels, missing, item));
  if (!(tree.value instanceof Map)) throw new Fault(`A ${type} block must be a JSON object.`, tree);
  const members = [...tree.value].filter(([key]) => key !== "//");
  if (missing > 0)
    return members.flatMap(([label, inner]) => blocksOfJson(type, [...labels, label], missing - 1, inner));

  const block: Block = { file: tree.file, line: tree.line, type, labels, attributes: new Map(), blocks: [] };
  for (const [key, member] of members) {
    const objects = [member, ...itemsOf(member)].some(({ value }) => value instanceof Map);
    if (objects && !MAPS.has(key) && !["variable", "locals", "module", "output"].includes(type)) {
      const labelled = key === "dynamic" || key === "provisioner";
      for (const inner of blocksOfJson(key, [], Number(labelled), member)) block.blocks.push(inner);
    } else {
      const bare = BARE.has(key) && (type === "variable" || type === "lifecycle") && member.value !== "*";
      const value = expressionOfJson(member, bare ? parseBare : type === "variable" ? undefined : parseTemplateText);
      block.attributes.set(key, { file: member.file, line: member.line, value });
    }
  }
  return [block];
}

const parseBare: typeof parseExpressionText = (text, place) =>
  text === "*" ? literal(place, text) : parseExpressionText(text, place);

/** Without `parseText`, strings are taken literally. */
function expressionOfJson(tree: Tree, parseText?: typeof parseTemplateText): Expression {
  const { file, line, value } = tree;
  const inner = (item: Tree): Expression => expressionOfJson(item, parseText);
  if (Array.isArray(value)) return { file, line, type: "tuple", items: value.map(inner) };
  if (value instanceof Map) {
    return {
      file,
      line,
      type: "object",
      entries: [...value].map(([key, item]) => [inner({ ...item, value: key }), inner(item)]),
    };
  }
  return typeof value === "string" && parseText ? parseText(value, { file, line }) : literal(tree, value);
}
