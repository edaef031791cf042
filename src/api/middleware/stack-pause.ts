import type { Table } from "../../runtime/table.ts";
import { readStack } from "../../store/stack.ts";
import { PAUSE_HEADER } from "../routes.ts";
import { pauseView } from "../stack-view.ts";
import { type Middleware, onEveryReply } from "./reply.ts";

/** Reads the stack's pause for the operation, and tells every caller of it, whatever they asked. */
export function stackPause(table: Table): Middleware {
  return {
    before: async ({ context }) => {
      context.stack = await readStack(table);
    },
    ...onEveryReply((reply, { stack = {} }) => {
      const pause = pauseView(stack);
      if (!pause) return reply;
      return { ...reply, headers: { ...reply.headers, [PAUSE_HEADER]: encodeURIComponent(JSON.stringify(pause)) } };
    }),
  };
}
