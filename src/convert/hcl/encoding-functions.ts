import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { gzipSync } from "node:zlib";
import { parseJson, parseYaml } from "../documents.ts";
import { Fault } from "../fault.ts";
import { valueOfTree } from "../tree.ts";
import type { Scope } from "./evaluate.ts";
import type { Functions } from "./functions.ts";
import { asString, encode, type Value } from "./value.ts";

function bytesOf(path: Value | undefined, scope: Scope): Buffer {
  const found = scope.readFile(asString(path));
  if (!found) throw new Fault("There is no such file. Paths are relative to the module's directory.");
  return found.bytes;
}

function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new Fault("The content is not UTF-8 text. Save it as UTF-8, or keep it in base64.");
  return bytes.toString();
}

function decodeDocument(text: string, scope: Scope, parse: typeof parseYaml): Value {
  scope.budget.spend(100 + text.length * 2);
  try {
    return valueOfTree(parse(text, "", scope.budget));
  } catch (error) {
    // The place to fix is the call, not a line of a file with no name.
    if (error instanceof Fault) error.place = undefined;
    throw error;
  }
}

const HASHES: Functions = Object.fromEntries(
  ["md5", "sha1", "sha256", "sha512"].flatMap((algorithm): [string, Functions[string]][] => [
    [algorithm, ([text]) => createHash(algorithm).update(asString(text)).digest("hex")],
    [`base64${algorithm}`, ([text]) => createHash(algorithm).update(asString(text)).digest("base64")],
    [`file${algorithm}`, ([path], scope) => createHash(algorithm).update(bytesOf(path, scope)).digest("hex")],
  ]),
);

export const ENCODING_FUNCTIONS: Functions = {
  ...HASHES,
  base64encode: ([text]) => Buffer.from(asString(text)).toString("base64"),
  base64decode: ([text]) => {
    const encoded = asString(text).replace(/[\r\n]/g, "");
    if (encoded.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(encoded)) throw new Fault("This is not base64.");
    return textOf(Buffer.from(encoded, "base64"));
  },
  base64gzip: ([text], { budget }) => {
    budget.spend(100 + asString(text).length / 4);
    const packed = gzipSync(asString(text));
    // The header names the operating system, which must not make two machines disagree.
    packed[9] = 0xff;
    return packed.toString("base64");
  },
  jsonencode: ([value = null]) =>
    encode(value).replace(
      /[<>&\u2028\u2029]/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
  jsondecode: ([text], scope) => decodeDocument(asString(text), scope, parseJson),
  yamldecode: ([text], scope) =>
    decodeDocument(asString(text), scope, (yaml, file, budget) => parseYaml(yaml, file, budget, true)),
  urlencode: ([text]) =>
    new URLSearchParams({ q: asString(text) }).toString().slice(2).replaceAll("*", "%2A").replaceAll("%7E", "~"),
  basename: ([path]) => posix.basename(asString(path)),
  dirname: ([path]) => posix.dirname(asString(path)),
  file: ([path], scope) => textOf(bytesOf(path, scope)),
  filebase64: ([path], scope) => bytesOf(path, scope).toString("base64"),
  fileexists: ([path], scope) => scope.readFile(asString(path)) !== undefined,
};
