// What was typed in a workspace. It is kept with the user's settings, where no checkout carries it away.
import { join } from 'node:path';
import * as z from 'zod';
import { maskSecrets } from '../../shared/secrets.ts';
import { configDir } from '../config/folder.ts';
import { readJsonFile, updateJsonFile } from '../config/json-file.ts';

const FORMAT = { version: 1 };
const MOST_ENTRIES = 1000;
const LONGEST_ENTRY = 10_000;

const schema = z.object({
  version: z.number(),
  entries: z.array(z.object({ workspace: z.string(), text: z.string() })),
});

const historyPath = (): string => join(configDir(), 'history.json');

export class History {
  /** Oldest first. */
  readonly lines: string[] = [];
  readonly #workspace: string;
  readonly #onTrouble: (error: unknown) => void;
  #saving: Promise<unknown> = Promise.resolve();
  #isKept = true;

  /** A file that cannot be read or written is reported once, and left as it is. */
  constructor(workspace: string, onTrouble: (error: unknown) => void) {
    this.#workspace = workspace;
    this.#onTrouble = onTrouble;
    try {
      const entries = readJsonFile(historyPath(), schema, FORMAT)?.entries ?? [];
      this.lines = entries.filter((entry) => entry.workspace === workspace).map(({ text }) => text);
    } catch (error) {
      this.#giveUp(error);
    }
  }

  add(line: string): void {
    if (line.trim() === '' || line === this.lines.at(-1)) return;
    this.lines.push(line);
    // The model must never find a holdout, and a key that is being set is not known as a secret yet.
    if (line.length > LONGEST_ENTRY || /--holdout|^\s*\/config\s.*apiKey\b/s.test(line)) return;
    this.#saving = this.#saving
      .then(() => this.#save(maskSecrets(line)))
      .catch((error: unknown) => this.#giveUp(error));
  }

  async close(): Promise<void> {
    await this.#saving;
  }

  async #save(text: string): Promise<void> {
    if (!this.#isKept) return;
    const entry = { workspace: this.#workspace, text };
    await updateJsonFile(
      historyPath(),
      schema,
      (file) => ({ ...FORMAT, entries: [...(file?.entries ?? []), entry].slice(-MOST_ENTRIES) }),
      FORMAT,
    );
  }

  #giveUp(error: unknown): void {
    this.#isKept = false;
    this.#onTrouble(error);
  }
}
