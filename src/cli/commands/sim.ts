import { Spotkeeper } from "../../client/client.ts";
import { count } from "../../lib/words.ts";
import type { AlarmState, ImageFailure, InstanceView, TargetState } from "../../simulator/index.ts";
import { DEFAULT_TIMINGS, type QuotaFamily } from "../../simulator/settings.ts";
import { type Context, parseTarget } from "../context.ts";
import { CliError } from "../errors.ts";
import { heading, table } from "../format/text.ts";
import { findSimulator, type RemoteSimulator } from "../sim-connection.ts";
import { type Span, styled, type Terminal } from "../terminal.ts";

/** Where `spotkeeper local` listens unless told otherwise. The deployed stack is never looked for. */
const DEFAULT_ENDPOINT = "http://127.0.0.1:4590";
const MAX_NAMED = 10;
const INSTANCE_ID = /^i-[0-9a-f]{8,}$/;
const FLEET_ID = /^sfr-[0-9a-f-]{36}$/;

export interface Session {
  terminal: Terminal;
  client: Spotkeeper;
  simulator: RemoteSimulator;
}

export async function open({ terminal, endpoint = DEFAULT_ENDPOINT }: Context): Promise<Session> {
  const simulator = await findSimulator(endpoint);
  return { terminal, simulator, client: new Spotkeeper({ endpoint }) };
}

function done({ terminal }: Session, message: string, instanceIds?: string[]): void {
  terminal.result({ ok: true, message, instance_ids: instanceIds }, [message]);
}

function isUp({ state }: InstanceView): boolean {
  return state === "pending" || state === "running";
}

/** For each target, its instances: the one with that id, or those of every fleet that the resource has in play. */
async function instancesOf({ client, simulator }: Session, targets: readonly string[]): Promise<InstanceView[][]> {
  const all = await simulator.instances();
  return Promise.all(
    targets.map(async (target) => {
      if (INSTANCE_ID.test(target)) {
        const found = all.filter(({ id }) => id === target);
        if (found.length === 0) throw new CliError(`The simulator has no instance ${target}.`);
        return found;
      }
      const { kind, name } = parseTarget(target, undefined);
      const { status } = (await client.of(kind).get(name)).resource;
      const owners = new Set([status.id, ...status.fleets.map(({ id }) => id)]);
      return all.filter(({ fleetId, spotRequestId }) => owners.has(fleetId ?? spotRequestId ?? ""));
    }),
  );
}

function rowOf(instance: InstanceView): Span[] {
  const { id, state, ready, instanceType, lifecycle, zone, imageId, fleetId, spotRequestId, endedBy } = instance;
  return [
    id,
    endedBy ? `${state} (${endedBy})` : state,
    ready ? styled("green", "yes") : styled("yellow", "no"),
    instanceType,
    lifecycle,
    zone,
    imageId,
    fleetId ?? spotRequestId ?? "",
  ];
}

export async function instances(session: Session, targets: string[], options: { all?: boolean }): Promise<void> {
  const { terminal, simulator } = session;
  const found = targets.length > 0 ? (await instancesOf(session, targets)).flat() : await simulator.instances();
  const shown = [...new Set(found)]
    .filter(({ id, state }) => options.all || state !== "terminated" || targets.includes(id))
    // Launch scripts often hold secrets.
    .map((instance) => ({ ...instance, userData: undefined }));
  if (shown.length === 0) terminal.tell(["No instances."]);
  const titles = heading("ID", "STATE", "READY", "TYPE", "MARKET", "ZONE", "IMAGE", "REQUEST");
  terminal.result(shown, shown.length === 0 ? [] : table([titles, ...shown.map(rowOf)]));
}

export async function interrupt(
  session: Session,
  targets: string[],
  options: { count: number; all?: boolean },
): Promise<void> {
  const chosen = (await instancesOf(session, targets)).flatMap((found, index) => {
    const target = targets[index] ?? "";
    const open = found.filter((one) => isUp(one) && one.lifecycle === "spot" && !one.noticed);
    const wanted = INSTANCE_ID.test(target) ? 1 : options.all ? Math.max(1, open.length) : options.count;
    if (open.length >= wanted) return open.slice(0, wanted);
    throw new CliError(
      INSTANCE_ID.test(target)
        ? `${target} is not a running Spot instance, or already has its notice. Nothing was interrupted.`
        : `${target} has ${count(open.length, "Spot instance")} left to interrupt. Nothing was interrupted.`,
    );
  });
  const ids = [...new Set(chosen.map(({ id }) => id))];
  for (const id of ids) await session.simulator.turn("interrupt", id);
  const whom = ids.length > MAX_NAMED ? count(ids.length, "instance") : ids.join(", ");
  done(session, `Sent an interruption notice to ${whom}.`, ids);
}

