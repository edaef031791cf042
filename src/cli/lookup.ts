// Finds what a NAME on the command line stands for: a fleet if there is one, or else a single instance.
import { ApiError, hasStatus } from "../client/errors.ts";
import type { Kind } from "../spec/index.ts";
import { type Context, parseTarget, type Target } from "./context.ts";

export interface Lookup {
  /** From `--kind`. */
  kind?: Kind;
  /**
   * For work that cannot be undone, when nobody is asked first. A script that runs `delete web` twice must not
   * take instance/web the second time.
   */
  mustBeExact?: boolean;
}

/** Does the work on the fleet first, so that a fleet's name costs no request, and no permission, beyond the work's own. */
export async function withTarget<T>(
  { client }: Pick<Context, "client">,
  written: string,
  { kind, mustBeExact }: Lookup,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const target = parseTarget(written, kind);
  const { name } = target;
  try {
    return await work(target);
  } catch (error) {
    if (kind !== undefined || written !== name || !hasStatus(error, 404)) throw error;
    await client.instances.get(name).catch((second: unknown) => {
      throw hasStatus(second, 404) || hasStatus(second, 403) ? error : second;
    });
    if (mustBeExact) throw withAdvice(error, `For the single instance of that name, write instance/${name}.`);
    return work({ kind: "instance", name });
  }
}

function withAdvice({ problem }: ApiError, advice: string): ApiError {
  const detail = `${problem.detail} ${advice}`;
  return new ApiError({ ...problem, detail, errors: [{ path: "", message: detail }] });
}
