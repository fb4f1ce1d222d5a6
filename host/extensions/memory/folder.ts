// Memories as Markdown files, one each, which people can read, edit and commit. The index is made from them.
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { USUAL_MODE, writeWhole } from '../../../shared/write.ts';
import { configDir } from '../../config/folder.ts';
import { sha256 } from '../../config/grants.ts';
import { readTextFile } from '../../config/json-file.ts';
import { isWithin } from '../../policy/paths.ts';
import { firstLine } from '../documents.ts';
import { type MarkdownOptions, readMarkdownFiles } from '../markdown-files.ts';
import type { Memory, MemoryStore } from './store.ts';

const FORMAT = 1;
const INDEX = 'MEMORY.md';
const MARK = /^<!-- moss memory, format (\d+)/;
const LONGEST = 20_000;

const save = (path: string, text: string): void => writeWhole(path, text, { mode: USUAL_MODE, flush: true });

function indexText(path: string): string {
  try {
    return readTextFile(path) ?? '';
  } catch {
    // It is then read as a memory, which names what is wrong with it.
    return '';
  }
}

function cleaned(written: string): string {
  const text = maskSecrets(written).replaceAll(/\r\n?/g, '\n').trim();
  if (text === '') refuse('There is nothing to remember.', 'moss remember "TEXT"');
  if (text.length <= LONGEST) return text;
  refuse('A memory can hold up to 20,000 characters.', 'Split it, or make it a skill.');
}

function folderStore(folder: string, reading: MarkdownOptions): MemoryStore {
  const indexPath = join(folder, INDEX);

  /** Whether the index is moss's to write. One that a person wrote is a memory like any other. */
  function ownsIndex(): boolean {
    if (!lstatSync(indexPath, { throwIfNoEntry: false })) return true;
    const [, format] = MARK.exec(indexText(indexPath)) ?? [];
    if (!(Number(format) > FORMAT)) return format !== undefined;
    throw new MossError(
      Exit.config,
      `${folder} has format version ${format}, and this moss reads up to ${FORMAT}.`,
      {
        next: 'Upgrade moss. The folder is left as it is.',
      },
    );
  }

  async function read(): Promise<(Memory & { file: string })[]> {
    if (!existsSync(folder)) return [];
    const skipped = ownsIndex() ? indexPath : undefined;
    const all = await readMarkdownFiles(folder, reading, ({ steps, body, file }) => ({
      id: steps.join('/'),
      text: body,
      file,
    }));
    return all.filter(({ file }) => file !== skipped);
  }

  async function writeIndex(): Promise<void> {
    if (!ownsIndex()) return;
    const lines = (await read()).map(
      ({ id, text, file }) => `- [${id}](<${relative(folder, file)}>) ${firstLine(text)}\n`,
    );
    save(
      indexPath,
      `<!-- moss memory, format ${FORMAT}. Made from the other files: edit those. -->\n${lines.join('')}`,
    );
  }

  function makeFolder(): void {
    const existing = [folder, dirname(folder)].find((path) => existsSync(path));
    if (existing && reading.within !== undefined && !isWithin(realpathSync(existing), reading.within))
      throw new MossError(
        Exit.config,
        `${existing} is a link that leads out of the workspace, so nothing is written there.`,
      );
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  return {
    list: async () => (await read()).map(({ id, text }) => ({ id, text })),

    async add(written) {
      const text = cleaned(written);
      const all = await read();
      const same = all.find((memory) => memory.text === text);
      if (same) return { id: same.id, text };
      makeFolder();
      // The file that once held this text may have been edited since.
      let id = sha256(text).slice(0, 8);
      while (existsSync(join(folder, `${id}.md`))) id = sha256(id).slice(0, 8);
      // An empty front matter keeps a text that starts with a rule from being read as one.
      save(join(folder, `${id}.md`), `${text.startsWith('---') ? '---\n---\n' : ''}${text}\n`);
      await writeIndex();
      return { id, text };
    },

    async remove(id) {
      const found = (await read()).find((memory) => memory.id === id);
      if (!found) return;
      rmSync(found.file);
      await writeIndex();
    },
  };
}

/** Files that are skipped are named in `problems`. */
export function workspaceMemory(workspace: string, problems: string[] = []): MemoryStore {
  return folderStore(join(workspace, '.moss/memory'), { within: workspace, problems });
}

/** What holds in every workspace. */
export function userMemory(problems: string[] = []): MemoryStore {
  return folderStore(join(configDir(), 'memory'), { problems });
}
