// Runs one section and sends the answer to the parent. This process also hosts the local stack and the simulator.
import type { Answer } from "./launch.ts";
import type { Context, Result, SectionName } from "./section.ts";
import { bill } from "./sections/bill.ts";
import { bundles } from "./sections/bundles.ts";
import { cancel } from "./sections/cancel.ts";
import { drift } from "./sections/drift.ts";
import { edits } from "./sections/edits.ts";
import { growth } from "./sections/growth.ts";
import { large } from "./sections/large.ts";
import { limits } from "./sections/limits.ts";
import { rolling } from "./sections/rolling.ts";
import { rollout } from "./sections/rollout/index.ts";
import { hundred, one } from "./sections/speed.ts";
import { storm } from "./sections/storm.ts";

type Section = (context: Context) => Promise<Result>;

const SECTIONS: Record<SectionName, Section> = {
  one,
  hundred,
  drift,
  cancel,
  edits,
  rollout,
  storm,
  limits,
  large,
  rolling,
  growth,
  bundles,
  bill,
};

// A stopped benchmark must not leave its stack running.
process.on("disconnect", () => process.exit(1));

const [name, context = ""] = process.argv.slice(2);
const answer: Answer = await SECTIONS[name as SectionName](JSON.parse(context)).then(
  (result) => ({ result }),
  (error: unknown) => ({ error: String(error) }),
);
process.send?.(answer, () => process.exit());
