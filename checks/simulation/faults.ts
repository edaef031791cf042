// What can go wrong between a handler and AWS, and between a trigger and its handler.
import type { BusEvent } from "../../src/local/event-bus.ts";
import type { Invocation } from "../../src/local/lambdas.ts";
import { TableError } from "../../src/runtime/table.ts";
import { Ec2Error, LostReply } from "../../src/simulator/errors.ts";
import { type Call, type Effect, isEc2Write, isTableWrite, nameOf, recordOf } from "./call.ts";
import type { Climate, Rates } from "./climate.ts";
import { MINUTE, SECOND, sleep } from "./clock.ts";
import type { Dice } from "./dice.ts";
import type { Timeline } from "./timeline.ts";

/** Writes to EC2 are a few calls in a thousand, and the ones that matter most. */
const EC2_WRITE_WEIGHT = 6;
const THROTTLES = {
  table: ["ProvisionedThroughputExceededException", 400],
  ec2: ["RequestLimitExceeded", 503],
  elb: ["Throttling", 400],
  classicElb: ["Throttling", 400],
  ecs: ["ThrottlingException", 400],
  cloudwatch: ["Throttling", 400],
  quotas: ["TooManyRequestsException", 429],
  autoscaling: ["ThrottlingException", 400],
  pricing: ["ThrottlingException", 400],
  ssm: ["ThrottlingException", 400],
  sfn: ["ThrottlingException", 400],
  sqs: ["RequestThrottled", 403],
  events: ["ThrottlingException", 400],
} as const;

function silence(): Promise<never> {
  return Promise.race<never[]>([]);
}

export class Faults {
  /** False once the run asks for convergence. Latency and EC2's lags stay. */
  active = true;
  /** While there is one, EC2 describes no fleet and no request, though their instances run. */
  blackouts = 0;
  /** Told of a step whose call hangs, which is the moment to take its lease away. */
  onStall: ((execution: string) => void) | undefined;
  private readonly climate: Climate;
  private readonly dice: Dice;
  private readonly timeline: Timeline;

  constructor(climate: Climate, dice: Dice, timeline: Timeline) {
    this.climate = climate;
    this.dice = dice;
    this.timeline = timeline;
  }

  /** Carries a call to its service and the answer back. A Lambda that is over hears nothing more. */
  async carry(call: Call, effect: Effect): Promise<unknown> {
    if (call.run.over) return silence();
    await sleep(this.delay(call));
    if (Date.now() >= call.run.deadline) return silence();
    try {
      const answer = await this.arrive(call, effect);
      if (call.service !== "table") await sleep(this.delay(call));
      return call.run.over ? silence() : answer;
    } catch (error) {
      if (call.run.over) return silence();
      // The table's adapter, which the table in memory stands in for, wraps whatever DynamoDB throws.
      throw call.service === "table" ? new TableError(String(error), { cause: error }) : error;
    }
  }

  invoke({ trigger, function: name }: Invocation, run: () => Promise<unknown>): Promise<unknown> {
    if (trigger !== "http" && this.strikes("doubleDelivery")) {
      const delay = this.dice.span(1, 30 * SECOND);
      this.timeline.fault("Lambda delivered twice", `${name}, again in ${delay} ms`);
      // Nobody waits for the second delivery, so its result goes nowhere.
      void Promise.allSettled([sleep(delay).then(run)]);
    }
    return run();
  }

  relay(event: BusEvent, deliver: (event: BusEvent) => void): void {
    const send = (mostMs: number): void => void setTimeout(() => deliver(event), this.dice.span(20, mostMs));
    const suffers = (kind: keyof Rates, name: string): boolean => {
      const struck = this.strikes(kind);
      if (struck) this.timeline.count("faults", name);
      if (struck) this.timeline.add("record", `${name}: ${event["detail-type"]} ${event.resources.join(" ")}`);
      return struck;
    };
    if (suffers("dropEvent", "event dropped")) return;
    send(suffers("delayEvent", "event late or reordered") ? MINUTE : 500);
    if (suffers("doubleEvent", "event doubled")) send(MINUTE);
  }

  private strikes(kind: keyof Rates, call?: Call): boolean {
    const rate = this.climate.rates[kind];
    if (!this.active || rate === 0) return false;
    const minor = call?.service === "table" && !(isTableWrite(call) && recordOf(call));
    return this.dice.chance(rate * (call && isEc2Write(call) ? EC2_WRITE_WEIGHT : minor ? 0.2 : 1));
  }

  private note(kind: string, call: Call, more = ""): void {
    this.timeline.fault(kind, `${call.action} ${recordOf(call) ?? call.service} in ${nameOf(call.run)}${more}`);
  }

  private delay(call: Call): number {
    if (!this.strikes("stall", call)) return this.dice.between(1, this.climate.latencyMs);
    const ms = this.dice.span(2 * SECOND, 70 * SECOND);
    this.note("call hangs", call, ` for ${ms} ms`);
    if (call.run.execution) this.onStall?.(call.run.execution);
    return ms;
  }

  private async arrive(call: Call, effect: Effect): Promise<unknown> {
    if (this.strikes("crash", call)) {
      const after = this.dice.chance(0.5);
      this.note(after ? "crash after a call" : "crash before a call", call);
      call.run.crash();
      return after ? effect(call) : undefined;
    }
    if (this.strikes("throttle", call)) {
      this.note(isTableWrite(call) ? "table write failed" : "throttled", call);
      const [code, status] = THROTTLES[call.service];
      throw new Ec2Error(code, "Rate exceeded.", status);
    }
    if (this.strikes("serverError", call)) {
      const after = this.dice.chance(0.3);
      this.note(isTableWrite(call) ? "table write failed" : "5xx", call, after ? ", after taking effect" : "");
      if (after) effect(call);
      // EC2's errors can quote what it was sent.
      const quoted = isEc2Write(call) ? /"UserData":"([^"]+)"/.exec(JSON.stringify(call.args))?.[1] : undefined;
      throw new Ec2Error("InternalError", `An internal error has occurred. ${quoted ?? ""}`.trim(), 500);
    }
    if (this.blackouts > 0 && /^DescribeSpot(Fleet|Instance)Requests$/.test(call.action)) return {};
    if (!this.strikes("lostReply", call)) return effect(call);

    // The SDK sends a call again by itself, except where the handlers tell it not to.
    const resent = !isEc2Write(call) && this.dice.chance(0.7);
    this.note("reply lost", call, resent ? ", and the SDK sends it again" : "");
    effect(call);
    if (!resent) throw new LostReply();
    await sleep(this.dice.span(20, 5 * SECOND));
    return call.run.over || Date.now() >= call.run.deadline ? undefined : effect(call);
  }
}
