import { randomInt } from "node:crypto";
import { Agenda } from "./agenda.ts";
import { Dials } from "./dials.ts";
import { instanceUsage, openRequestUsage, spotRequestUsage } from "./quota.ts";
import { Random } from "./random.ts";
import type {
  FleetRow,
  HistoryRow,
  InstanceRow,
  ParameterRow,
  SpotRequestRow,
  TemplateRow,
  TokenRow,
  VolumeRow,
} from "./rows.ts";
import type { ActivityRow, AlarmRow, PolicyRow, ScalableTargetRow, ScheduledActionRow } from "./scaling/rows.ts";
import type { Behaviour, Quotas, Timings } from "./settings.ts";
import { DEFAULT_BEHAVIOUR, DEFAULT_QUOTAS, DEFAULT_TIMINGS } from "./settings.ts";
import { type Row, Table } from "./table.ts";
import type { SimulatorEvent, SimulatorOptions } from "./types.ts";
import { copy } from "./values.ts";

export const HOUR_MS = 3_600_000;
export const NEVER = Number.POSITIVE_INFINITY;

export function isLive(fleet: FleetRow): boolean {
  return fleet.state === "submitted" || fleet.state === "active" || fleet.state === "modifying";
}

function fleetUsage(fleet: FleetRow): [fleets: number, capacity: number, ...vcpus: number[]] {
  if (isLive(fleet)) return [1, fleet.config.TargetCapacity, ...openRequestUsage(fleet)];
  return [fleet.state === "cancelled_running" ? 1 : 0, 0];
}

/** One account's resources in one region, and the settings they live under. */
export class World {
  /** The moment being simulated. While overdue transitions catch up, it is the moment each one fell due. */
  time: number;
  readonly region: string;
  readonly accountId: string;
  readonly random: Random;
  readonly timings: Timings;
  behaviour: Readonly<Behaviour>;
  readonly quotas: Quotas;
  readonly dials = new Dials();

  readonly fleets: Table<FleetRow> = new Table(this, fleetUsage);
  readonly history: Table<HistoryRow> = new Table(this);
  readonly instances: Table<InstanceRow> = new Table(this, instanceUsage);
  readonly volumes: Table<VolumeRow> = new Table(this);
  readonly spotRequests: Table<SpotRequestRow> = new Table(this, spotRequestUsage);
  readonly templates: Table<TemplateRow> = new Table(this);
  /** Kept for the fleets and tokens that still name them, and so that they are not taken to exist. */
  readonly deletedTemplates: Table<TemplateRow> = new Table(this);
  readonly tokens: Table<TokenRow> = new Table(this);
  readonly scalableTargets: Table<ScalableTargetRow> = new Table(this);
  readonly policies: Table<PolicyRow> = new Table(this);
  readonly scheduledActions: Table<ScheduledActionRow> = new Table(this);
  readonly activities: Table<ActivityRow> = new Table(this);
  readonly alarms: Table<AlarmRow> = new Table(this);
  /** Kept so that they are not taken to exist when they are named. */
  readonly deletedAlarms: Table<Row> = new Table(this);
  readonly parameters: Table<ParameterRow> = new Table(this);
  /** By the names they have on disk. */
  readonly tables = new Map<string, Pick<Table<Row>, "all" | "edits" | "forgetEdits" | "replay">>([
    ["fleets", this.fleets],
    ["history", this.history],
    ["instances", this.instances],
    ["volumes", this.volumes],
    ["spotRequests", this.spotRequests],
    ["templates", this.templates],
    ["deletedTemplates", this.deletedTemplates],
    ["tokens", this.tokens],
    ["scalableTargets", this.scalableTargets],
    ["policies", this.policies],
    ["scheduledActions", this.scheduledActions],
    ["activities", this.activities],
    ["alarms", this.alarms],
    ["deletedAlarms", this.deletedAlarms],
    ["parameters", this.parameters],
  ]);

  readonly transitions = new Agenda();
  /** Kept apart because nobody can see a purge without asking, so it needs no timer. */
  readonly purges = new Agenda();
  /** Fleets and requests to wake when there is room under the quota, and each table's usage when last looked at. */
  readonly awaitingSpotQuota = new Set<string>();
  lastQuotaUsage: number[][] = [];
  /** Events waiting for their change to be committed. */
  readonly outbox: SimulatorEvent[] = [];

  constructor(options: SimulatorOptions, time: number) {
    this.time = time;
    this.region = options.region ?? "us-east-1";
    this.accountId = options.accountId ?? "111122223333";
    this.random = new Random(options.seed ?? randomInt(2 ** 32));
    this.timings = { ...DEFAULT_TIMINGS, ...copy(options.timings) };
    this.behaviour = { ...DEFAULT_BEHAVIOUR, ...copy(options.behaviour) };
    this.quotas = { ...DEFAULT_QUOTAS, ...copy(options.quotas) };
  }

  /** Has the resource look at its situation again before the present call ends. */
  wake(id: string | undefined): void {
    if (id !== undefined) this.transitions.add(id, this.time);
  }

  /** Whether the moment has come. If not, the resource is woken when it does. */
  reached(id: string, moment: number): boolean {
    if (moment > this.time) this.transitions.add(id, moment);
    return moment <= this.time;
  }

  /** How long so many seconds of an alarm's period or a cooldown take. */
  scalingMs(seconds: number): number {
    return Math.round((seconds * this.timings.scalingMinuteMs) / 60);
  }

  /** The row, if a call that changes things can find it. */
  writable<R extends Row>(table: Table<R>, id: string): R | undefined {
    const row = table.get(id);
    const lagMs = this.behaviour.lagHidesFromWrites ? this.timings.visibilityLagMs : 0;
    return row && lagMs > 0 && row.createdAt + lagMs > this.time ? undefined : row;
  }
}
