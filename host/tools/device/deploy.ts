import * as z from 'zod';
import { defineTool, type Tool } from '../../conversation/tool.ts';
import { notesOn, scanBuild } from '../../device/deploy/build.ts';
import { deployRelease, describeRelease } from '../../device/deploy/release.ts';
import type { UploadProgress } from '../../device/deploy/upload.ts';
import { BoardJob } from './board-job.ts';
import { deviceName, type Boards } from './boards.ts';
import { commandEffect, deployEffects } from './effects.ts';
import { resolvePath } from '../files/path.ts';

export function deviceDeployTool(boards: Boards): Tool {
  return defineTool({
    name: 'device_deploy',
    description:
      'Copy a workspace folder or file to a board as a release. start and health run in it; if either fails, it rolls back. Before a goal is measured, start is stopped unless keep is true.',
    input: z.object({
      path: z.string(),
      name: z.string().optional(),
      start: z.string().optional(),
      health: z.string().optional(),
      keep: z.boolean().optional(),
      device: deviceName,
    }),
    async effects({ path, start, health, device }, context) {
      const open = await boards.open(device, context);
      const deploy = resolvePath(context.workspace, path);
      const commands = [start, health].flatMap((command) => command || []);
      const runs = commands.map((command) =>
        commandEffect(open, command, { deploy, signal: context.signal }),
      );
      return [...deployEffects(open, deploy), ...(await Promise.all(runs))];
    },
    async run({ path, name, start, health, keep, device }, context) {
      const { workspace, signal } = context;
      const { board, jobs } = await boards.open(device, context);
      const build = await scanBuild(resolvePath(workspace, path), { signal, workspace });
      const given = { name: name || undefined, start: start || undefined, health: health || undefined };
      function onProgress(progress: UploadProgress): void {
        // A measurement can take hours, and the user should see what the call is waiting for.
        if (progress.type === 'step' && /^(Waiting|Kept) /.test(progress.text))
          context.run.append({ type: 'notice', text: `${board.id}: ${progress.text}` });
      }
      const result = await deployRelease(board, build, { ...given, workspace, signal, onProgress });
      if (result.ok && start && result.jobId !== null) {
        jobs.set(result.jobId, { keep: true });
        context.onJob?.(new BoardJob(board, result.jobId, start));
        context.run.append({
          type: 'left_running',
          device: board.id,
          jobId: result.jobId,
          command: start,
          keep,
        });
      }
      const text = [describeRelease(result), ...notesOn(build)].join('\n');
      return { text, summary: text.split('\n')[0], isError: !result.ok };
    },
  });
}
