// One prompt of a session, and what the model is told along with it.
import { formatObserved } from '../../check/definition/criterion-text.ts';
import { standing } from '../../conversation/history.ts';
import { shorten } from '../../conversation/output.ts';
import { quote } from '../../goal/mailbox.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { Outcome, RunRecord } from '../../ledger/record.ts';
import type { Review } from '../../review/record.ts';
import { describeFinding } from '../../goal/reviewer/finding.ts';
import { runShell } from '../../workspace/shell/run.ts';
import type { Chat, Kit } from './chat.ts';
import { busyLanesOf } from './lanes.ts';
import { isNews } from './outcome.ts';
import type { ChatSession } from './session.ts';

const PLANNING = 'Plan mode is on: look, change nothing, and answer with a plan.';
const NOT_PLANNING = 'Plan mode is off: you may change files.';
const STYLE = 'The style that the user wants: ';
const TOLD_CHARACTERS = 8000;
const MOST_TOLD = 20;
const LEAD = 'The last run here,';

function describeForModel(record: RunRecord, kind: string): string {
  const { goal, status, verdict, reason, criteria } = record;
  const rows = criteria
    .slice(0, MOST_TOLD)
    .map((row) => `- ${row.device}: ${row.criterion}: ${row.result}, observed ${formatObserved(row)}`);
  const end = verdict === null ? status : verdict.toUpperCase();
  return [`${LEAD} the ${kind} "${goal}", ended as ${end}: ${reason}`, ...rows].join('\n');
}

/** It takes the place of an earlier run that the model has not heard of yet. */
export function noteRun(notes: string[], record: RunRecord, kind: string): void {
  notes.splice(
    0,
    Infinity,
    ...notes.filter((note) => !note.startsWith(LEAD)),
    describeForModel(record, kind),
  );
}

/** The user's own command, which no policy stands in the way of. The model hears of it with the next prompt. */
export async function runUsersCommand(
  { workspace: cwd, notes }: ChatSession,
  command: string,
  options: { signal: AbortSignal; onOutput(text: string): void },
): Promise<{ output: string; exitCode: number | null; end: string }> {
  const { output, exitCode } = await runShell(command, { cwd, ...options });
  const end = exitCode === null ? 'interrupted' : `exit ${exitCode}`;
  notes.push(`The user ran \`${command}\` (${end}). It printed:\n${shorten(output, TOLD_CHARACTERS)}`);
  return { output, exitCode, end };
}

/** Taken from the log, so that they hold after a rewind, a compaction or a resume too. */
function reminders({ policy, style }: ChatSession, { run }: Chat): string[] {
  const log = standing(run.entries);
  const toldSince = (start: number): string[] =>
    entriesOf(log.slice(Math.max(0, start)), 'user_message').flatMap(({ from, text }) =>
      from === 'moss' ? text : [],
    );
  const wasPlanning =
    toldSince(0).findLast((text) => text === PLANNING || text === NOT_PLANNING) === PLANNING;
  const inSight = toldSince(log.findLastIndex(({ type }) => type === 'compacted'));
  const isStyleNews =
    style !== undefined && inSight.findLast((text) => text.startsWith(STYLE)) !== STYLE + style;
  return [
    ...(policy.mode === 'plan' ? [PLANNING] : wasPlanning ? [NOT_PLANNING] : []),
    ...(isStyleNews ? [STYLE + style] : []),
  ];
}

/** An outcome speaks of the whole conversation, so `isNews` says whether this prompt has changed it. */
export async function takeTurn(
  session: ChatSession,
  chat: Chat,
  prompt: string | undefined,
  signal: AbortSignal,
  kit?: Kit,
): Promise<{ outcome: Outcome; isNews: boolean; busyLanes: string[] }> {
  const { entries } = chat.run;
  const start = entries.length;
  const once = prompt === undefined ? [] : session.notes.splice(0);
  const notes = prompt === undefined ? [] : [...once, ...reminders(session, chat)];
  const { maxTurns = Infinity } = session;
  const beforeRequest = (): string | undefined =>
    entriesOf(entries.slice(start), 'turn').length < maxTurns
      ? undefined
      : `The turn limit of ${maxTurns} is reached.`;
  const outcome = await chat.send(prompt, notes, { signal, beforeRequest }, kit);
  session.notes.unshift(...once.filter((note) => notes.includes(note)));
  const busyLanes = await busyLanesOf(chat.conversation);
  return { outcome, isNews: isNews(chat.run, start, outcome), busyLanes };
}

export function noteFindings(notes: string[], { findings }: Review): void {
  if (findings.length > 0)
    notes.push(`A review of the diff found:\n${quote(findings.map(describeFinding).join('\n'))}`);
}
