import { isPrivateHost } from './address.ts';
import {
  allow,
  ask,
  byMode,
  deny,
  frozen,
  permission,
  restriction,
  strictest,
  type Decision,
} from './decision.ts';
import { decideDeviceExec, decideDeviceFile } from './device.ts';
import type { Effect } from './effect.ts';
import { decideExec } from './exec.ts';
import { decideFile } from './files.ts';
import { guardLocal } from './local.ts';
import { fitsWildcards } from './paths.ts';
import type { Policy } from './policy.ts';
import { concerns, fitsUrl, namesTool, parseRule, type Rule } from './rule.ts';
import { EFFECT_OF, mossName } from './tools.ts';

export { unanswered, type Decision } from './decision.ts';

function decideFetch(policy: Policy, tool: string, effect: Extract<Effect, { kind: 'fetch' }>): Decision {
  const url = URL.parse(effect.url);
  if (!url || !/^https?:$/.test(url.protocol)) return deny(`${effect.url} is not an http or https address.`);
  const named = new URL(url);
  if (effect.name !== undefined) named.hostname = effect.name;
  const fits = (rule: Rule, target: URL): boolean => concerns(rule, tool, 'fetch') && fitsUrl(rule, target);
  const restricted = restriction(policy, `fetching from ${url.host}`, (rule) => fits(rule, url));
  const always = `web_fetch(${url.host})`;
  if (isPrivateHost(url.hostname)) {
    // A public name can be pointed at any address, so a rule for such a name opens no private one.
    const targets = isPrivateHost(named.hostname) ? [url, named] : [url];
    const allowed = permission(
      policy,
      (rule) =>
        /\w/.test(rule.pattern?.replace(/^https?:/, '') ?? '') &&
        targets.some((target) => fits(rule, target)),
    );
    const subject = effect.name === undefined ? url.host : `${effect.name} (${url.host})`;
    return strictest([
      restricted,
      allowed ?? ask(`${subject} is on this machine or a private network.`, always),
    ]);
  }
  // The name was decided on before it was resolved.
  if (effect.name !== undefined || policy.mode === 'plan')
    return restricted ?? allow('It is a public address.');
  const allowed = permission(policy, (rule) => fits(rule, url));
  return strictest([restricted, allowed ?? byMode(policy, `fetching from ${url.host}`, always)]);
}

function decideOpaque(policy: Policy, tool: string, description: string): Decision {
  const allowed = permission(policy, (rule) => concerns(rule, tool, 'opaque'));
  // As a rule, a name such as `bash` or `mcp__git__*` would cover other tools too.
  const always =
    /^(mcp__[\p{L}\p{N}_.-]+|[\w.-]+)$/u.test(tool) &&
    mossName(tool) === tool &&
    !EFFECT_OF.has(parseRule(tool).tool)
      ? [tool]
      : [];
  const unconfined =
    policy.confinement === 'none'
      ? undefined
      : ask(`moss cannot keep ${description} in the workspace.`, ...always);
  return frozen(policy, description) ?? allowed ?? unconfined ?? byMode(policy, description, ...always);
}

function decideEffect(policy: Policy, tool: string, effect: Effect): Decision {
  switch (effect.kind) {
    case 'read':
    case 'write':
      return decideFile(policy, tool, effect.kind, effect.path);
    case 'exec':
      return decideExec(policy, tool, effect);
    case 'fetch':
      return decideFetch(policy, tool, effect);
    case 'device_read':
    case 'device_write':
      return decideDeviceFile(policy, tool, effect);
    case 'device_exec':
      return decideDeviceExec(policy, tool, effect);
    case 'opaque':
      return decideOpaque(policy, tool, effect.description);
  }
}

/** Whether a tool call may go ahead. Pure: it reads no file, and runs nothing. */
export function decide(policy: Policy, tool: string, effects: readonly Effect[]): Decision {
  const isGranted = policy.tools?.some((name) => fitsWildcards(tool, name)) ?? true;
  if (!isGranted) return deny(`This run was not given the tool ${tool}.`);
  const isBare = (rule: Rule): boolean => rule.pattern === undefined && rule.device === undefined;
  return strictest([
    restriction(policy, `using ${tool}`, (rule) => isBare(rule) && namesTool(rule, tool)),
    ...effects.flatMap((effect) => [decideEffect(policy, tool, effect), guardLocal(policy, tool, effect)]),
    policy.parent && decide(policy.parent, tool, effects),
  ]);
}
