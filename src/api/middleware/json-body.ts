import { type Middleware, onEveryReply } from "./reply.ts";

export const jsonBody: Middleware = onEveryReply(({ data, headers, ...reply }) => ({
  ...reply,
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(data),
}));
