// A conversation as it happens, in plain lines on stderr.
import { harmless } from '../../../shared/text.ts';
import type { Listener, LiveEvent } from '../../ledger/events.ts';
import { clearLiveLine, note, showLiveLine } from '../print.ts';
import { oneLine, subjectOf } from '../../view/line.ts';
import { describe } from '../../view/events.ts';

/**
 * With `stream`, the model's text goes there as it arrives. Otherwise it is noted once its reply is whole;
 * `withAnswer: false` leaves out the last reply, for a caller that prints it as the result.
 */
export function conversationView(
  options: { stream?: NodeJS.WriteStream; withAnswer?: boolean } = {},
): Listener {
  const { stream, withAnswer = true } = options;
  const running = new Map<string, string>();
  let isMidLine = false;

  const endLine = (): void => {
    if (isMidLine) stream?.write('\n');
    isMidLine = false;
  };

  const showText = (text: string): void => {
    if (!stream) return showLiveLine('Writing…');
    clearLiveLine();
    stream.write(harmless(text));
    if (text !== '') isMidLine = !text.endsWith('\n');
  };

  const showWork = (event: Extract<LiveEvent, { type: 'output' | 'child_activity' }>): void => {
    if (event.type === 'child_activity')
      return showLiveLine(event.doing && `… ${event.name}: ${event.doing}`);
    const [label = '', line] = [running.get(event.callId ?? ''), event.lines.at(-1)];
    showLiveLine(line === undefined ? '' : `… ${oneLine(label, 30)} │ ${line}`);
  };

  return (event) => {
    if (event.type === 'text_delta') return showText(event.text);
    if (event.type === 'reasoning_delta') return isMidLine ? undefined : showLiveLine('Thinking…');
    if (event.type === 'output' || event.type === 'child_activity')
      return isMidLine ? undefined : showWork(event);
    endLine();
    if (event.type === 'user_message') {
      for (const { name, summary, isError } of event.attachments ?? [])
        note(oneLine(`${isError ? '✗' : '+'} ${name}: ${summary}`, 400), isError ? 'yellow' : 'dim');
    }
    const { note: said } = describe(event);
    if (said) note(...said);
    else if (event.type === 'user_message') showLiveLine('Waiting for the model…');
    else if (event.type === 'progress') showLiveLine(event.text);
    else if (event.type === 'run_ended') clearLiveLine();
    else if (event.type === 'turn') {
      const { text, toolCalls } = event.message;
      if (!stream && text.trim() !== '' && (withAnswer || toolCalls.length > 0)) note(text.trim());
      else clearLiveLine();
    } else if (event.type === 'tool_started') {
      const label = oneLine(`${event.name} ${subjectOf(event.input)}`, 100);
      running.set(event.callId, label);
      showLiveLine(`… ${label}`);
    } else if (event.type === 'tool_finished') {
      const result = oneLine(event.summary ?? (event.isError ? event.text : ''), 300);
      const label = running.get(event.callId) ?? event.name;
      running.delete(event.callId);
      note(
        `${event.isError ? '✗' : '✓'} ${label}${result && `: ${result}`}`,
        event.isError ? 'yellow' : 'dim',
      );
      showLiveLine('Waiting for the model…');
    }
  };
}