export async function emptyPools(
  session: Session,
  options: { type?: string; zone?: string; image?: string },
): Promise<void> {
  const { type: instanceType, zone, image: imageId } = options;
  await session.simulator.turn("emptyPools", { instanceType, zone, imageId });
  const which = [instanceType, zone, imageId].filter(Boolean).join(", ");
  done(session, `${which ? `Pools that match ${which}` : "All pools"} are empty. Running instances stay.`);
}

export async function refillPools(session: Session): Promise<void> {
  await session.simulator.turn("refillPools");
  done(session, "All pools have capacity.");
}

export async function spoil(
  session: Session,
  imageId: string,
  options: { fails?: ImageFailure; diesAfter?: number },
): Promise<void> {
  const { diesAfter, fails = diesAfter === undefined ? "health-checks" : undefined } = options;
  const diesAfterMs = diesAfter === undefined ? undefined : diesAfter * 1000;
  await session.simulator.turn("registerImage", imageId, { fails, diesAfterMs });
  const faults = [
    ...(fails ? [fails === "launch" ? "fail to launch" : `fail ${fails.replace("-", " ")}`] : []),
    ...(diesAfter === undefined ? [] : [`shut down after ${diesAfter} s`]),
  ];
  done(session, `New instances of ${imageId} will ${faults.join(" and ")}.`);
}

export async function mend(session: Session, imageId: string): Promise<void> {
  await session.simulator.turn("registerImage", imageId, {});
  done(session, `New instances of ${imageId} will work. Those already launched keep their faults.`);
}

export async function health(session: Session, state: TargetState | "auto", targets: string[]): Promise<void> {
  const setting = state === "auto" ? null : state;
  const outcome = setting ? `reads ${setting} in its load balancers` : "follows its own health checks";
  if (targets.length === 0) {
    // A setting for one instance would outrank the one for all.
    for (const { id } of (await session.simulator.instances()).filter(({ state }) => state !== "terminated")) {
      await session.simulator.turn("setTargetHealth", null, id);
    }
    await session.simulator.turn("setTargetHealth", setting);
    return done(session, `Every instance ${outcome}.`);
  }
  const ids = [...new Set((await instancesOf(session, targets)).flat().filter(isUp))].map(({ id }) => id);
  if (ids.length === 0) throw new CliError(`No instance of ${targets.join(", ")} is running.`);
  for (const id of ids) await session.simulator.turn("setTargetHealth", setting, id);
  done(session, `${ids.length === 1 ? ids[0] : `Each of ${ids.length} instances`} ${outcome}.`, ids);
}

export async function alarm(
  session: Session,
  name: string,
  state: AlarmState,
  options: { composite?: boolean },
): Promise<void> {
  await session.simulator.turn("setAlarm", name, state, options.composite ? "CompositeAlarm" : undefined);
  done(session, `The alarm ${name} is in ${state}.`);
}

export async function parameter(session: Session, name: string, value: string | null): Promise<void> {
  await session.simulator.turn("setParameter", name, value);
  done(session, `The SSM parameter ${name} ${value === null ? "is deleted" : `holds ${value}`}.`);
}

export async function load(session: Session, target: string, units: number | null): Promise<void> {
  const service = FLEET_ID.test(target) ? target : await fleetNamed(session, target);
  await session.simulator.turn("setLoad", service, units);
  done(
    session,
    units === null ? `${service} has no load, and no data.` : `The load on ${service} is ${count(units, "unit")}.`,
  );
}

/** The simulator takes any name, so a mistyped one would do nothing. */
async function fleetNamed({ client }: Session, target: string): Promise<string> {
  const { kind, name } = parseTarget(target, undefined);
  if (kind !== "fleet") throw new CliError(`${target} is a single instance. Only a fleet has a load.`);
  await client.of(kind).get(name);
  return name;
}

export async function metric(session: Session, namespace: string, name: string, value: number | null): Promise<void> {
  await session.simulator.turn("setMetric", namespace, name, value);
  done(session, `${name} in ${namespace} ${value === null ? "is no longer set" : `is ${value}`}.`);
}

export async function quota(session: Session, vcpus: number, { family }: { family: QuotaFamily }): Promise<void> {
  await session.simulator.turn("setQuotas", { spotVcpus: { [family]: vcpus } });
  done(session, `The ${family} Spot quota is ${Number.isFinite(vcpus) ? count(vcpus, "vCPU") : "unlimited"}.`);
}

export async function timings(session: Session, settings: string[]): Promise<void> {
  const entries = settings.map((setting) => {
    const [, name = "", ms] = /^(\w+)=(\d+)$/.exec(setting) ?? [];
    if (Object.hasOwn(DEFAULT_TIMINGS, name)) return [name, Number(ms)];
    const names = Object.keys(DEFAULT_TIMINGS).join(", ");
    throw new CliError(`"${setting}" is not NAME=MILLISECONDS. The names are ${names}.`);
  });
  await session.simulator.turn("setTimings", Object.fromEntries(entries));
  done(session, `Set ${settings.join(", ")}.`);
}

export async function reset(session: Session): Promise<void> {
  await session.simulator.turn("reset");
  done(session, "Every dial is back where it started.");
}
