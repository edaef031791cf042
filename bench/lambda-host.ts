// Loads one built Lambda bundle into an otherwise empty process, invokes it, and prints what that took.
import { pathToFileURL } from "node:url";

export interface Invoked {
  ms: number;
  cpuMs: number;
}

export interface Hosted {
  initMs: number;
  /** The first is the cold one. */
  invocations: Invoked[];
}

const [bundle = "", count = "0"] = process.argv.slice(2);
const loadingAt = performance.now();
const { handler } = await import(pathToFileURL(bundle).href);
const hosted: Hosted = { initMs: performance.now() - loadingAt, invocations: [] };
for (let index = 0; index < Number(count); index++) {
  const [startedAt, cpu] = [performance.now(), process.cpuUsage()];
  await handler({}, {});
  const { user, system } = process.cpuUsage(cpu);
  hosted.invocations.push({ ms: performance.now() - startedAt, cpuMs: (user + system) / 1000 });
}
console.log(JSON.stringify(hosted));
