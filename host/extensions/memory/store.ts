// What the user has asked moss to remember. Nothing else writes here: the model can only read.

export interface Memory {
  id: string;
  text: string;
}

/** A program may keep memories elsewhere. */
export interface MemoryStore {
  list(): Promise<Memory[]>;
  /** A text that is there already is not stored twice. */
  add(text: string): Promise<Memory>;
  remove(id: string): Promise<void>;
}

/** One vector for each text. */
export type Embed = (texts: string[], signal?: AbortSignal) => Promise<number[][]>;
