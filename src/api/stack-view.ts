import type { StackState } from "../model/stack.ts";
import type { Ports } from "../store/ports.ts";
import { readScanState } from "../store/scan-state.ts";
import { omission } from "./fit.ts";
import type { Place, StackPause, StackStatus } from "./model.ts";

export function pauseView({ pause }: StackState): StackPause | null {
  if (!pause) return null;
  const { by, at, reason = null, restored = false } = pause;
  return { by, at: new Date(at).toISOString(), reason, restored };
}

export function placeView({ accountId, region, stackName }: Ports): Place {
  return { account: accountId || null, region: region || null, stack: stackName };
}

export async function stackStatus(ports: Ports, stack: StackState): Promise<StackStatus> {
  const { finishedAt, orphans, omitted } = await readScanState(ports.table);
  return {
    name: ports.stackName,
    place: placeView(ports),
    paused: pauseView(stack),
    hides_user_data: ports.hidesUserData === true,
    last_scan_at: finishedAt === undefined ? null : new Date(finishedAt).toISOString(),
    orphans: orphans.map(({ id, name, state }) => ({ id, name, state })),
    omitted: omission("orphans", omitted),
  };
}
