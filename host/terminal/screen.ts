// What a session needs of a screen. The TUI and the REPL each give one, which is why they mean the same.

/** Lines that fit `width`. An open block shows what it folds away otherwise. */
export type Block = (width: number, isOpen: boolean) => string[];

export interface Choice {
  label: string;
  /** A letter that picks it, as its number does. */
  key?: string;
  /** In a list that is searched: what stands beside the label, and more text that finds it. */
  aside?: string;
  keywords?: string;
}

export interface Question {
  title: string;
  /** What is asked about, again, where the details before the question may have pushed it out of view. */
  subject?: Block;
  choices: Choice[];
  /** Typing narrows the choices. */
  isSearched?: boolean;
  /** Takes the user's own words too, and offers that with this label. */
  ownWords?: string;
  isSecret?: boolean;
}

/** A choice's index, the user's own words, or undefined where they backed out. */
export type Answer = number | string | undefined;

export interface Screen {
  /** Adds to the transcript, which never changes afterwards. `isJoined` leaves out the blank line before. */
  show(block: Block, isJoined?: boolean): void;
  /** What the user typed, as it takes effect. */
  echo(text: string): void;
  /** One at a time. An abort answers undefined. */
  ask(question: Question, signal: AbortSignal): Promise<Answer>;
  /** The session's state has changed. */
  refresh(): void;
  /** Gives text back to the user, to edit and send again. */
  offer(text: string): void;
  clear(): void;
  /** Leaves the terminal to another program until `work` is done. */
  handOver<T>(work: () => Promise<T>): Promise<T>;
}

/** An input method may type full-width letters and spaces. */
const folded = (text: string): string => text.normalize('NFKC').toLowerCase();

/** The indexes of the choices that hold every word. Those whose label does come first. */
export function matching(choices: Choice[], typed: string): number[] {
  const words = folded(typed).split(/\s+/).filter(Boolean);
  const holding = (textOf: (choice: Choice) => string): number[] =>
    choices.flatMap((choice, index) => {
      const text = folded(textOf(choice));
      return words.every((word) => text.includes(word)) ? index : [];
    });
  const byKeywords = holding(({ label, keywords = '' }) => `${label} ${keywords}`);
  return [...new Set([...holding(({ label }) => label), ...byKeywords])];
}

/** The index of the choice that the whole of this text names: its number, its letter, or yes, no or always. */
export function choiceFor({ choices }: Question, typed: string): number | undefined {
  const name = typed.toLowerCase().replace(/^(y)es$|^(n)o$|^(a)lways$/, '$1$2$3');
  const index = choices.findIndex(({ key }, at) => name === String(at + 1) || name === key);
  return index === -1 ? undefined : index;
}
