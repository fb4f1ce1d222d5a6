// The terminal's side of the commands that it shares with the command line: see app/commands/.
import { Command, CommanderError } from 'commander';
import { Exit, refuse } from '../../shared/error.ts';
import { maskingReplacer } from '../../shared/secrets.ts';
import { noteRun } from '../app/chat/turn.ts';
import { addAgentFlags, type AgentFlags } from '../app/commands/agent-flags.ts';
import { refuseRepeats } from '../app/commands/flags.ts';
import type { GoalFrontEnd } from '../app/commands/front-end.ts';
import { readRun } from '../app/runs/read.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { StoredRun } from '../ledger/store.ts';
import { furtherReasons, planLines } from '../view/check.ts';
import { formatClosing, formatChanges } from '../view/run.ts';
import { formatShipped, shipHint } from '../view/shipment.ts';
import { printedView, showCommand } from './cli.ts';
import { nextAfter } from './last-run.ts';
import type { Block } from './screen.ts';
import type { Session } from './session.ts';
import { fold, hang, paragraph, stack } from './views/layout.ts';
import { criteriaView, kindOf } from './views/verdict.ts';

const EXPLAINED_LINES = 8;

/** The command line's own flags, read by its own parser. */
export function parseFlags(command: Command, words: string[], usage: string): Command {
  try {
    return refuseRepeats(command)
      .exitOverride()
      .helpOption(false)
      .allowExcessArguments()
      .configureOutput({ writeErr() {} })
      .parse(words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) refuse(error.message.replace(/^error: /, ''), usage);
    throw error;
  }
}

/** A goal's attempts are in the transcript by now, and a check's figures are not. */
function groundsView(run: StoredRun): Block {
  const { record } = run;
  const why = stack(...furtherReasons(run).map((text) => paragraph(text, 'dim')));
  const table = stack(...planLines(run).map((line) => paragraph(line)));
  return (width, isOpen) => [
    ...table(width, isOpen),
    ...(record.kind === 'check' || record.kind === 'ship'
      ? criteriaView(record.criteria)(width, isOpen)
      : []),
    ...(record.shipment ? printedView(formatShipped(record.shipment.boards))(width, isOpen) : []),
    ...fold(why(width, isOpen), isOpen ? Infinity : EXPLAINED_LINES),
  ];
}

function conclude(session: Session, record: RunRecord): void {
  const run = readRun({ workspace: session.workspace, id: record.runId });
  session.feed.rest();
  if (record.status === 'running') {
    session.next = `/goal resume ${record.runId}`;
    return session.say(`Run ${record.runId} has started: ${record.reason}`);
  }
  noteRun(session.notes, record, kindOf(record));
  const steps = [nextAfter(run), shipHint(run) && '/ship runs this build as a service'].filter(Boolean);
  session.next = steps.join('; ') || `/runs show ${record.runId}`;
  if (record.exitCode !== Exit.ok) session.exitCode = record.exitCode ?? Exit.unproven;
  if (record.status === 'interrupted') return session.say('Paused. Finished work is kept.', 'yellow');
  const grounds = groundsView(run);
  const closing = [...formatChanges(run), formatClosing(record)].join('\n').replaceAll('\t', ' ').split('\n');
  session.show((width, isOpen) => {
    const lines = record.verdict === null ? [] : grounds(width, isOpen);
    return [
      ...lines,
      ...(lines.length > 0 ? [''] : []),
      ...closing.flatMap((line) => hang('  ', line, width)),
    ];
  });
  session.ring();
}

const agentOptions = (): Command['options'] => addAgentFlags(new Command()).options;

/** A process in the background must be held to this session's model and permissions. */
function flagsAsWords(flags: AgentFlags): string[] {
  const values = new Map(Object.entries(flags));
  return agentOptions().flatMap((option) =>
    [values.get(option.attributeName()) ?? []]
      .flat()
      .flatMap((value) => (value === false ? [] : `--${option.name()}${value === true ? '' : `=${value}`}`)),
  );
}

interface Typed {
  flags: AgentFlags & { json?: boolean };
  /** The same command for a process of its own, for `--detach`. */
  args?: string[];
  /** Set for work that plan mode would leave nothing to do: "a goal". */
  changesFiles?: string;
}

/** Flags that choose a model or permissions hold for this command only. */
export function runShared(
  session: Session,
  { flags, args = [], changesFiles }: Typed,
  signal: AbortSignal,
  command: (front: GoalFrontEnd) => Promise<void>,
): Promise<void> {
  const { workspace, listener, questions } = session;
  const front: GoalFrontEnd = {
    workspace,
    defaultDevice: session.device,
    note: (text, style) => session.say(text, style),
    onConversation: (conversation) => session.attend(conversation),
    watch(_kind, earlier) {
      if (earlier) session.feed.recall(earlier);
      return { signal, listener, prompt: questions, warn: (text) => session.say(text, 'yellow') };
    },
    conclude(record) {
      conclude(session, record);
      if (flags.json) session.show(printedView(JSON.stringify(record, maskingReplacer, 2)));
    },
    async agent(earlier) {
      if (earlier && flags.permissionMode === undefined) session.restoreLimits(earlier);
      if (changesFiles && session.policy.mode === 'plan')
        refuse(`In plan mode ${changesFiles} could change nothing.`, '/mode accept-edits, or Shift+Tab');
      return session.agent;
    },
    detach: () => showCommand(session, [...args, ...flagsAsWords(session.flags)], signal),
    async offerTests(tests) {
      const options: [string, boolean][] = [
        [`Yes: it is done when \`${tests}\` passes`, true],
        ['No: the model defines its own acceptance', false],
      ];
      const agrees = await questions.pick("Judge this goal by the project's tests?", options, signal);
      return agrees ?? refuse('The goal was not started.');
    },
  };
  return flagsAsWords(flags).length === 0 ? command(front) : session.withFlags(flags, () => command(front));
}
