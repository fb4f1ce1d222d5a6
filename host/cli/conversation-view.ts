// A conversation as it happens, in plain lines on stderr.
import { harmless } from '../../shared/text.ts';
import type { EntryOf, Listener } from '../ledger/events.ts';
import { clearLiveLine, note, showLiveLine } from './print.ts';
import { oneLine } from '../view/line.ts';

/** What a call is about: its command, pattern or path, which tools all name first. */
function subjectOf({ input }: EntryOf<'tool_started'>): string {
  const values = typeof input === 'object' && input !== null ? Object.values(input) : [];
  return values.find((value) => typeof value === 'string') ?? '';
}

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

  return (event) => {
    if (event.type === 'text_delta') return showText(event.text);
    if (event.type === 'reasoning_delta') return isMidLine ? undefined : showLiveLine('Thinking…');
    endLine();
    switch (event.type) {
      case 'user_message':
        return showLiveLine('Waiting for the model…');
      case 'turn': {
        const { text, toolCalls } = event.message;
        const isShown = !stream && text.trim() !== '' && (withAnswer || toolCalls.length > 0);
        return isShown ? note(text.trim()) : clearLiveLine();
      }
      case 'tool_started': {
        const label = oneLine(`${event.name} ${subjectOf(event)}`, 100);
        running.set(event.callId, label);
        return showLiveLine(`… ${label}`);
      }
      case 'tool_finished': {
        const result = oneLine(event.summary ?? (event.isError ? event.text : ''), 300);
        const label = running.get(event.callId) ?? event.name;
        running.delete(event.callId);
        note(
          `${event.isError ? '✗' : '✓'} ${label}${result && `: ${result}`}`,
          event.isError ? 'yellow' : 'dim',
        );
        return showLiveLine('Waiting for the model…');
      }
      case 'compacted':
        return note('Summarised the earlier messages to make room.', 'dim');
      case 'lane_assigned':
        return note(`→ lane ${event.name} (${event.role}): ${oneLine(event.task, 100)}`, 'dim');
      case 'lane_ended':
        return note(
          `← lane ${event.name} ${event.state}: ${oneLine(event.reason, 1000)}`,
          ['verified', 'reported'].includes(event.state) ? 'dim' : 'yellow',
        );
      case 'notice':
        return note(event.text, 'yellow');
      case 'progress':
        return showLiveLine(event.text);
      case 'run_ended':
        return clearLiveLine();
      default:
        return undefined;
    }
  };
}
