// Bash forgets a SIGINT unless it kills the command that is running, and a command that is just starting or ending
// escapes it. An endless loop then goes on until SIGKILL. Nothing else may get the signal twice, since a second one
// makes many programs give up tidying.
import { readlinkSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { readText, type ProcessStat } from '../proc.ts';

type Member = Pick<ProcessStat, 'pid' | 'name' | 'parent'>;

const ENDLESS_LOOP = /\bwhile\s+(true|:|sleep)[\s;]/;
/** A script's own trap may well repeat a command while it tidies. */
const OWN_TRAP = /\btrap\s(?!'moss_)/;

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

/** For each look at a family since its SIGINT: the loops that have come round to a command again, with that command. */
export function watchLoops(): (members: Member[]) => number[] {
  const [pids, commands] = [new Set<number>(), new Set<string>()];
  return (members) => {
    const repeats = members.filter(({ pid, name, parent }) => {
      const shell = members.find((member) => member.pid === parent);
      // Until a child has started its program, it has the shell's name.
      if (!shell || shell.name === name || pids.has(pid) || !commands.has(`${parent} ${name}`)) return false;
      const script = scriptOf(parent);
      return ENDLESS_LOOP.test(script) && !OWN_TRAP.test(script);
    });
    for (const { pid, name, parent } of members) {
      pids.add(pid);
      commands.add(`${parent} ${name}`);
    }
    return [...new Set(repeats.flatMap(({ pid, parent }) => [parent, ...withDescendants(pid, members)]))];
  };
}
