import { randomBytes } from "node:crypto";

export const STACK_NAME = /^local-[0-9a-f]{8}$/;

export function newStackName(): string {
  return `local-${randomBytes(4).toString("hex")}`;
}
