import { type Middleware, onEveryReply } from "./reply.ts";

/** An answer may hold user data, so nothing may cache it or take it for a page. */
export const safeHeaders: Middleware = onEveryReply((reply) => ({
  ...reply,
  headers: { "cache-control": "no-store", "x-content-type-options": "nosniff", ...reply.headers },
}));
