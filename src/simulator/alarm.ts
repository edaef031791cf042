/** `setTimeout` fires at once for anything longer. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** One timer for one moment. It uses whichever `setTimeout` is global when it is set, so fake timers drive it. */
export class Alarm {
  private readonly ring: () => void;
  private pending: { at: number; cancel(): void } | undefined;

  constructor(ring: () => void) {
    this.ring = ring;
  }

  set(at: number | undefined, now: number): void {
    if (at === this.pending?.at) return;
    this.clear();
    if (at === undefined) return;
    const clear = clearTimeout;
    const timer = setTimeout(
      () => {
        this.pending = undefined;
        this.ring();
      },
      Math.min(Math.ceil(Math.max(0, at - now)), MAX_DELAY_MS),
    );
    // A fleet that expires next year must not keep the process alive.
    timer.unref?.();
    this.pending = { at, cancel: () => clear(timer) };
  }

  clear(): void {
    this.pending?.cancel();
    this.pending = undefined;
  }
}
