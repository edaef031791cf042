// An `aws_instance` that asks for Spot, told as the `aws_spot_instance_request` that means the same.
import { formatPath, get, itemsOf, membersOf, type Tree, textOf, treeAt } from "../tree.ts";

export const INSTANCE_TYPE = "aws_instance";
export const MARKET_OPTIONS = "instance_market_options";

const RENAMED = new Map([
  ["max_price", "spot_price"],
  ["spot_instance_type", "spot_type"],
]);

/** The provider takes a block without a market type for Spot. */
export function asksForSpot(attributes: Tree | undefined): boolean {
  const market = onlyBlock(attributes, MARKET_OPTIONS);
  return market !== undefined && (textOf(get(market, "market_type")) || "spot") === "spot";
}

function onlyBlock(parent: Tree | undefined, name: string): Tree | undefined {
  const written = get(parent, name);
  return written?.value instanceof Map ? written : itemsOf(written)[0];
}

/** Moves the Spot options in among the other attributes. Gives the path that each of them had. */
export function liftSpotOptions(attributes: Tree): Map<string, string> {
  const fields = membersOf(attributes);
  const market = onlyBlock(attributes, MARKET_OPTIONS);
  const paths = new Map<string, string>();
  if (!market) return paths;
  fields.delete(MARKET_OPTIONS);
  // The two resources have opposite defaults.
  fields.set("spot_type", treeAt(market, "one-time"));
  const others = [...membersOf(market)].filter(([key]) => key !== "market_type" && key !== "spot_options");
  const options = [...membersOf(onlyBlock(market, "spot_options"))].filter(([, option]) => textOf(option));
  for (const [key, option] of [...options, ...others]) {
    const name = RENAMED.get(key) ?? key;
    fields.set(name, option);
    paths.set(name, formatPath([MARKET_OPTIONS, 0, ...(get(market, key) ? [] : ["spot_options", 0]), key]));
  }
  return paths;
}
