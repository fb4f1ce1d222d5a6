import { Command } from 'commander';
import { loadCheck } from '../../check/definition/file.ts';
import { runCheck } from '../../check/run.ts';
import { addBoardFlags, type BoardFlags } from '../../app/commands/board-flags.ts';
import { observeVerdict } from '../../app/verdict-hooks.ts';
import { refuse, splitWords } from '../command.ts';
import { boardsFor, conclude, parseFlags } from '../judged-run.ts';
import type { Session } from '../session.ts';

const EXAMPLE = '/check camera.yaml --device local';

export async function runCheckFile(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const command = addBoardFlags(new Command()).option('--fail-fast').option('--clean');
  const [file, ...others] = parseFlags(command, splitWords(text), EXAMPLE).args;
  if (file === undefined || others.length > 0) refuse('Name one check file.', EXAMPLE);
  const flags = command.opts<BoardFlags & { failFast?: boolean; clean?: boolean }>();
  const { canary, concurrency, failFast, clean } = flags;
  const defined = loadCheck(file.replace(/^@/, ''));
  const devices = await boardsFor(session, flags, defined, signal);
  const { workspace, listener, questions: prompt } = session;
  const options = { signal, listener, prompt, canary, concurrency, failFast, clean };
  const record = await runCheck(workspace, defined, devices, options);
  conclude(session, record);
  await observeVerdict(workspace, record, (text) => session.say(text, 'yellow'));
}
