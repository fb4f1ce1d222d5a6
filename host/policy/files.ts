// Decisions about files on the host.
import { posix } from 'node:path';
import {
  allow,
  ask,
  byMode,
  deny,
  frozen,
  LOOKS,
  permission,
  restriction,
  strictest,
  type Decision,
} from './decision.ts';
import { isWithin } from './paths.ts';
import type { Policy } from './policy.ts';
import { concerns, exactPath, fitsPath, type Rule } from './rule.ts';
import type { Place } from './shell/step.ts';
import { nativePath, posixPath } from './windows-paths.ts';

type Access = 'read' | 'write';

export function hostPlace(policy: Policy): Place {
  return { cwd: posixPath(policy.workspace), home: posixPath(policy.home) };
}

function belowWorkspace({ workspace }: Policy, path: string): string {
  return posixPath(path).slice(posixPath(workspace).length).replace(/^\//, '');
}

function shown(policy: Policy, path: string): string {
  if (isWithin(path, policy.workspace)) return `./${belowWorkspace(policy, path)}`;
  return posixPath(path).replace(/^\/(?=[A-Z]:)/, '');
}

/** macOS and Windows open `.MOSS` as `.moss`. */
function isWithinAnyCase(path: string, folder: string): boolean {
  return isWithin(path.toLowerCase(), folder.toLowerCase());
}

/** What binds the shell as well as the file tools: moss's own folders, and deny and ask rules. */
export function fileRestriction(
  policy: Policy,
  tool: string,
  access: Access,
  path: string,
): Decision | undefined {
  const { configDir, workspace } = policy;
  const name = shown(policy, path);
  const isShared = access === 'read' && policy.readable.some((folder) => isWithin(path, folder));
  if (
    configDir !== undefined &&
    isWithinAnyCase(path, configDir) &&
    !isWithin(workspace, configDir) &&
    !isShared
  ) {
    return deny(`${name} is among moss's own settings and keys, which are the user's alone.`);
  }
  if (access === 'write' && isWithinAnyCase(path, posix.join(posixPath(workspace), '.moss'))) {
    return deny(
      `${name} is in .moss/, which holds moss's records and settings and is never the model's to change.`,
    );
  }
  return restriction(
    policy,
    `${access === 'read' ? 'reading' : 'writing'} ${name}`,
    (rule) => concerns(rule, tool, access) && fitsPath(rule, posixPath(path), hostPlace(policy), true),
  );
}

export function pathPermission(
  policy: Policy,
  tool: string,
  access: Access,
  path: string,
): Decision | undefined {
  // Only a rule that spells out a place reaches beyond the workspace.
  const reaches = (rule: Rule): boolean => rule.pattern !== undefined || isWithin(path, policy.workspace);
  return permission(
    policy,
    (rule) =>
      concerns(rule, tool, access) && reaches(rule) && fitsPath(rule, posixPath(path), hostPlace(policy)),
  );
}

export function isReadable(policy: Policy, path: string): boolean {
  return [policy.workspace, ...policy.readable].some((folder) => isWithin(path, folder));
}

function outside(policy: Policy, path: string): Decision {
  return deny(`${path} is outside the workspace (${policy.workspace}), where file tools stay.`);
}

/** A folder is meant with what it holds, unless that is the whole home, keys and all. */
function wasNamed({ named = [], home }: Policy, path: string): boolean {
  return named.some((one) => one === path || (isWithin(path, one) && !isWithin(home, one)));
}

function decideRead(policy: Policy, tool: string, path: string): Decision {
  if (isReadable(policy, path) || wasNamed(policy, path)) return LOOKS;
  return pathPermission(policy, tool, 'read', path) ?? outside(policy, path);
}

/** Whether writing the file lets later git commands run something. */
function steersGit(policy: Policy, path: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(belowWorkspace(policy, path));
}

/** For a write by a file tool, or by a redirection that no command's rule covers. */
export function decideWrite(policy: Policy, tool: string, path: string): Decision {
  const name = shown(policy, path);
  const refusal = frozen(policy, `writing ${name}`);
  if (refusal) return refusal;
  const allowed = pathPermission(policy, tool, 'write', path);
  if (!isWithin(path, policy.workspace))
    return policy.confinement === 'none' && allowed ? allowed : outside(policy, path);
  if (policy.confinement !== 'none' && steersGit(policy, path)) {
    return ask(`Writing ${name} can make git run commands outside the sandbox.`);
  }
  if (allowed) return allowed;
  if ((policy.mode === 'accept-edits' || policy.mode === 'auto') && !steersGit(policy, path))
    return allow(`Mode ${policy.mode} allows it.`);
  return byMode(policy, `writing ${name}`, `edit_file(${exactPath(name)})`);
}

export function sealOn(policy: Policy, path: string): Decision | undefined {
  if (!policy.isSealed?.(nativePath(path))) return undefined;
  return deny(
    `${shown(policy, path)} is sealed: it is part of what judges this task. Change the code under test instead.`,
  );
}

export function decideFile(policy: Policy, tool: string, access: Access, path: string): Decision {
  const restricted = fileRestriction(policy, tool, access, path);
  if (access === 'read') return strictest([restricted, decideRead(policy, tool, path)]);
  return strictest([restricted, sealOn(policy, path), decideWrite(policy, tool, path)]);
}
