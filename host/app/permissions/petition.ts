// What mode auto's approver is shown of a call: the user's own words, the commands, and the scripts that they run.
import { posix } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { decodeText } from '../../../shared/text.ts';
import { consult, unsure, type Opinion, type Petition } from '../../conversation/approver.ts';
import { promptsOf } from '../../conversation/history.ts';
import { describeEffect, SAID_NO } from '../../conversation/permissions.ts';
import { ancestorsOf } from '../../goal/child/account.ts';
import { entriesOf, type EntryOf } from '../../ledger/events.ts';
import type { Run } from '../../ledger/run.ts';
import { decide } from '../../policy/decide.ts';
import type { Effect, Scripts } from '../../policy/effect.ts';
import { hostPlace } from '../../policy/files.ts';
import { withAnyTool, type Policy } from '../../policy/policy.ts';
import { analyzeShell } from '../../policy/shell/analyze.ts';
import type { Place, Step } from '../../policy/shell/step.ts';
import { nativePath } from '../../policy/windows-paths.ts';
import { resolvePath } from '../../tools/files/path.ts';
import { gatherScripts, readHostScript } from '../../tools/shell/scripts.ts';

type Exec = Extract<Effect, { kind: 'exec' }>;

const OTHER_PACKAGE = /^(-[CFrw]|--(prefix|cwd|dir|filter|recursive|workspaces?)(=.*)?|workspaces?)$/;

const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()).default({}) });

const refusalsIn = ({ entries }: Pick<Run, 'entries'>): EntryOf<'permission_decided'>[] =>
  entriesOf(entries, 'permission_decided').filter(({ by, allowed }) => by === 'user' && !allowed);

/** A goal's first message is a brief that holds measurements, and a child's task is written by a model. */
function wordsIn({ record, entries }: Run): string[] {
  const isChat = record.kind === 'chat';
  const [opening] = entriesOf(entries, 'user_message');
  const prompts = promptsOf(entries).filter((prompt) => isChat || prompt !== opening);
  const hasOwnGoal = record.parentId === null && !(isChat && opening);
  // An intent may hold piped input beside what was typed.
  const { typed: part = record.goal } = opening ?? {};
  const intent = record.goal.includes(part) ? part : record.goal;
  const said = [
    ...prompts.map(({ at, text, typed = text }) => ({ at, text: typed })),
    ...refusalsIn({ entries }).map(({ at, reason }) => ({ at, text: reason.slice(`${SAID_NO}: `.length) })),
  ];
  return [...(hasOwnGoal ? [intent] : []), ...said.toSorted((a, b) => a.at - b.at).map(({ text }) => text)];
}

function manifestIn(path: string, bytes: Uint8Array): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(decodeText(bytes)));
  } catch (error) {
    throw new Error(`The scripts in ${path} cannot be read`, { cause: error });
  }
}

/** The entries of package.json that a step of npm or its kin names, with those that run before and after them. */
async function packageScripts({
  program,
  words,
  cwd,
  remote,
}: Step): Promise<[name: string, text: string][]> {
  if (!/^(npm|pnpm|yarn|bun)$/.test(program) || remote !== undefined) return [];
  if (words.some((word) => OTHER_PACKAGE.test(word)))
    throw new Error("It runs another package's scripts, which the approver is not shown");
  const path = posix.join(cwd, 'package.json');
  const bytes = await readHostScript(nativePath(path));
  if (!bytes) return [];
  const { scripts } = manifestIn(path, bytes);
  const installs = words.length === 1 || words.some((word) => /^(i|ci|install|add)$/.test(word));
  const named = [
    ...words.map((word) => word.replace(/^ts?t?$/, 'test')),
    ...(installs ? ['install', 'prepare'] : []),
  ];
  return Object.entries(scripts)
    .filter(([name]) => named.includes(name) || named.includes(name.replace(/^(pre|post)/, '')))
    .map(([name, text]) => [`${path}#${name}`, text]);
}

/**
 * The policy takes make's recipes and npm's scripts on the host for the project's own. In mode auto the model edits
 * them unasked, so they are followed too. `found` gets each package script, as a command of its own.
 */
async function unfold(effect: Exec, place: Place, found: Map<string, Exec>): Promise<Exec> {
  const { command } = effect;
  const scripts = { ...(await gatherScripts(command, place, readHostScript, true)), ...effect.scripts };
  for (const step of analyzeShell(command, { ...place, scripts }).steps) {
    for (const [name, text] of await packageScripts(step)) {
      if (found.has(name)) continue;
      const inner: Exec = { kind: 'exec', command: text };
      found.set(name, inner);
      found.set(name, await unfold(inner, { ...place, cwd: step.cwd }, found));
    }
  }
  return { ...effect, scripts };
}

/** Throws where the call is the user's to judge after all. */
async function petitionFor(run: Run, policy: Policy, effects: Effect[]): Promise<Petition> {
  const { workspace } = policy;
  const runs = [run, ...ancestorsOf(run)].toReversed();
  const refused = runs.flatMap(refusalsIn).flatMap(({ actions }) => actions);
  if (effects.some((effect) => refused.includes(describeEffect(effect))))
    throw new Error('You refused it before');
  const commands: Petition['commands'] = [];
  const scripts: Scripts = {};
  const onHost: Exec[] = [];
  const found = new Map<string, Exec>();
  for (const effect of effects) {
    if (effect.kind === 'exec') {
      commands.push({ command: effect.command });
      onHost.push(await unfold(effect, hostPlace(policy), found));
    } else if (effect.kind === 'device_exec') {
      commands.push({ command: effect.command, board: effect.device, folder: effect.cwd });
      for (const [path, text] of Object.entries(effect.scripts ?? {}))
        scripts[`${effect.device}:${path}`] = text;
    }
  }
  onHost.push(...found.values());
  const open = withAnyTool(policy);
  const { action, isForApprover } = decide(open, 'exec', onHost);
  if (action !== 'allow' && !isForApprover) throw new Error('A recipe that it runs needs your own answer');
  for (const [name, { command }] of found) scripts[name] = command;
  const files = onHost.flatMap((effect) => Object.entries(effect.scripts ?? {}));
  // The approver is at the same provider as the model, so it gets no file that the model may not read.
  for (const name of [...files.map(([path]) => path), ...found.keys()]) {
    const path = resolvePath(workspace, nativePath(name.replace(/(?<=package\.json)#.*/s, '')));
    if (decide(open, 'read_file', [{ kind: 'read', path }]).action !== 'allow')
      throw new Error(`It runs ${path}, which no model may read`);
  }
  return {
    userSaid: runs.flatMap(wordsIn).filter(Boolean),
    workspace,
    commands,
    scripts: Object.fromEntries(
      [...Object.entries(scripts), ...files].map(([name, text]) => [name, maskSecrets(text)]),
    ),
  };
}

export async function askApprover(
  asking: Parameters<typeof consult>[1],
  policy: Policy,
  effects: Effect[],
): Promise<Opinion> {
  let petition: Petition;
  try {
    petition = await petitionFor(asking.run, policy, effects);
  } catch (error) {
    return unsure(messageOf(error));
  }
  return consult(petition, asking);
}
