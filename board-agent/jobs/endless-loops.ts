// Bash forgets a SIGINT unless it kills the command that is running, and a command that is just starting or ending
// escapes it. An endless loop then goes on until SIGKILL. Nothing else may get the signal twice, since a second one
// makes many programs give up tidying.
import { readlinkSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { readText, type ProcessStat } from '../proc.ts';

type Member = Pick<ProcessStat, 'pid' | 'name' | 'parent' | 'handlesInterrupt'>;

const ENDLESS_LOOP = /\bwhile\s+(true|:|sleep)[\s;]/;
/** A trap of the script's own, or a sourced file that may set one. */
const MAY_TRAP = /\btrap\s(?!'moss_)|(^|[\s;&|(\0])(source|\.)[ \t]/;

/** Empty if it is no bash. Bash keeps a script file open as descriptor 255. */
function scriptOf(pid: number): string {
  try {
    if (basename(readlinkSync(`/proc/${pid}/exe`)) !== 'bash') return '';
    const file = `/proc/${pid}/fd/255`;
    return readText(statSync(file, { throwIfNoEntry: false })?.isFile() ? file : `/proc/${pid}/cmdline`);
  } catch {
    return '';
  }
}

function withDescendants(pid: number, members: Member[]): number[] {
  const children = members.filter(({ parent }) => parent === pid);
  return [pid, ...children.flatMap((child) => withDescendants(child.pid, members))];
}

/** Bash also catches the signal while it waits for a command, only to end by it afterwards. */
function mayTidy({ pid, name, parent, handlesInterrupt }: Member, members: Member[]): boolean {
  if (!handlesInterrupt) return false;
  // A fork may have become another program since the look, or have ended.
  const isFork = members.some((member) => member.pid === parent && member.name === name);
  const script = scriptOf(pid) || (isFork ? scriptOf(parent) : '');
  return script === '' || MAY_TRAP.test(script);
}

/**
 * Takes a family just before its SIGINT. Gives, for each later look, the loops that have come round to a command
 * again, with that command. Where anything deals with the signal, bash is meant to go on, and none is given.
 */
export function watchLoops(before: Member[]): (members: Member[]) => number[] {
  if (before.some((member) => mayTidy(member, before))) return () => [];
  const [pids, commands] = [new Set<number>(), new Set<string>()];
  return (members) => {
    const repeats = members.filter(({ pid, name, parent }) => {
      const shell = members.find((member) => member.pid === parent);
      // Until a child has started its program, it has the shell's name.
      if (!shell || shell.name === name || pids.has(pid) || !commands.has(`${parent} ${name}`)) return false;
      return ENDLESS_LOOP.test(scriptOf(parent));
    });
    for (const { pid, name, parent } of members) {
      pids.add(pid);
      commands.add(`${parent} ${name}`);
    }
    return [...new Set(repeats.flatMap(({ pid, parent }) => [parent, ...withDescendants(pid, members)]))];
  };
}
