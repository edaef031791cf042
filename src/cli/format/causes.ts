// The server's verdict and causes, in words. Nothing is worked out here.
import type { Cause, Explanation, Resource } from "../../api/model.ts";
import { keyOf } from "../../client/waiting.ts";
import { type Line, type Span, styled } from "../terminal.ts";
import { phaseSpan, table } from "./text.ts";

const MAX_FLAGGED = 20;

/** A stack from before there were verdicts gives only the phase. */
export function verdictSpan({ status: { verdict, phase } }: Resource): Span {
  if (!verdict || verdict.level === "ok") return phaseSpan(phase);
  return styled(verdict.level === "attention" ? "red" : "yellow", verdict.label);
}

export function causeLines({ reason, message, fix, pools = [], ec2_says = [] }: Cause): Line[] {
  const names = pools.map(({ instance_type, availability_zone, subnet_id }) =>
    [instance_type, availability_zone ?? subnet_id].filter(Boolean).join(" in "),
  );
  const rows = [
    ...(names.length > 0 ? [["pools", names.join(", ")]] : []),
    ...ec2_says.map((words) => ["EC2 says", words]),
    ["to do", fix],
  ];
  return [
    ["  ", styled("bold", reason), `: ${message}`],
    ...table(
      rows.map(([label = "", text = ""]) => [styled("dim", label), text]),
      "    ",
    ),
  ];
}

export function explanationLines(explanation: Explanation): Line[] {
  const { summary, causes, unchecked } = explanation;
  return [
    [styled("bold", keyOf(explanation)), `: ${summary}`],
    ...causes.flatMap((cause) => ["", ...causeLines(cause)]),
    ...(unchecked.length > 0 ? [""] : []),
    ...unchecked.map(({ subject, reason }) => `  Could not read ${subject} (${reason}).`),
  ];
}

/** Below a list: the first cause of each resource that needs someone. */
export function attentionLines(resources: readonly Resource[]): Line[] {
  const rows = resources.flatMap((one) => {
    const cause = one.status.verdict?.cause;
    return cause ? [[keyOf(one), `${cause.reason}: ${cause.message}`]] : [];
  });
  if (rows.length === 0) return [];
  const more = rows.length > MAX_FLAGGED ? [`  ... and ${rows.length - MAX_FLAGGED} more; --json has them all.`] : [];
  return [
    `${rows.length} ${rows.length === 1 ? "needs" : "need"} attention. \`spotkeeper explain NAME\` says what to do.`,
    ...table(rows.slice(0, MAX_FLAGGED), "  "),
    ...more,
  ];
}
