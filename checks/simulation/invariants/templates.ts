// We never delete a template version that a live fleet names, and leave none behind. Judged from the simulator's templates.
import { isDeepStrictEqual } from "node:util";
import type { Simulator, TemplateView } from "../../../src/simulator/index.ts";
import { type Call, nameOf } from "../call.ts";
import type { Holding } from "../ledger.ts";
import { type Launch, ownedLaunchOf, type Shape, type Wish } from "../specs.ts";
import type { Violation } from "../timeline.ts";
import type { World } from "../world.ts";

export const THEIR_VERSION = "Someone else's.";

type Version = TemplateView["versions"][number];

function prefixOf(resource: string): string {
  return resource.replace("fleet/", "spotkeeper/").concat("/");
}

export function templatesOf(simulator: Simulator, { resource }: Shape): TemplateView[] {
  return simulator.templates().filter(({ name }) => name.startsWith(prefixOf(resource)));
}

function launchIn({ data }: Version): Launch {
  return { ami: data.ImageId ?? "", user_data: atob(data.UserData ?? "") };
}

export class Templates {
  /** Someone else has deleted a template or a version of these. */
  readonly meddledWith = new Set<Shape>();
  private readonly world: () => World;
  /** Every version that there has been, by `lt-1 2`. */
  private readonly launches = new Map<string, Launch>();
  /** The version that each fleet named when it was last seen. */
  private readonly pins = new Map<string, string>();
  private readonly deletedByUs = new Set<string>();

  constructor(world: () => World) {
    this.world = world;
  }

  /** Makes one of our calls for a template. */
  watch<T>({ run, action, args }: Call, perform: () => T): T {
    const { LaunchTemplateName: name = "" } = args[0] as { LaunchTemplateName?: string };
    if (!run.resource || !name.startsWith(prefixOf(run.resource)))
      this.world().timeline.fail("foreign-untouched", `${nameOf(run)} sent ${action} for the template "${name}".`);
    const before = this.versions();
    const answer = perform();
    const after = this.versions();
    for (const [key, version] of after) this.launches.set(key, launchIn(version));
    for (const [key, { description }] of before) {
      if (after.has(key)) continue;
      this.deletedByUs.add(key);
      this.world().timeline.count("checked", "template versions deleted");
      if (description === THEIR_VERSION && action === "DeleteLaunchTemplateVersions")
        this.world().timeline.fail("foreign-untouched", `${nameOf(run)} deleted ${key}, which someone else made.`);
    }
    this.follow();
    return answer;
  }

  /** After any change too, since a modify that EC2 accepted earlier can bring a fleet to a version that has gone. */
  follow(): void {
    const { ledger, platform, records, timeline } = this.world();
    for (const { id, token, shape, live } of ledger.holdings) {
      const [config] = (shape.ownsTemplate && live && platform.simulator.fleet(id)?.config.LaunchTemplateConfigs) || [];
      if (!config) continue;
      const pin = `${config.LaunchTemplateSpecification?.LaunchTemplateId} ${config.LaunchTemplateSpecification?.Version}`;
      this.pins.set(id, pin);
      // A leftover that the scan is to cancel should launch nothing anyway.
      if (this.deletedByUs.has(pin) && !records.abandoned.has(token))
        timeline.fail("templates-in-use", `${id} is live and names ${pin}, which we have deleted.`);
    }
  }

  /** What the fleet's version holds, or held before someone deleted it. */
  launchOf({ id }: Pick<Holding, "id">): Launch | undefined {
    return this.launches.get(this.pins.get(id) ?? "");
  }

  canLaunch({ id }: Holding): boolean {
    return this.versions().has(this.pins.get(id) ?? "");
  }

  /** Without a wish, the resource is deleted. Someone else's version is theirs, for as long as its template is needed. */
  findLeftover(shape: Shape, wish: Wish | undefined): Violation | undefined {
    const { ledger, platform, records } = this.world();
    const live = ledger.of(shape.resource).filter((holding) => holding.live);
    // Versions are removed only beside a live fleet, and not while it has lost its own.
    if (wish && !(live.length > 0 && live.every((holding) => this.canLaunch(holding)))) return undefined;
    const fleets = records.current(shape.resource)?.record.fleets ?? [];
    const applied = fleets.map((fleet) => ("id" in fleet && fleet.id ? this.launchOf({ id: fleet.id }) : undefined));
    const needed = wish ? [ownedLaunchOf(wish), ...applied] : [];
    const met: Launch[] = [];
    for (const { id, versions } of templatesOf(platform.simulator, shape)) {
      const ours = versions.filter(({ description }) => description !== THEIR_VERSION);
      if (ours.length === 0) return { invariant: "templates-tidy", message: `${id} is left, with no version of ours.` };
      for (const version of ours) {
        const launch = launchIn(version);
        const isIt = (other: Launch | undefined): boolean => isDeepStrictEqual(other, launch);
        if (!needed.some(isIt) || met.some(isIt))
          return { invariant: "templates-tidy", message: `Nothing needs version ${version.number} of ${id}.` };
        met.push(launch);
      }
    }
    return undefined;
  }

  private versions(): Map<string, Version> {
    const templates = this.world().platform.simulator.templates();
    return new Map(templates.flatMap(({ id, versions }) => versions.map((one) => [`${id} ${one.number}`, one])));
  }
}
