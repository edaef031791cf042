import { useRef, useState } from "preact/hooks";

export interface Task<T> {
  running: boolean;
  result?: T;
  error?: unknown;
  run(work: () => Promise<T>): void;
  reset(): void;
}

/** One request that the user started. An answer that comes after a newer run or a reset is dropped. */
export function useTask<T>(): Task<T> {
  const [state, setState] = useState<Omit<Task<T>, "run" | "reset">>({ running: false });
  const newest = useRef(0);
  return {
    ...state,
    run(work): void {
      const mine = ++newest.current;
      setState({ running: true });
      work().then(
        (result) => mine === newest.current && setState({ running: false, result }),
        (error: unknown) => mine === newest.current && setState({ running: false, error }),
      );
    },
    reset(): void {
      newest.current++;
      setState({ running: false });
    },
  };
}
