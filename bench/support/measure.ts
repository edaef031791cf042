import { readdirSync, readFileSync } from "node:fs";
import { sum } from "../../src/lib/collections.ts";

const SAMPLE_MS = 10;

interface Timed {
  /** Epoch milliseconds, as in the simulator's call log. */
  startedAt: number;
  ms: number;
  /** Of this process, which hosts the simulator and the local stack. */
  serverCpuMs: number;
}

export interface Measured extends Timed {
  /** Of all the processes that the work started, together. */
  peakBytes: number;
}

/** Empty for a process that has just ended. */
function statusOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/status`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return "";
    throw error;
  }
}

function field(status: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0);
}

function processIds(): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name));
}

/** Each call answers the resident bytes of the descendants started since this was made. */
function descendantMemory(): () => number {
  const known = new Set(processIds());
  const descendants = new Set<string>();
  return () => {
    // Read before new ones are added: between fork and exec a child shows its parent's memory as its own.
    const statuses = [...descendants].map(statusOf);
    for (const pid of processIds().filter((each) => !known.has(each))) {
      known.add(pid);
      const parent = field(statusOf(pid), "PPid");
      if (parent === process.pid || descendants.has(String(parent))) descendants.add(pid);
    }
    // The kernel's high-water mark catches a peak that falls between two samples.
    const together = sum(statuses.map((status) => field(status, "VmRSS")));
    return 1024 * Math.max(together, ...statuses.map((status) => field(status, "VmHWM")));
  };
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Samples no memory, which would take the local stack's thread from the work. */
export async function timeOf<T>(work: () => Promise<T>): Promise<[Timed, T]> {
  const [startedAt, clock, cpu] = [Date.now(), performance.now(), cpuMs()];
  const value = await work();
  return [{ startedAt, ms: performance.now() - clock, serverCpuMs: cpuMs() - cpu }, value];
}

/** Measures work that runs a program. No other program may be started meanwhile. */
export async function measure<T>(work: () => Promise<T>): Promise<[Measured, T]> {
  const residentBytes = descendantMemory();
  let [peakBytes, samplingCpuMs] = [0, 0];
  const timer = setInterval(() => {
    const before = cpuMs();
    peakBytes = Math.max(peakBytes, residentBytes());
    samplingCpuMs += cpuMs() - before;
  }, SAMPLE_MS);
  const [timed, value] = await timeOf(work).finally(() => clearInterval(timer));
  return [{ ...timed, peakBytes, serverCpuMs: timed.serverCpuMs - samplingCpuMs }, value];
}
