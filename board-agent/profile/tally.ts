// Time by thread, stack and slice of the run, in a size that does not grow with the run.
import type { Profile__Output } from '../../shared/generated/moss/board/v1/Profile.ts';

export type Frame = Profile__Output['frames'][number];
export type Thread = Profile__Output['threads'][number];
/** A place in a program or library, which gets its name once the workload has ended. */
export interface Address {
  module: string;
  offset: number;
}
export type Place = Frame | Address;

export interface Sample {
  /** When it ended, since the workload's start. */
  endMs: number;
  wallMs: number;
  cpuMs: number;
  wakes: number;
}

type Cell = [wallMs: number, cpuMs: number, wakes: number];

const MOST = { cells: 100_000, stacks: 20_000, places: 50_000, threads: 1000 };
const OTHER: Frame = { function: '(other)', file: '', line: 0 };

/** Numbers things in the order in which they are first seen. */
class Table<Item> {
  readonly items: Item[] = [];
  readonly #indexes = new Map<string, number>();

  /** Nothing for a new item, once there are `most`. */
  indexOf(key: string, item: Item, most = Infinity): number | undefined {
    if (!this.#indexes.has(key) && this.items.length < most)
      this.#indexes.set(key, this.items.push(item) - 1);
    return this.#indexes.get(key);
  }
}

function addTo(cells: Map<number, Cell>, slice: number, [wallMs, cpuMs, wakes]: Cell): void {
  const [a, b, c] = cells.get(slice) ?? [0, 0, 0];
  cells.set(slice, [a + wallMs, b + cpuMs, c + wakes]);
}

export class Tally {
  readonly #places = new Table<Place>();
  readonly #threads = new Table<Thread>();
  readonly #stacks = new Table<{ thread: number; places: number[]; cells: Map<number, Cell> }>();
  readonly #other = this.place(OTHER);
  #sliceMs = 50;
  #cellCount = 0;

  get places(): readonly Place[] {
    return this.#places.items;
  }

  place(place: Place): number {
    return this.#places.indexOf(Object.values(place).join('\0'), place, MOST.places) ?? this.#other;
  }

  /** Of a workload that starts threads without end, the later ones count as one for each sampler. */
  thread(id: string, thread: Thread): number {
    const rest = { ...thread, name: '(later threads)' };
    return (
      this.#threads.indexOf(id, thread, MOST.threads) ??
      this.#threads.indexOf(`${thread.process} ${thread.isMain}`, rest, 2 * MOST.threads) ??
      this.#threads.indexOf(thread.sampler, { ...rest, process: '(other)' }) ??
      0
    );
  }

  /** `places` has the innermost first. A sample is spread over the slices that it lasted. */
  add(thread: number, places: number[], { endMs, wallMs, cpuMs, wakes }: Sample): void {
    if (!(wallMs > 0 && endMs > 0)) return;
    const cells = this.#cellsOf(thread, places);
    const [sliceMs, startMs] = [this.#sliceMs, Math.max(0, endMs - wallMs)];
    this.#cellCount -= cells.size;
    for (let slice = Math.floor(startMs / sliceMs); slice * sliceMs < endMs; slice++) {
      const ms = Math.min(endMs, (slice + 1) * sliceMs) - Math.max(startMs, slice * sliceMs);
      addTo(cells, slice, [ms, (cpuMs * ms) / wallMs, (wakes * ms) / wallMs]);
    }
    this.#cellCount += cells.size;
    while (this.#cellCount > MOST.cells) this.#coarsen();
  }

  /** `framesOf` gives the frames at a place, the outermost first: several where calls were inlined. */
  profile(framesOf: (place: Place) => Frame[], gaps: string[]): Profile__Output {
    const frames = new Table<Frame>();
    const indexes = this.places.map((place) =>
      framesOf(place).flatMap((frame) => frames.indexOf(JSON.stringify(frame), frame) ?? []),
    );
    const stacks = this.#stacks.items.map(({ thread, places, cells }) => {
      const column = (index: 0 | 1 | 2): number[] => Array.from(cells.values(), (cell) => cell[index]);
      return {
        thread,
        frames: places.toReversed().flatMap((place) => indexes[place] ?? []),
        slices: [...cells.keys()],
        wallMs: column(0),
        cpuMs: column(1),
        wakes: column(2),
      };
    });
    return { frames: frames.items, threads: this.#threads.items, stacks, sliceMs: this.#sliceMs, gaps };
  }

  /** Past the limit, a new stack keeps only its inner end, and in the end not even that. */
  #cellsOf(thread: number, whole: number[]): Map<number, Cell> {
    const find = (places: number[], most?: number): number | undefined =>
      this.#stacks.indexOf(`${thread} ${places.join()}`, { thread, places, cells: new Map() }, most);
    const index =
      find(whole, MOST.stacks) ??
      find([...whole.slice(0, 3), this.#other], 2 * MOST.stacks) ??
      find([this.#other]);
    return this.#stacks.items[index ?? 0]?.cells ?? new Map();
  }

  #coarsen(): void {
    this.#sliceMs *= 2;
    this.#cellCount = 0;
    for (const stack of this.#stacks.items) {
      const merged = new Map<number, Cell>();
      for (const [slice, cell] of stack.cells) addTo(merged, Math.floor(slice / 2), cell);
      stack.cells = merged;
      this.#cellCount += merged.size;
    }
  }
}
