import { Document, Scalar, visit } from "yaml";
import type { Kind } from "../spec/index.ts";
import { escapeInvisible, hasInvisible } from "./invisible.ts";

export interface SpecFile {
  kind: Kind;
  name: string;
  spec: object;
}

function documentText({ kind, name, spec }: SpecFile): string {
  // `compat` quotes what an older parser would take for a boolean or a date.
  const document = new Document({ kind, name, spec }, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Scalar: (_, node) => {
      const text = node.value;
      // A block cannot be relied on to keep leading white space.
      if (typeof text === "string" && (/^\s/.test(text) || hasInvisible(text))) {
        node.type = Scalar.QUOTE_DOUBLE;
      }
    },
  });
  return escapeInvisible(document.toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true }));
}

/** YAML that reads back as exactly these specs. */
export function toYaml(files: readonly SpecFile[]): string {
  return files.map(documentText).join("---\n");
}
