// The person at a plain terminal, as a conversation meets them.
import type { User } from '../../conversation/hooks.ts';
import { askConsent, askLine } from '../ask.ts';
import { note } from '../print.ts';
import type { Style } from '../../view/colour.ts';

const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** Dropping an escape sequence would hide a part of what the user is asked to approve. */
const visible = (text: string): string => text.replaceAll(/[\x1b\x9b]/g, '␛');

/** At a question the terminal sends Ctrl+C as a key. It must stop the run all the same, not just the call. */
async function stoppable(answer: Promise<string>, signal: AbortSignal): Promise<string> {
  try {
    return await answer;
  } catch (error) {
    if (!signal.aborted) process.emit('SIGINT');
    throw error;
  }
}

export const terminalUser: User = {
  async approve({ tool, actions, reason, always, preview }, signal) {
    note(`${tool} needs your approval. ${reason}`, 'yellow');
    for (const action of actions) note(`  ${visible(action).replaceAll('\n', '\n  ')}`, 'bold');
    for (const line of preview?.trimEnd().split('\n') ?? [])
      note(`  ${visible(line)}`, DIFF_STYLES[line.charAt(0)]);
    note('y: allow it once   n: refuse it   or type what to do instead', 'dim');
    if (always.length > 0) note(`a: always allow ${always.join(' and ')}, until moss exits`, 'dim');
    const answer = await stoppable(askConsent('Allow? [n]: ', signal), signal);
    if (/^(y|yes)$/i.test(answer)) return { answer: 'once' };
    if (/^(a|always)$/i.test(answer)) return { answer: always.length > 0 ? 'always' : 'deny' };
    return { answer: 'deny', feedback: /^(n|no|)$/i.test(answer) ? undefined : answer };
  },

  async answer(question, choices, signal) {
    note(question, 'yellow');
    for (const [index, choice] of choices.entries()) note(`  ${index + 1}. ${choice}`);
    const answer = await stoppable(askLine('Answer', { signal }), signal);
    return choices[Number(answer) - 1] ?? (answer || undefined);
  },
};
