import { Command } from 'commander';
import { addScopeFlags, formatReview } from '../../view/review.ts';
import type { Listener } from '../../ledger/events.ts';
import type { Scope } from '../../review/diff.ts';
import { reviewChange } from '../../review/review.ts';
import { describeFinding } from '../../review/reviewer.ts';
import { quote } from '../../goal/mailbox.ts';
import { showCommand } from '../cli.ts';
import { splitWords } from '../command.ts';
import { conclude, parseFlags } from '../judged-run.ts';
import type { Session } from '../session.ts';
import { hang } from '../views/layout.ts';

const EXAMPLE = '/review, /review the locking --base main, or /review check';

export async function runReview(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const words = splitWords(text);
  // "check the locking" is a focus.
  if (/^(check(\s+--|$)|dismiss\s+\d)/.test(text)) return showCommand(session, ['review', ...words], signal);
  const command = parseFlags(addScopeFlags(new Command()).option('--focus <text>'), words, EXAMPLE);
  const flags = command.opts<Scope & { focus?: string }>();
  const focus = [...command.args, flags.focus].join(' ');
  // The findings and notes follow in full.
  const listener: Listener = (event, runId) =>
    event.type !== 'notice' && event.type !== 'gate' && session.listener(event, runId);
  const result = await reviewChange(session.agent, { ...flags, focus, signal, listener });
  if (!result) return session.say('There is no change to review. For the last commit: /review --commit HEAD');
  const { record, review } = result;
  for (const paragraph of formatReview(review)) {
    const lines = paragraph.replaceAll('\t', ' ').split('\n');
    session.show((width) =>
      lines.flatMap((line) => hang(line.startsWith(' ') ? '    ' : '  ', line.trim(), width)),
    );
  }
  conclude(session, record);
  if (review.findings.length > 0)
    session.notes.push(
      `A review of the diff found:\n${quote(review.findings.map(describeFinding).join('\n'))}`,
    );
}
