// Who starts or stops a job. Colleagues often share a board's login, so that cannot tell them apart.
import { readFileSync, existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { shortHash } from '../../../shared/agent-folder.ts';
import type { Person__Output } from '../../../shared/generated/moss/board/v1/Person.ts';
import { configDir } from '../../config/folder.ts';

export type Person = Person__Output;

const MACHINE_ID = '/etc/machine-id';

/** Many people are `ubuntu@ubuntu`, so the key also rests on the machine and the folder of their settings. */
export function thisPerson(): Person {
  const name = `${process.env.USER ?? process.env.USERNAME ?? 'someone'}@${hostname()}`;
  const machine = existsSync(MACHINE_ID) ? readFileSync(MACHINE_ID, 'utf8') : '';
  return { name, key: shortHash([name, machine, configDir()].join('\0')) };
}
