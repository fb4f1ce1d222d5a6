// What the tests of the SSH layer share.
import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { configDir } from '../../../host/config/folder.ts';
import { openDevice } from '../../../host/device/link/open.ts';
import { findDevice } from '../../../host/device/registry/registry.ts';
import { Dialler } from '../../../host/device/ssh/dialler.ts';
import { Agent } from '../../../shared/wire.ts';
import { needs } from '../../support/programs.ts';

/** Call inside a `describe`. Each test gets a clean home, and what it hands to `keep` is stopped after it. */
export function useBoards(...programs) {
  const kept: any[] = [];
  const variables = new Set<string>();
  before(function () {
    needs(this, 'sshd', ...programs);
  });
  afterEach(async () => {
    for (const each of kept.splice(0).toReversed()) await (each.stop ?? each.close).call(each);
    for (const name of variables) delete process.env[name];
    for (const path of [
      join(configDir(), 'devices.json'),
      join(homedir(), '.ssh'),
      join(homedir(), '.cache'),
    ]) {
      rmSync(path, { recursive: true, force: true });
    }
  });
  return {
    keep: async <T>(starting: T | Promise<T>): Promise<T> => {
      const started = await starting;
      kept.push(started);
      return started;
    },
    setVariable: (name, value) => {
      variables.add(name);
      process.env[name] = value;
    },
  };
}

/** Opens a device, and gives its identity with the details of each stage. */
export async function visit(id = 'board', options = {}) {
  const stages: Record<string, string> = {};
  const transfers: any[] = [];
  const onProgress = (step) =>
    step.kind === 'transfer' ? transfers.push(step) : (stages[step.stage] = step.detail);
  const board = await openDevice(id, { onProgress, ...options });
  try {
    return { ...(await board.call(Agent.Identify, {})), stages, transfers };
  } finally {
    await board.close();
  }
}

/** Logs in and out again, and says how. */
export async function logIn(id = 'board', options = {}) {
  const stages: Record<string, string> = {};
  const onProgress = (step) => (stages[step.stage] = step.detail);
  (await new Dialler(findDevice(id), { onProgress, ...options }).dial()).close();
  return `${stages.reach} ${stages['log in']}`;
}

export async function failureOf(work): Promise<any> {
  const unexpected = (): never => {
    throw new Error('It was expected to fail.');
  };
  return work.then(unexpected, (error) => error);
}

/** A person who gives these answers in turn. */
export function person(...answers) {
  const asked: string[] = [];
  const answer = async (question) => answers[asked.push(question) - 1];
  return { asked, line: answer, secret: answer, confirm: answer };
}
