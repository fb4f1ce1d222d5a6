// What the user has asked moss to remember. Nothing else writes here: the model can only read.

export interface Memory {
  id: string;
  text: string;
}

/** All that an agent asks of a store. A program may keep memories elsewhere. */
export interface MemorySource {
  list(): Promise<Memory[]>;
  /** In place of moss's own search, once there are too many to send them all. The best come first. */
  search?(query: string, signal: AbortSignal): Promise<Memory[]>;
}

export interface MemoryStore extends MemorySource {
  /** A text that is there already is not stored twice. */
  add(text: string): Promise<Memory>;
  remove(id: string): Promise<void>;
}

/** One vector for each text. */
export type Embed = (texts: string[], signal?: AbortSignal) => Promise<number[][]>;
