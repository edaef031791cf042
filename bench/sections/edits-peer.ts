// What OpenTofu makes of each pair of specs: one fleet for each pair, all in one apply and one plan.
import type { Sample } from "../../test/spec/samples.ts";
import { ensure } from "../section.ts";
import { type Peer, withPeer } from "../support/peer.ts";
import type { Fleet } from "../support/workload.ts";

export const OBSTACLES = {
  padded: "the string is padded with spaces, which OpenTofu may fairly take as another value",
  timeout: "timeouts are not part of an OpenTofu plan",
  invalid: "OpenTofu refuses the configuration",
  unapplied: "OpenTofu could not create or plan the fleet",
  unstable: "OpenTofu plans a change even with no edit",
} as const;

export type PeerAnswer = { action: string } | { obstacle: keyof typeof OBSTACLES; detail?: string };

interface Diagnostic {
  severity: string;
  summary: string;
  range?: { start: { line: number } };
}

/** A line of OpenTofu's `-json` output. */
interface Message {
  type: string;
  diagnostic?: Diagnostic;
  change?: { resource: { resource_name: string }; action: string };
}

interface Report {
  /** By fleet name. */
  errors: Map<string, string>;
  actions: Map<string, string>;
}

function errorsByFleet(diagnostics: readonly Diagnostic[], fleets: readonly Fleet[]): Map<string, string> {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  return new Map(
    errors.map(({ range, summary }) => {
      const fleet = range && fleets[range.start.line - 2];
      ensure(fleet && !/Plugin did not respond/.test(summary), `OpenTofu failed as a whole: ${summary}`);
      return [fleet.name, summary];
    }),
  );
}

async function validate({ tofu, configure }: Peer, fleets: readonly Fleet[]): Promise<Map<string, string>> {
  await configure(fleets);
  return errorsByFleet(JSON.parse((await tofu.run("validate", "-json")).stdout).diagnostics, fleets);
}

async function runOn({ tofu, configure }: Peer, fleets: readonly Fleet[], ...args: string[]): Promise<Report> {
  await configure(fleets);
  const { code, stdout, stderr } = await tofu.run(...args, "-json", `-parallelism=${fleets.length}`);
  const lines = stdout.split("\n").filter((line) => line.startsWith("{"));
  const messages: Message[] = lines.map((line) => JSON.parse(line));
  const diagnostics = messages.flatMap(({ diagnostic }) => diagnostic ?? []);
  const errors = errorsByFleet(diagnostics, fleets);
  ensure(code === 0 || errors.size > 0, `tofu ${args[0]} failed:\n${stderr.slice(-2000)}`);
  // Without a whole plan, a fleet that was never reached would look unchanged.
  ensure(
    messages.some(({ type }) => type === "change_summary"),
    `tofu ${args[0]} made no plan: ${[...errors.values()][0]}`,
  );
  const changes = messages.flatMap(({ type, change }) => (type === "planned_change" && change ? [change] : []));
  return { errors, actions: new Map(changes.map(({ resource, action }) => [resource.resource_name, action])) };
}

export function askPeer(scratch: string, samples: readonly Sample[]): Promise<Map<Sample, PeerAnswer>> {
  const answers = new Map<Sample, PeerAnswer>();
  const named = samples.map((sample, index) => ({ sample, name: `pair${index}` }));
  const open = (): typeof named => named.filter(({ sample }) => !answers.has(sample));
  const side = (key: "before" | "after", suffix = ""): Fleet[] =>
    open().map(({ name, sample }) => ({ name: name + suffix, spec: sample[key] }));

  function setApart(obstacle: keyof typeof OBSTACLES, details: ReadonlyMap<string, string>): void {
    for (const { name, sample } of open()) {
      const detail = details.get(name) ?? details.get(`${name}-after`);
      if (detail !== undefined) answers.set(sample, { obstacle, detail });
    }
  }

  for (const sample of samples) {
    if (sample.attribute.startsWith("timeouts.")) answers.set(sample, { obstacle: "timeout" });
    else if (/" [^"]* "/.test(JSON.stringify(sample.after))) answers.set(sample, { obstacle: "padded" });
  }

  return withPeer(scratch, async (peer) => {
    setApart("invalid", await validate(peer, [...side("before"), ...side("after", "-after")]));
    setApart("unapplied", (await runOn(peer, side("before"), "apply", "-auto-approve")).errors);
    // A fleet that always shows a change would count as an edit seen, and as a respelling not ignored.
    const control = await runOn(peer, side("before"), "plan");
    setApart("unapplied", control.errors);
    setApart("unstable", control.actions);
    const edited = await runOn(peer, side("after"), "plan");
    setApart("unapplied", edited.errors);
    for (const { name, sample } of open()) answers.set(sample, { action: edited.actions.get(name) ?? "none" });
    return answers;
  });
}
