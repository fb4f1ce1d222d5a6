// All that is in force, on one screen.
import { plural } from '../../../shared/text.ts';
import { VERSION } from '../../../shared/version.ts';
import { runningJobs } from '../../app/chat/jobs.ts';
import { describeSettings } from '../../app/settings/describe.ts';
import { configPath } from '../../app/settings/edit.ts';
import { DOT, oneLine } from '../../view/line.ts';
import type { Session, SlashCommand } from '../session.ts';
import { definitions } from '../views/layout.ts';

type Row = [name: string, ...parts: (string | false | undefined)[]];

const count = (tokens: number): string => tokens.toLocaleString('en');

function modelRows({ settings, conversations: [current], modelId }: Session): Row[] {
  const { rows, problem } = describeSettings(settings);
  if (problem) return [['model', 'none', '/setup chooses one']];
  const row = (wanted: string): (typeof rows)[number] | undefined => rows.find(([name]) => name === wanted);
  const value = (name: string): string => String(row(name)?.[1] ?? '');
  const [thinking, fallback, keySource] = [value('thinking'), value('fallback'), row('apiKey')?.[2]];
  return [
    [
      'model',
      current?.model.id ?? modelId,
      thinking && `thinking ${thinking}`,
      fallback && `fallback ${fallback}`,
    ],
    ['server', value('baseUrl'), value('apiKey') ? `key from ${keySource}` : 'no key'],
  ];
}

function workRows(session: Session): Row[] {
  const { conversations, usage, mainChat } = session;
  const [current] = conversations;
  const jobs = runningJobs(session).length;
  if (!current) return [['run', 'none yet']];
  const { used, window } = current.context;
  return [
    ['run', current.run.id, oneLine(current.run.record.goal, 60), mainChat && 'in a tangent'],
    ['context', `${count(used)} of ${count(window)} tokens (${Math.round((100 * used) / window)}%)`],
    [
      'spent',
      usage.inputTokens !== null && `${count(usage.inputTokens)} in`,
      usage.outputTokens !== null && `${count(usage.outputTokens)} out`,
      usage.costUsd !== null && `$${usage.costUsd.toFixed(4)}`,
    ],
    ['jobs', jobs > 0 && `${jobs} running`],
  ];
}

export const status: SlashCommand = {
  name: 'status',
  summary: 'Show the model, mode, board and run in force',
  isInstant: true,
  run(session) {
    const { workspace, settings, policy, device } = session;
    const rules = (['allow', 'ask', 'deny'] as const).map((action) => {
      const { length } = policy.rules[action];
      return length > 0 && plural(length, `${action} rule`);
    });
    const { state } = settings.trust;
    const rows: Row[] = [
      ['moss', VERSION],
      ['workspace', workspace, state !== 'unneeded' && (state === 'trusted' ? state : 'not trusted: /trust')],
      ...modelRows(session),
      ['mode', policy.mode, policy.confinement !== 'none' && policy.confinement, ...rules],
      ['board', device ?? 'none chosen'],
      ...workRows(session),
      ['settings', configPath()],
    ];
    const told = rows.map(([name, ...parts]): [string, string] => [name, parts.filter(Boolean).join(DOT)]);
    session.show(definitions(told.filter(([, text]) => text !== '')));
  },
};
