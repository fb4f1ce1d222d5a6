import { listRuns } from '../../app/runs/list.ts';
import { recentRuns } from '../../app/runs/recent.ts';
import { attendCommand, showCommand } from '../cli.ts';
import type { SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';
import { paragraph, stack } from '../views/layout.ts';
import { runsView } from '../views/verdict.ts';

const SHOWN = 10;
const TAKE_IDS = ['show', 'compare', 'export', 'verify', 'replay', 'restore', 'follow'];

export const runs: SlashCommand = {
  name: 'runs',
  usage: '[show ID | trend NAME | compare | export ID | …]',
  summary: 'List the latest runs, or look into one',
  values: ({ workspace }, [verb = '']) => (TAKE_IDS.includes(verb) ? recentRuns(workspace, 'any') : []),
  async run(session, text, signal) {
    const words = splitWords(text);
    if (words.length > 0)
      return (['prune', 'restore'].includes(words[0] ?? '') ? attendCommand : showCommand)(
        session,
        ['runs', ...words],
        signal,
      );
    const records = listRuns(
      { workspace: session.workspace, limit: SHOWN },
      { warn: (text) => session.say(text, 'yellow') },
    );
    if (records.length === 0) return session.say('No run in this workspace yet.');
    session.show(stack(runsView(records), paragraph('/runs show ID looks into one.', 'dim')));
  },
};
