// For a process that outlives the command that started it.
import { closeSync, existsSync, readdirSync, readFileSync } from 'node:fs';

const O_CLOEXEC = 0o2000000;

/** Node passes on a high descriptor, such as that of `flock 200`. Holding it would hold a script's lock or pipe. */
export function closeInherited(): void {
  if (!existsSync('/proc/self/fdinfo')) return;
  for (const fd of readdirSync('/proc/self/fdinfo').map(Number)) {
    const path = `/proc/self/fdinfo/${fd}`;
    const flags = fd > 2 && existsSync(path) && /^flags:\s*(\d+)/m.exec(readFileSync(path, 'utf8'))?.[1];
    if (flags && (Number.parseInt(flags, 8) & O_CLOEXEC) === 0) closeSync(fd);
  }
}
