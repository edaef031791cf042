import { type Document, isMap, isScalar, isSeq } from "yaml";

const MARKERS: readonly (readonly [format: string, keys: readonly string[]])[] = [
  ["a CloudFormation template", ["AWSTemplateFormatVersion", "Resources"]],
  ["AWS CLI JSON", ["SpotFleetRequestConfig", "SpotFleetRequestConfigs", "IamFleetRole", "LaunchSpecifications"]],
  ["a Terraform file, plan or state", ["terraform_version", "format_version", "resource", "lineage"]],
];

const TERRAFORM_FILE = /\.(tf|tofu|tfstate|tfvars)(\.json|\.backup)?$/i;
const TERRAFORM_BLOCK = /^(resource|provider|variable|module)[ \t]+"[^"\n]+"[^\n]{0,200}\{/m;

function topKeys(document: Document.Parsed | undefined): unknown[] {
  const contents = document?.contents;
  const top = isSeq(contents) ? contents.items[0] : contents;
  return isMap(top) ? top.items.map(({ key }) => (isScalar(key) ? key.value : undefined)) : [];
}

/** Names the format of a file that `convert` reads, or undefined if it may be a spec file. */
export function foreignFormat(file: string, text: string, first: Document.Parsed | undefined): string | undefined {
  const keys = topKeys(first);
  if (keys.includes("spec")) return undefined;
  if (TERRAFORM_FILE.test(file) || TERRAFORM_BLOCK.test(text)) return "a Terraform file, plan or state";
  return MARKERS.find(([, markers]) => markers.some((marker) => keys.includes(marker)))?.[0];
}

export function isVarFileName(file: string): boolean {
  return /\.vars\.(ya?ml|json)$/i.test(file);
}

/** Files that live beside spec files and are plainly something else: var files, cloud-init and GitHub Actions workflows. */
export function isBystander(file: string, text: string, first: Document.Parsed | undefined): boolean {
  const keys = topKeys(first);
  if (keys.includes("spec")) return false;
  // No cloud-init module is called `name`. A spec file that was skipped for a typo would have its fleet pruned.
  const isCloudInit = text.startsWith("#cloud-config") && !keys.includes("name");
  return isVarFileName(file) || isCloudInit || (keys.includes("on") && keys.includes("jobs"));
}
