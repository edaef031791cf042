// What EC2, operators and other tools do behind the reconciler's back.
import type { Execution } from "../../src/local/execution.ts";
import { Ec2Error } from "../../src/simulator/errors.ts";
import type { Simulator, Undo } from "../../src/simulator/index.ts";
import { shortName } from "./call.ts";
import { MINUTE, SECOND } from "./clock.ts";
import type { Dice } from "./dice.ts";
import { THEIR_VERSION, templatesOf } from "./invariants/templates.ts";
import { type Holding, noteOutsideResize } from "./ledger.ts";
import { startRival } from "./rival.ts";
import { ALARM, INSTANCE_TYPES, imageOf, MISSING_IMAGE, ROLE, SICK_IMAGE, scriptOf, TEMPLATE_NAME } from "./specs.ts";
import type { World } from "./world.ts";

const LAUNCH = { ImageId: imageOf({ model: 0 }), InstanceType: INSTANCE_TYPES[0] };

const WEIGHTS = {
  "empty pools": 4,
  "outside cancel": 3,
  "outside resize": 3,
  "outside retag": 2,
  "outside instance retag": 1,
  interruption: 4,
  "fleet in error": 1,
  "fleet vanishes or fails": 1,
  "state held": 1,
  "cancels fail": 1,
  "role not propagated": 1,
  "unhealthy targets": 1,
  "alarm fires": 1,
  "lookalike fleet": 1,
  "rival controller": 2,
  "describes answer empty": 2,
  "execution aborted": 4,
  "old execution redriven": 2,
} as const;

type Disturbance = keyof typeof WEIGHTS | "template deleted" | "template version deleted";

function requestForeignFleet(simulator: Simulator, tags: Record<string, string>): string | undefined {
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: {
      IamFleetRole: ROLE,
      TargetCapacity: 1,
      LaunchSpecifications: [LAUNCH],
      TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags }],
    },
  }).SpotFleetRequestId;
}

/** What the account holds before the first submission. */
export function furnish(simulator: Simulator): void {
  const template = {
    LaunchTemplateName: TEMPLATE_NAME,
    LaunchTemplateData: { ...LAUNCH, UserData: btoa(scriptOf({ model: 0 })) },
  };
  simulator.call("CreateLaunchTemplate", template);
  simulator.call("CreateLaunchTemplateVersion", template);
  simulator.control.registerImage(MISSING_IMAGE, { missing: true });
  simulator.control.registerImage(SICK_IMAGE, { fails: "status-checks" });
  requestForeignFleet(simulator, { Name: "web" });
  simulator.call("RequestSpotInstances", { LaunchSpecification: LAUNCH });
}

export class Outside {
  private readonly world: World;
  private readonly dice: Dice;
  private readonly undos = new Set<Undo>();
  /** Something has begun that takes minutes to show what it does. */
  isLasting = false;
  hasRival = false;

  constructor(world: World, dice: Dice) {
    this.world = world;
    this.dice = dice;
    // The step's Lambda lives on, and wakes after another execution has taken the lease.
    world.faults.onStall = (name) => {
      const execution = world.platform.running().find((one) => one.name === name);
      if (execution && dice.chance(0.3)) world.timeline.fault("aborted while a call hangs", this.abort(execution));
    };
  }

  disturb(): void {
    const weight = this.world.shapes.some(({ ownsTemplate }) => ownsTemplate) ? 8 : 0;
    const kind = this.dice.weighted({ ...WEIGHTS, "template deleted": weight, "template version deleted": weight });
    this.isLasting ||= kind === "rival controller" || kind === "describes answer empty";
    try {
      const detail = this.cause(kind);
      if (detail) this.world.timeline.fault(kind, detail);
    } catch (error) {
      // EC2 refuses outsiders too, as for a fleet that is being modified.
      if (!(error instanceof Ec2Error)) throw error;
      this.world.timeline.add("fault", `${kind} was refused: ${error.name}`);
    }
  }

