// The server's `status.rollout`, in words. Nothing is worked out here.
import type { Rollout } from "../../api/model.ts";
import { type Line, type Span, styled } from "../terminal.ts";
import { table } from "./text.ts";

/** On the way back the sides are swapped, which the words "old" and "new" alone would hide. */
function sidesOf({ going_back, old, new: fresh }: Rollout): { old: string; fresh: string } {
  return going_back
    ? { old: `${old} (the failed edit)`, fresh: `${fresh} (the earlier settings)` }
    : { old: `${old}`, fresh: `${fresh}` };
}

export function rolloutTitle({ going_back, purpose }: Rollout): string {
  return going_back
    ? "Going back"
    : purpose === "scale-in"
      ? "Scale-in"
      : purpose === "delete"
        ? "Draining"
        : "Rollout";
}

/** One line, for a command that follows a change. */
export function rolloutSpans(rollout: Rollout): Span[] {
  const { going_back, ready, wanted, draining, waiting_for } = rollout;
  const { old, fresh } = sidesOf(rollout);
  return [
    styled(going_back ? "yellow" : "bold", rolloutTitle(rollout)),
    `: old ${old}, new ${fresh}, ready ${ready} of ${wanted}, draining ${draining}`,
    waiting_for ? `; waiting: ${waiting_for}` : "",
  ];
}

export function rolloutLines(rollout: Rollout): Line[] {
  const { ready, wanted, floor, draining, waiting_for } = rollout;
  const { old, fresh } = sidesOf(rollout);
  const rows = [
    ["old", old],
    ["new", fresh],
    ["ready", `${ready} of ${wanted} (at least ${floor} must stay ready)`],
    ["draining", `${draining}`],
    ["waiting", waiting_for],
  ] as const;
  return table(
    rows.flatMap(([label, value]) => (value ? [[styled("dim", label), value]] : [])),
    "  ",
  );
}
