import { recentRuns } from '../../app/runs/recent.ts';
import type { SlashCommand } from '../session.ts';
import { diffView } from '../views/diff.ts';
import { changedFiles } from '../../app/chat/diff.ts';

export const diff: SlashCommand = {
  name: 'diff',
  usage: '[RUN]',
  values: ({ workspace }, before) => (before.length === 0 ? recentRuns(workspace, 'any') : []),
  summary: 'Show what moss has changed',
  run(session, text) {
    const patches = changedFiles(session, text);
    for (const patch of patches) session.show(diffView(patch));
    if (patches.length === 0) session.say('No file differs from what it was before moss worked here.');
    if (session.next.startsWith('/diff')) session.next = '';
  },
};
