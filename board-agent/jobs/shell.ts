// How a job's spec becomes a process: its folder, its environment and its command line.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { JobSpec__Output } from '../../shared/generated/moss/board/v1/JobSpec.ts';
import { maskWith } from '../../shared/masks.ts';
import { markingCode } from '../../shared/process-mark.ts';
import { strictScript, type Role } from '../../shared/strict/script.ts';
import { shellWord } from '../../shared/text.ts';
import { readText } from '../proc.ts';
import { findProgram } from '../programs.ts';
import { OWNER_VARIABLE, ownerMark } from './owner.ts';

export type Spec = JobSpec__Output;

export interface Invocation {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The command as it may be shown, where it fails when any part of it does. */
  strict?: string | undefined;
}

/** A plain assignment, outside any block, of a variable that decides which robots a ROS node can see. */
const ROS_EXPORT =
  /^export +(ROS_DOMAIN_ID|ROS_LOCALHOST_ONLY|ROS_AUTOMATIC_DISCOVERY_RANGE|RMW_IMPLEMENTATION)=["']?(\w+)["']?(?=\s|$)/gm;

export function pathFrom(folder: string, path: string): string {
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir));
}

export function cwdOf(spec: Spec): string {
  return pathFrom(homedir(), spec.cwd);
}

export function baseEnvironment({ baseEnv }: Spec): NodeJS.ProcessEnv {
  return Object.keys(baseEnv).length > 0 ? baseEnv : process.env;
}

/**
 * Only an interactive shell reaches the end of ~/.bashrc. Without these settings a workload joins domain 0,
 * and a probe may measure another robot's camera.
 */
export function rosSettings(spec: Spec): Record<string, string> {
  const given = { ...baseEnvironment(spec), ...spec.env };
  const exported = [...readText(join(homedir(), '.bashrc')).matchAll(ROS_EXPORT)];
  return Object.fromEntries(
    exported.flatMap(([, name = '', value = '']) => (name in given ? [] : [[name, value]])),
  );
}

/** Python takes a variable. Dynamic C takes `stdbuf`, also in the children of a launcher that pipes them. */
function unbuffered({ program, args, cwd, env }: Invocation): Invocation {
  const stdbuf = process.platform === 'linux' ? findProgram('stdbuf') : undefined;
  if (!stdbuf) return { program, args, cwd, env };
  // AddressSanitizer refuses to start behind a preloaded library.
  const ASAN_OPTIONS = ['verify_asan_link_order=0', ...(env.ASAN_OPTIONS ? [env.ASAN_OPTIONS] : [])].join(
    ':',
  );
  return { program: stdbuf, args: ['-oL', program, ...args], cwd, env: { ...env, ASAN_OPTIONS } };
}

function sourcing(spec: Spec, cwd: string, scripts: string[]): string[] {
  const lines = scripts.map((script) => {
    const path = pathFrom(cwd, script);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) return `. ${shellWord(path)}`;
    throw new Error(`There is no script ${path} to source on the board.`);
  });
  // The job's own `env` has the last word. Its values stay off the command line, which any user can read.
  const names = lines.length > 0 ? Object.keys(spec.env).filter((name) => /^[a-z_]\w*$/i.test(name)) : [];
  const kept = names.filter((name) => !name.endsWith('PATH'));
  return [
    ...kept.map((name) => `moss_${name}=$${name}`),
    ...lines,
    ...kept.map((name) => `export ${name}="$moss_${name}"`),
  ];
}

/** Undefined for a plain command, which runs as it would over ssh. */
function roleOf({ measurement, strict, keepBackground }: Spec, isTask: boolean): Role | undefined {
  if (isTask) return 'task';
  if (measurement) return 'stream';
  if (!strict) return undefined;
  return keepBackground ? 'service' : 'task';
}

/** Throws, with a sentence for the user, if the folder or a script is missing. */
export function invocationOf(spec: Spec, command: string, scripts: string[], isTask: boolean): Invocation {
  const cwd = cwdOf(spec);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`There is no folder ${cwd} on the board.`);
  }
  const env = {
    PYTHONUNBUFFERED: '1',
    ...baseEnvironment(spec),
    ...rosSettings(spec),
    ...spec.env,
    ...(spec.owner && { [OWNER_VARIABLE]: ownerMark(spec.owner) }),
    PWD: cwd,
  };
  const bash = findProgram('bash');
  // Node's own pipe is a socket, on which opening /dev/stdin fails.
  const input = bash && spec.hasInput ? 'exec < <(exec cat 2> /dev/null); ' : '';
  const role = roleOf(spec, isTask);
  const marking = bash && spec.owner ? markingCode(ownerMark(spec.owner)) : '';
  const script =
    marking +
    input +
    [...sourcing(spec, cwd, scripts), role ? strictScript(command, role) : command].join('\n');
  // A bash that believes sshd started it reads ~/.bashrc, whose chatter would end up in the output.
  const invocation = bash
    ? { program: bash, args: ['--norc', '-c', script, 'bash'], cwd, env }
    : { program: '/bin/sh', args: ['-c', script], cwd, env };
  return {
    ...(spec.measurement ? unbuffered(invocation) : invocation),
    strict: role && maskWith(new Map(Object.entries(spec.masks)), command),
  };
}
