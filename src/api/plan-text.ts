// A plan's figures in words, for the CLI and the dashboard alike.
import { count } from "../lib/words.ts";
import type { Plan } from "./model.ts";

export function figuresOf({ rollout, quotas = [] }: Plan): { label: string; text: string }[] {
  const ofQuotas = quotas.map(({ family, peak_vcpus: peak, limit_vcpus: limit, other_vcpus: others }) => {
    const used = limit === null ? `${peak}` : `${peak} of ${limit}`;
    return { label: "quota", text: `${used} ${family} Spot vCPUs${others ? `, and ${others} used elsewhere` : ""}` };
  });
  if (!rollout) return ofQuotas;
  const peak = `up to ${count(rollout.peak_instances, "instance", "instances")}`;
  if (rollout.old_instances === 0) return [{ label: "launch", text: peak }, ...ofQuotas];
  const ready = `at least ${rollout.least_ready} of ${count(rollout.wanted, "unit", "units")} ready`;
  return [{ label: "rollout", text: `${count(rollout.batches, "batch", "batches")}, ${peak}, ${ready}` }, ...ofQuotas];
}

/** `notes` repeats the warnings, for programs that know no other field. */
export function plainNotesOf({ notes, warnings = [] }: Plan): string[] {
  return notes.filter((note) => !warnings.some(({ message }) => message === note));
}
