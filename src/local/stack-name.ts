import { randomBytes } from "node:crypto";
import type { Manifest } from "./manifest.ts";

export const STACK_NAME = /^local-[0-9a-f]{8}$/;

export function newStackName(): string {
  return `local-${randomBytes(4).toString("hex")}`;
}

export function withStackName(manifest: Manifest, name: string): Manifest {
  const functions = manifest.functions.map((declared) => ({ ...declared, env: { ...declared.env, STACK_NAME: name } }));
  return { ...manifest, functions };
}
