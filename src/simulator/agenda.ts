export interface Appointment {
  /** The id of the resource to look at. */
  id: string;
  at: number;
  order: number;
}

function precedes(a: Appointment, b: Appointment): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}

/** Resources by the time they next need attention: a binary heap, with one live appointment for each. */
export class Agenda {
  private readonly heap: Appointment[] = [];
  private readonly live = new Map<string, Appointment>();
  private made = 0;

  /** Keeps the earlier of this and any appointment the resource already has. */
  add(id: string, at: number): void {
    if (at >= (this.live.get(id)?.at ?? Number.POSITIVE_INFINITY)) return;
    const appointment = { id, at, order: this.made++ };
    this.live.set(id, appointment);
    let index = this.heap.length;
    while (index > 0) {
      const parent = this.heap[(index - 1) >> 1];
      if (!parent || precedes(parent, appointment)) break;
      this.heap[index] = parent;
      index = (index - 1) >> 1;
    }
    this.heap[index] = appointment;
  }

  remove(id: string): void {
    this.live.delete(id);
  }

  peek(): Appointment | undefined {
    while (this.heap[0] && this.live.get(this.heap[0].id) !== this.heap[0]) this.dropFirst();
    return this.heap[0];
  }

  takeDue(time: number): Appointment | undefined {
    const first = this.peek();
    if (!first || first.at > time) return undefined;
    this.live.delete(first.id);
    return first;
  }

  private dropFirst(): void {
    const last = this.heap.pop();
    if (!last || this.heap.length === 0) return;
    let index = 0;
    for (let left = this.heap[1]; left; left = this.heap[2 * index + 1]) {
      const right = this.heap[2 * index + 2];
      const child = right && precedes(right, left) ? right : left;
      if (precedes(last, child)) break;
      this.heap[index] = child;
      index = 2 * index + (child === left ? 1 : 2);
    }
    this.heap[index] = last;
  }
}