  relent(): void {
    for (const undo of this.undos) undo();
    this.undos.clear();
  }

  /** Answers what it did, or undefined if there was nothing to do it to. */
  private cause(kind: Disturbance): string | undefined {
    const { dice, world } = this;
    const { control } = world.platform.simulator;
    switch (kind) {
      case "empty pools":
        return this.emptyPools();
      case "template deleted":
      case "template version deleted":
        return this.deleteFromTemplate(kind === "template deleted");
      case "state held": {
        const state = dice.pick(["submitted", "modifying", "cancelled_terminating"] as const);
        return `${state} ${this.forAWhile(control.hold(state))}`;
      }
      case "rival controller": {
        const shape = dice.pickAny(world.shapes.filter(({ style, jobMs }) => style !== "instance" && !jobMs));
        const wish = dice.chance(0.7) ? { capacity: dice.between(1, 5) } : { team: "rival" };
        if (!shape) return undefined;
        const undo = startRival(world, shape, wish);
        return `${JSON.stringify(wish)} ${dice.chance(0.5) ? this.forAWhile(undo) : this.forGood(undo)}`;
      }
      case "describes answer empty":
        world.faults.blackouts++;
        return this.forAWhile(() => void world.faults.blackouts--);
      case "cancels fail":
        return this.forAWhile(control.failCancels());
      case "role not propagated":
        control.delayRole(Number.POSITIVE_INFINITY);
        return this.forAWhile(() => control.delayRole(0));
      case "unhealthy targets":
        control.setTargetHealth("unhealthy");
        return this.forAWhile(() => control.setTargetHealth(null));
      case "alarm fires":
        control.setAlarm(ALARM, "ALARM");
        return this.forAWhile(() => control.setAlarm(ALARM, "OK"));
      case "execution aborted": {
        const execution = dice.pickAny(world.platform.running());
        return execution && this.abort(execution);
      }
      case "old execution redriven":
        return this.redrive(dice.pickAny(world.platform.executions().filter(({ status }) => status === "ABORTED")));
      default: {
        const holding = dice.pickAny(world.ledger.holdings.filter(({ live }) => live));
        const detail = holding && this.meddle(kind, holding);
        return detail && `${holding.id} ${detail}`;
      }
    }
  }

