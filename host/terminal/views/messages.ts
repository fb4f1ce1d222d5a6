// The pieces of a conversation, as they stay in the transcript.
import { MossError, messageOf } from '../../../shared/error.ts';
import { withoutFrames } from '../../../shared/last-lines.ts';
import { plural } from '../../../shared/text.ts';
import type { ApprovalRequest, Attachment, ToolOutcome } from '../../ledger/events/conversation.ts';
import { isTodoCall, todosIn } from '../../view/conversation.ts';
import { renderMarkdown, visibleWidth } from '../pi.ts';
import type { Block } from '../screen.ts';
import { bold, dim, tint } from '../../view/colour.ts';
import { diffView } from './diff.ts';
import { clean, cut, exact, flat, fold, hang, paragraph, stack } from './layout.ts';
import { DOT, subjectOf } from '../../view/line.ts';
import { inSession } from './next.ts';

const PROMPT_LINES = 12;
const OUTPUT_LINES = 4;
const DIFF_LINES = 16;
const ACTION_LINES = 3;

export interface Call {
  name: string;
  input: unknown;
  /** Its diff is in the transcript already. */
  wasPreviewed?: boolean;
}

export function typedView(text: string): Block {
  return (width, isOpen) =>
    fold(hang(tint('cyan', '› '), bold(clean(text)), width), isOpen ? Infinity : PROMPT_LINES);
}

export function attachmentsView(attachments: Attachment[]): Block {
  return (width) =>
    attachments.flatMap(({ name, summary, isError }) => {
      const line = `${flat(name)}${DOT}${flat(summary)}`;
      return isError
        ? hang(tint('yellow', '  ! '), tint('yellow', line), width)
        : hang(dim('  + '), dim(line), width);
    });
}

export function replyView(text: string): Block {
  return (width) => renderMarkdown(clean(text), Math.max(2, width - 2)).map((line) => line && `  ${line}`);
}

export function thoughtView(text: string): Block {
  return (width, isOpen) =>
    isOpen
      ? hang(dim('∴ '), dim(clean(text).trim()), width)
      : [dim(cut(`∴ ${flat(text.slice(0, 500))}`, width))];
}

export function errorView(error: unknown): Block {
  const next = error instanceof MossError && error.next ? [paragraph(`Next: ${inSession(error.next)}`)] : [];
  return stack((width) => hang(tint('red', '✗ '), tint('red', clean(messageOf(error))), width), ...next);
}

/** What a program printed. Folded, it is its last lines, each cut to one row. */
export function outputView(text: string, most = OUTPUT_LINES): Block {
  const lines = text.trim() === '' ? [] : clean(withoutFrames(text)).trimEnd().split('\n');
  const bar = dim('  │ ');
  return (width, isOpen) => {
    if (isOpen) return lines.flatMap((line) => hang(bar, line, width, bar));
    const barred = lines.map((line) => bar + dim(line));
    return most === 0 ? [] : fold(barred, most, 'tail').map((line) => cut(line, width));
  };
}

const TODO_MARKS = { completed: dim('✓ '), in_progress: tint('cyan', '▸ '), pending: dim('○ ') };

export function todosView(input: unknown): Block {
  const todos = todosIn(input);
  return (width) =>
    todos.flatMap(({ content, status }) =>
      hang(`  ${TODO_MARKS[status]}`, status === 'completed' ? dim(flat(content)) : flat(content), width),
    );
}

export function callTitle({ name, input }: Call): string {
  const subject = subjectOf(input);
  // A `call_tool` that was refused unopened has the tool's name for its subject.
  return `${bold(flat(name))} ${subject === name ? '' : flat(exact(subject.slice(0, 2000)))}`.trimEnd();
}

/** Without the note on how it ended, which is for the model. The call's own line says that already. */
function printedBy({ text, summary = '' }: ToolOutcome): string {
  const lines = text.split('\n');
  const ends = [summary, summary.replace(/ in [^:]+$/, '')].map((end) => `[${end}]`);
  const at = lines.findLastIndex((line) => ends.includes(line));
  return (at === -1 ? lines : lines.toSpliced(at, 1)).join('\n');
}

function resultView(call: Call, outcome: ToolOutcome): Block {
  const { name, text, diff, isError, summary } = outcome;
  if (diff !== undefined) {
    if (call.wasPreviewed) return () => [];
    return (width, isOpen) =>
      fold(
        diffView(diff, { namesOneFile: false, isTight: !isOpen })(width, isOpen),
        isOpen ? Infinity : DIFF_LINES,
      );
  }
  if (isError && summary === undefined && !text.includes('\n')) return paragraph(text, 'dim');
  if (isTodoCall(name)) return todosView(call.input);
  const printsOutput = isError || /exec$|job_(logs|wait)$|^run_tests$|^diagnostics$/.test(name);
  return outputView(printedBy(outcome), printsOutput ? OUTPUT_LINES : 0);
}

export function callView(call: Call, outcome: ToolOutcome): Block {
  const mark = outcome.isError ? tint('red', '✗ ') : tint('green', '● ');
  const title = callTitle({ ...call, name: outcome.name });
  const summary = outcome.summary === undefined || outcome.diff ? '' : dim(DOT + flat(outcome.summary));
  const head: Block = (width, isOpen) => {
    const room = width - 2 - visibleWidth(summary);
    const isOneLine = !isOpen && room >= Math.min(20, visibleWidth(title));
    if (isOneLine) return [mark + cut(title, room) + summary];
    return hang(mark, (isOpen ? title : cut(title, width - 2)) + summary, width);
  };
  return stack(head, resultView(call, outcome));
}

/** The start of what is to be approved, where a diff or its own length sets that apart from the question. */
export function actionView({ tool, actions, preview }: ApprovalRequest): Block {
  return (width) => {
    const lines = hang('   ', `${bold(flat(tool))} ${tint('cyan', exact(actions.join('\n')))}`, width);
    if (lines.length <= ACTION_LINES) return preview ? lines : [];
    const more = dim(`   … and ${plural(lines.length - ACTION_LINES, 'more line')}, shown above`);
    return [...lines.slice(0, ACTION_LINES), cut(more, width)];
  };
}

/** Never folded or cut: the user answers for all of it. */
export function approvalView({ tool, actions, reason, preview }: ApprovalRequest): Block {
  return stack(
    (width) => hang(tint('yellow', '? '), `${bold(flat(tool))} needs your approval`, width),
    paragraph(exact(reason), 'dim'),
    (width) => actions.flatMap((action) => hang('    ', tint('cyan', exact(action)), width)),
    ...(preview ? [diffView(preview, { namesOneFile: false })] : []),
  );
}
