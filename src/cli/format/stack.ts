import type { Omitted, PendingWork, StackPause } from "../../api/model.ts";
import { keyOf } from "../../client/waiting.ts";
import { type Line, styled } from "../terminal.ts";
import { table } from "./text.ts";

export function pauseText({ by, at, reason }: StackPause): string {
  const why = reason ? ` Reason: ${reason.replace(/[.!?]?$/, (end) => end || ".")}` : "";
  return `The whole stack is paused, by ${by} since ${at}.${why} Nothing is written to EC2 until \`spotkeeper resume --all\`.`;
}

export function pendingLines(work: readonly PendingWork[]): Line[] {
  if (work.length === 0) return ["Nothing is waiting to be written to EC2."];
  const rows = work.map((one) => [
    keyOf(one),
    styled(one.action === "none" ? "dim" : "yellow", one.action),
    one.message,
  ]);
  return ["Resuming does this:", ...table(rows, "  ")];
}

export function omittedLines(omitted: Omitted = []): Line[] {
  return omitted.map(({ path, count }) => `  note: Too large to show whole: ${count} left out of ${path}.`);
}
