// Looking at a board, and its files.
import * as z from 'zod';
import { maskCutSecrets } from '../../../shared/secrets.ts';
import { formatBytes } from '../../../shared/size.ts';
import { plural } from '../../../shared/text.ts';
import { defineTool, type Tool, type ToolContext } from '../../conversation/tool.ts';
import {
  listBoardFolder,
  readBoardFile,
  writeBoardFile,
  type BoardListing,
} from '../../device/fleet/files.ts';
import { probe, PROBE_NAMES } from '../../device/fleet/probes.ts';
import type { Effect } from '../../policy/effect.ts';
import { deviceName, type Boards } from './boards.ts';
import { fileEffects } from './effects.ts';

/** A page ends by itself, short of where a long tool result would lose its middle. */
const PAGE_BYTES = 24_000;

const fileInput = z.object({ path: z.string(), device: deviceName });

function describeListing({ path, entries, total }: BoardListing): string {
  const lines = entries.map(({ name, kind, size, target }) => {
    if (kind === 'folder') return `${name}/`;
    return kind === 'link' ? `${name} -> ${target}` : `${name} (${formatBytes(size)})`;
  });
  return [`${path}:`, ...lines, ...(total > lines.length ? [`[${total - lines.length} more]`] : [])].join(
    '\n',
  );
}

export function deviceFileTools(boards: Boards): Tool[] {
  const effectsOf = async (
    kind: 'device_read' | 'device_write',
    { path = '~', device }: Partial<z.infer<typeof fileInput>>,
    context: ToolContext,
  ): Promise<Effect[]> => fileEffects(await boards.open(device, context), kind, path, context.signal);
  return [
    defineTool({
      name: 'device_probe',
      description:
        "Read a board's info, resources (CPU, memory, disk, BPU), temperature, processes, network, cameras or robotics (ROS, TROS) stack.",
      deferred: true,
      input: z.object({ probe: z.enum(PROBE_NAMES).exclude(['file_read', 'file_list']), device: deviceName }),
      effects: (input, context) => effectsOf('device_read', input, context),
      async run(input, context) {
        const { board } = await boards.open(input.device, context);
        const report = await probe(board, input.probe, { signal: context.signal });
        // Warnings advise the user to change the board's logins, which is not the model's business.
        const text = JSON.stringify({ ...report, warnings: undefined });
        return { text, summary: `${board.id}: ${input.probe}` };
      },
    }),
    defineTool({
      name: 'device_file_read',
      description:
        'Read a text file on a board, from byte `offset`. A relative path starts at its home folder.',
      deferred: true,
      input: fileInput.extend({ offset: z.int().min(0).optional() }),
      effects: (input, context) => effectsOf('device_read', input, context),
      async run({ path, device, offset = 0 }, context) {
        const { board } = await boards.open(device, context);
        const file = await readBoardFile(board, path, {
          offset,
          maxBytes: PAGE_BYTES,
          signal: context.signal,
        });
        if (file.encoding !== 'utf8')
          throw new Error(`${file.path} is not UTF-8 text. device_capture can fetch it.`);
        const size = Buffer.byteLength(file.content);
        const more = file.truncated ? `\n[Go on with offset ${offset + size}.]` : '';
        return {
          text: maskCutSecrets(file.content) + more || 'The file is empty.',
          summary: `${board.id}: ${formatBytes(size)}`,
        };
      },
    }),
    defineTool({
      name: 'device_file_list',
      description: 'List a folder on a board. Default: its home folder.',
      deferred: true,
      input: fileInput.partial(),
      effects: (input, context) => effectsOf('device_read', input, context),
      async run({ path = '~', device }, context) {
        const { board } = await boards.open(device, context);
        const listing = await listBoardFolder(board, path, { signal: context.signal });
        return {
          text: describeListing(listing),
          summary: `${board.id}: ${plural(listing.total, 'name')}`,
        };
      },
    }),
    defineTool({
      name: 'device_file_write',
      description:
        'Create or replace a file on a board. Deploys and measurements use the workspace, not what is written here.',
      deferred: true,
      input: fileInput.extend({ content: z.string() }),
      effects: (input, context) => effectsOf('device_write', input, context),
      preview: async ({ content }) => content.replaceAll(/^/gm, '+'),
      async run({ path, device, content }, context) {
        const { board } = await boards.open(device, context);
        const written = await writeBoardFile(board, path, content, { signal: context.signal });
        const kept = written.kept && `; what it held is kept as ${written.kept}`;
        const summary = `${board.id}: wrote ${formatBytes(Buffer.byteLength(content))} to ${written.path}${kept}`;
        return { text: summary, summary };
      },
    }),
  ];
}
