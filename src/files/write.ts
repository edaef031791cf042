import { Document, isScalar, isSeq, Scalar, visit } from "yaml";
import { foldPools, type Kind } from "../spec/index.ts";
import { escapeInvisible, hasInvisible } from "./invisible.ts";

export interface SpecFile {
  kind: Kind;
  name: string;
  spec: Record<string, unknown>;
}

function documentText({ kind, name, spec }: SpecFile): string {
  // `compat` quotes what an older parser would take for a boolean or a date.
  const options = { aliasDuplicateObjects: false, compat: "yaml-1.1" };
  const document = new Document({ kind, name, spec: foldPools(spec) }, options);
  visit(document, {
    Pair: (_, { key, value }) => {
      if (isScalar(key) && key.value === "instance_types" && isSeq(value)) value.flow = true;
    },
    Scalar: (_, node) => {
      const text = node.value;
      // A block cannot be relied on to keep leading white space.
      if (typeof text === "string" && (/^\s/.test(text) || hasInvisible(text))) {
        node.type = Scalar.QUOTE_DOUBLE;
      }
    },
  });
  return escapeInvisible(
    document.toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true, flowCollectionPadding: false }),
  );
}

/** YAML that reads back as these specs, with their pools in the short form. */
export function toYaml(files: readonly SpecFile[]): string {
  return files.map(documentText).join("---\n");
}
