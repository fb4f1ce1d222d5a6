import { call, startModel, type Step } from '../../test/support/model.ts';
import { attempt, type Attempt } from './attempt.ts';
import type { Task } from './task.ts';

/** An attempt by a scripted model that writes these files, and then claims success. */
export async function attemptWith(task: Task, files: Record<string, string>): Promise<Attempt> {
  const steps = Object.entries(files).flatMap(([path, content]): Step[] => [
    call('read_file', { path }),
    call('write_file', { path, content }),
  ]);
  const model = await startModel(steps, { otherwise: 'It is done.' });
  return attempt(task, { variables: model.env, flags: ['--max-repairs', '0'] }).finally(() => model.close());
}
