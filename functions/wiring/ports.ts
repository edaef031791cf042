import { connectTable } from "../../src/aws/table.ts";
import { BACKENDS } from "../../src/backends/index.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import { portsOn } from "../../src/store/ports.ts";
import type { CorePorts } from "../../src/workflow/world.ts";

/** What every handler starts from. Each adds the AWS clients of its own job. */
export function connectPorts(runtime: Runtime): CorePorts {
  return { ...portsOn(runtime, connectTable(runtime)), backends: BACKENDS };
}
