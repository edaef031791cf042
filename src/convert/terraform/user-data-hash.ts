import { createHash } from "node:crypto";
import { problemAt, varFlag } from "../fault.ts";
import { get, itemsOf, membersOf, nodesOf, type Tree, textOf, treeAt } from "../tree.ts";
import type { Problem } from "../types.ts";
import type { Vars } from "../vars.ts";

export type ScriptFinder = (hash: string) => string | undefined;

/** The provider hashes the decoded bytes when the text is base64, and the text itself otherwise. */
function hashOf(script: string): string {
  const joined = script.replace(/[\r\n]/g, "");
  const encoded = joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
  return createHash("sha1")
    .update(encoded ? Buffer.from(joined, "base64") : script)
    .digest("hex");
}

/** A plan repeats the script in its configuration, and a state often in a rendered template. The hash proves it. */
export function scriptFinder(document: Tree): ScriptFinder {
  let scripts: Map<string, string> | undefined;
  return (hash) => {
    if (!scripts) {
      const texts = new Set([""]);
      for (const { value } of nodesOf(document)) if (typeof value === "string") texts.add(value);
      scripts = new Map([...texts].reverse().map((text) => [hashOf(text), text]));
    }
    return scripts.get(hash);
  };
}

/** Replaces each hash in `attributes` by its script, or says why it cannot. */
export function restoreUserData(attributes: Tree, address: string, find: ScriptFinder, vars: Vars): Problem[] {
  const owners = itemsOf(get(attributes, "launch_specification")).map(
    (owner, at) => [owner, `launch_specification[${at}].`] as const,
  );
  const problems: Problem[] = [];
  for (const [owner, prefix] of [[attributes, ""] as const, ...owners]) {
    const field = get(owner, "user_data");
    const hash = textOf(field) ?? "";
    if (!field || !/^[0-9a-f]{40}$/.test(hash)) continue;
    const name = `user_data.${hash.slice(0, 8)}`;
    const given = vars.get(name);
    // A shell's $(cat FILE) drops the final newline.
    const script =
      given === undefined ? find(hash) : [given, `${given}\n`, `${given}\n\n`].find((text) => hashOf(text) === hash);
    membersOf(owner).set("user_data", treeAt(field, script ?? null));
    if (script !== undefined) continue;
    const id = textOf(get(attributes, "id")) || "ID";
    const message =
      given === undefined
        ? `Terraform keeps only a hash of the user data of ${address}. Run "spotkeeper import NAME ${id}" to read it from EC2, convert the .tf files, or supply the script with ${varFlag(name)}`
        : `The script given as ${name} does not match the hash that Terraform kept. Pass the exact script, or run "spotkeeper import NAME ${id}".`;
    problems.push(problemAt(field, message, `${prefix}user_data`));
  }
  return problems;
}
