// Slash commands that are a `moss` command under another name run that very command, so the two cannot drift apart.
import { spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { Exit } from '../../shared/error.ts';
import { withoutFrames } from '../../shared/last-lines.ts';
import { visibleWidth } from './pi.ts';
import type { Block } from './screen.ts';
import type { Session } from './session.ts';
import { clean, hang } from './views/layout.ts';
import { inSession } from './views/next.ts';

/** A table's row that is too wide loses its padding before it wraps. */
export function printedView(text: string): Block {
  const lines = clean(withoutFrames(text)).trimEnd().split('\n');
  return (width) =>
    lines.flatMap((line) => {
      const shown = line.startsWith('Next: ') ? inSession(line) : line;
      if (visibleWidth(shown) + 2 <= width) return `  ${shown}`.trimEnd();
      return hang('  ', shown.replaceAll(/(?<=\S) {3,}/g, '  '), width - 2, '    ');
    });
}

async function runMoss(
  session: Session,
  args: string[],
  stdio: StdioOptions,
  signal?: AbortSignal,
): Promise<string> {
  // It is moss itself, so it keeps the keys that other children are denied.
  const child = spawn(process.execPath, [process.argv[1] ?? '', ...args], { cwd: session.workspace, stdio });
  const stop = (): boolean => child.kill('SIGINT');
  signal?.addEventListener('abort', stop);
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      printed += text;
      session.feed.print(text);
    });
  }
  const [code] = await once(child, 'close').finally(() => signal?.removeEventListener('abort', stop));
  session.feed.endPrinting();
  if (code !== 0) session.exitCode = Object.values(Exit).find((known) => known === code) ?? Exit.unproven;
  return printed;
}

/** Shows what `moss ARGS` prints. */
export async function showCommand(session: Session, args: string[], signal: AbortSignal): Promise<void> {
  const printed = await runMoss(session, args, ['ignore', 'pipe', 'pipe'], signal);
  if (printed.trim() !== '') session.show(printedView(printed));
}

/** For a command that may ask for a password, or draws a screen of its own. */
export async function attendCommand(session: Session, args: string[], signal: AbortSignal): Promise<void> {
  if (!process.stdin.isTTY) return showCommand(session, args, signal);
  await session.screen.handOver(() => runMoss(session, args, 'inherit'));
}