  private meddle(kind: Disturbance, holding: Holding): string | undefined {
    const { dice, world } = this;
    const { simulator } = world.platform;
    const { id, shape, meddled } = holding;
    const fleet = simulator.fleet(id);
    const instance = dice.pickAny(world.ledger.running(holding));
    if (kind === "interruption" && instance?.lifecycle === "spot") {
      simulator.control.interrupt(instance.id);
      return instance.id;
    }
    if (kind === "outside instance retag" && instance) {
      const Resources = [dice.pick([instance.id, ...instance.volumes.map((volume) => volume.id)])];
      simulator.call("DeleteTags", { Resources, Tags: [{ Key: "role" }, { Key: "team" }, { Key: "version" }] });
      meddled.add("instance tags");
      return Resources.join();
    }
    if (kind === "outside retag") {
      simulator.call("CreateTags", { Resources: [id], Tags: [{ Key: "audit", Value: "yes" }] });
      simulator.call("DeleteTags", { Resources: [id], Tags: [{ Key: dice.pick(["team", "spotkeeper:name"]) }] });
      meddled.add("tags").add("foreign tag");
      return "lost a tag and gained one";
    }
    if (kind === "outside cancel") {
      const TerminateInstances = fleet !== undefined && dice.chance(0.7);
      if (fleet) simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [id], TerminateInstances });
      else simulator.call("CancelSpotInstanceRequests", { SpotInstanceRequestIds: [id] });
      if (holding.live) return undefined;
      meddled.add("life");
      return TerminateInstances ? "with its instances" : "without its instances";
    }
    if (!fleet) return undefined;
    if (kind === "outside resize") {
      const TargetCapacity = dice.between(Math.max(shape.onDemand, fleet.onDemandTargetCapacity, 1), 5);
      simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId: id, TargetCapacity });
      noteOutsideResize(holding, TargetCapacity);
      return `to ${TargetCapacity}`;
    }
    if (kind === "fleet vanishes or fails") {
      const how = dice.pick(["vanish", "markFailed"] as const);
      simulator.control[how](id);
      meddled.add("life");
      return how;
    }
    if (kind === "fleet in error") return this.forAWhile(simulator.control.failFleets({ fleetId: id }));
    // Someone copied the request in the console, ownership tags and all.
    const copiesTags = kind === "lookalike fleet" && Object.keys(fleet.tags).length > 0;
    return copiesTags ? `is copied as ${requestForeignFleet(simulator, fleet.tags)}` : undefined;
  }

  /** The default cannot be deleted alone, so a version of their own takes its place first. */
  private deleteFromTemplate(isWhole: boolean): string | undefined {
    const { dice, world } = this;
    const { simulator } = world.platform;
    const shape = dice.pick(world.shapes.filter(({ ownsTemplate }) => ownsTemplate));
    const template = dice.pickAny(templatesOf(simulator, shape));
    if (!template) return undefined;
    const named = { LaunchTemplateId: template.id };
    const { number } = dice.pick(template.versions);
    if (isWhole) {
      simulator.call("DeleteLaunchTemplate", named);
    } else {
      const theirs = { ...named, VersionDescription: THEIR_VERSION, LaunchTemplateData: LAUNCH };
      simulator.call("CreateLaunchTemplateVersion", theirs);
      // They wait until EC2 knows their version, and this stands in for the wait.
      simulator.control.setBehaviour({ lagHidesFromWrites: false });
      simulator.call("ModifyLaunchTemplate", { ...named, DefaultVersion: "$Latest" });
      simulator.call("DeleteLaunchTemplateVersions", { ...named, Versions: [String(number)] });
      simulator.control.setBehaviour(world.climate.behaviour);
    }
    world.templates.meddledWith.add(shape);
    return isWhole ? template.id : `${template.id} ${number}`;
  }

  /** A pool runs dry because EC2 wants it back, so some of what runs in it is interrupted. */
  private emptyPools(): string {
    const { dice, world } = this;
    const { control } = world.platform.simulator;
    const instanceType = dice.chance(0.2) ? dice.pick(INSTANCE_TYPES) : undefined;
    const duration = this.forAWhile(control.emptyPools(instanceType && { instanceType }));
    const victims = world.ledger.holdings
      .flatMap((holding) => (holding.live ? world.ledger.running(holding) : []))
      .filter(({ lifecycle }) => lifecycle === "spot" && dice.chance(0.4));
    for (const { id } of victims) control.interrupt(id);
    return `${instanceType ?? "all"} ${duration}, interrupting ${victims.length}`;
  }

  private forGood(undo: Undo): string {
    this.undos.add(undo);
    this.hasRival = true;
    return "until the storm ends";
  }

  private forAWhile(undo: Undo): string {
    const ms = this.dice.span(10 * SECOND, 8 * MINUTE);
    this.undos.add(undo);
    setTimeout(() => this.undos.delete(undo) && undo(), ms);
    return `for ${Math.round(ms / SECOND)} s`;
  }

  private abort(execution: Execution): string {
    execution.abort();
    const wake = (): void => {
      const detail = this.world.faults.active ? this.redrive(execution) : undefined;
      if (detail) this.world.timeline.fault("old execution redriven", detail);
    };
    if (this.dice.chance(0.5)) setTimeout(wake, this.dice.span(SECOND, 5 * MINUTE));
    return `${shortName(execution.name)} in ${execution.states.at(-1)?.name}`;
  }

  private redrive(execution: Execution | undefined): string | undefined {
    if (!execution || !this.world.platform.redrive(execution)) return undefined;
    return `${shortName(execution.name)} from ${execution.states.at(-1)?.name}`;
  }
}
