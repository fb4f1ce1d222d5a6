// `moss` with no prompt.
import { Exit, MossError } from '../../shared/error.ts';
import { namedDevice, soleDevice } from '../app/boards.ts';
import { latestRun, savedChatId } from '../app/chat/saved.ts';
import type { SessionFlags } from '../app/chat/session.ts';
import { noteRun } from '../app/chat/turn.ts';
import type { Settings } from '../config/settings.ts';
import { resumeChat } from './commands/resume.ts';
import { offerServers } from './commands/extensions.ts';
import { setup } from './commands/setup.ts';
import { firstNext } from './last-run.ts';
import { commandsFor } from './registry.ts';
import { Repl } from './repl.ts';
import type { Screen } from './screen.ts';
import { Session } from './session.ts';
import { runTyped } from './shell.ts';
import { talk } from './talk.ts';
import { Tui } from './tui/tui.ts';
import { kindOf } from './views/verdict.ts';
import { welcomeView } from './views/welcome.ts';

const HANDLERS = { commands: commandsFor, prompt: talk, shell: runTyped };

function wantsTui(): boolean {
  const isDeclined = !/^(0|false|)$/i.test(process.env.MOSS_NO_TUI?.trim() ?? '');
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb' && !isDeclined;
}

/** Why no model can be used, if none can. Checks need none, so the session starts all the same. */
function modelTrouble(session: Session): MossError | undefined {
  try {
    session.useModel({});
    return undefined;
  } catch (error) {
    if (error instanceof MossError && error.exitCode === Exit.config) return error;
    throw error;
  }
}

async function offerSetup(session: Session, trouble: MossError, signal: AbortSignal): Promise<void> {
  session.say(trouble.message, 'yellow');
  const choices = [
    { label: 'Yes', key: 'y' },
    { label: 'Not now', key: 'n' },
  ];
  if (
    process.stdin.isTTY &&
    (await session.questions.ask({ title: 'Set up a model?', choices }, signal)) === 0
  )
    await setup.run(session, '', signal);
}

function greet(
  session: Session,
  trouble: MossError | undefined,
  resumed: string | undefined,
  flags: SessionFlags,
): Promise<void> {
  return session.start(async (signal) => {
    const last = latestRun(session.workspace);
    session.show(welcomeView(session.workspace, last?.record));
    session.next = firstNext(session.workspace, last, !trouble);
    // Had a conversation heard of it, that one would be the last run.
    if (last && last.record.kind !== 'chat' && last.record.status !== 'running')
      noteRun(session.notes, last.record, kindOf(last.record));
    if (trouble) await offerSetup(session, trouble, signal);
    else await offerServers(session, signal);
    if (resumed !== undefined) await resumeChat(session, resumed, flags.permissionMode !== undefined);
  });
}

/** The work is stopped cleanly, and its run stays resumable. A second signal leaves at once. */
function stopOnSignals(session: Session): void {
  let isLeaving = false;
  const leave = (): void => {
    if (isLeaving) process.exit(Exit.interrupted);
    isLeaving = true;
    process.exitCode = session.exitCode = Exit.interrupted;
    session.leave();
  };
  process.on('SIGTERM', leave);
  // A closing terminal may hang up twice.
  process.on('SIGHUP', () => isLeaving || leave());
  process.on('SIGINT', () => {
    if (session.isInEditor) return;
    if (process.stdin.isTTY && session.work) session.interrupt();
    else leave();
  });
}

export async function startTerminal(
  settings: Settings,
  flags: SessionFlags,
  warn: (text: string) => void,
): Promise<void> {
  const resumed = flags.resume === undefined ? undefined : savedChatId(settings.workspace, flags.resume);
  const device = (await namedDevice(flags.device)) ?? soleDevice();
  const createSession = (screen: Screen): Session => new Session(screen, settings, flags, HANDLERS);
  const screen = wantsTui() ? new Tui(createSession) : new Repl(createSession);
  const { session } = screen;
  session.device = device;
  session.maxTurns = flags.maxTurns;
  const trouble = modelTrouble(session);
  for (const problem of await session.loadCommands()) warn(problem);
  stopOnSignals(session);
  await screen.run(() => greet(session, trouble, resumed, flags));
}
