import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type EventBus = Services["events"];

export function connectEventBus(runtime: Runtime): EventBus {
  return runtime.connect("events", (connection) => new EventBridgeClient(clientSettings(connection, 3, 5_000)));
}

export async function putEvents(bus: EventBus, events: readonly { type: string; detail: object }[]): Promise<void> {
  const Entries = events.map(({ type, detail }) => ({
    Source: "spotkeeper",
    DetailType: type,
    Detail: JSON.stringify(detail),
  }));
  const answer = await bus.send(new PutEventsCommand({ Entries }));
  const refused = answer.Entries?.find((entry) => entry.ErrorCode);
  if (refused) throw new Error(`EventBridge refused an event: ${refused.ErrorCode} ${refused.ErrorMessage ?? ""}`);
}
