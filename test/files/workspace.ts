import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A temporary directory with these files. */
export function workspace(files: Record<string, string | Uint8Array> = {}) {
  const directory = mkdtempSync(join(tmpdir(), "spotkeeper-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

/** Seven lines of a valid fleet; `more` goes on from line 8, inside the launch specification if indented by six. */
export function fleetYaml({ name = "web", capacity = "2", ami = "ami-000000000000000a1", more = "" } = {}) {
  return `name: ${name}
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/fleet
  target_capacity: ${capacity}
  launch_specification:
    - ami: ${ami}
      instance_type: m5.large
${more}`;
}
