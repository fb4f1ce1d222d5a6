// What `moss review` and `moss review check` share: their scope, and how findings are shown.
import { harmless, shellWord } from '../../shared/text.ts';
import type { DiffScope } from '../review/diff.ts';
import type { Review } from '../review/record.ts';
import { paint } from './colour.ts';

const COLOURS = { critical: 'red', important: 'yellow', suggestion: 'dim' } as const;

export function reviewCommand({ commit, base, staged }: DiffScope): string {
  if (commit !== undefined) return `moss review --commit ${shellWord(commit)}`;
  if (base !== undefined) return `moss review --base ${shellWord(base)}`;
  return staged ? 'moss review --staged' : 'moss review';
}

/** The summary and each finding, as paragraphs. */
export function formatReview({ summary, findings }: Review): string[] {
  const paragraphs = findings.map(({ severity, file, line, message, dismissed }, index) => {
    const place = harmless([file, line].filter((part) => part !== undefined).join(':')).replaceAll('\n', ' ');
    const text = dismissed === undefined ? message : `${message}\nDismissed: ${dismissed}`;
    return `${index + 1}. ${paint(['bold', COLOURS[severity]], severity)}  ${place}\n${harmless(text).replaceAll(/^/gm, '  ')}`;
  });
  return [harmless(summary).replaceAll(/^(?=.)/gm, '  '), ...paragraphs].filter((text) => text !== '');
}
