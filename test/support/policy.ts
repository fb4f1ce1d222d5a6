import { expect } from 'chai';
import { decide } from '../../host/policy/decide.ts';
import { createPolicy } from '../../host/policy/policy.ts';

export const policyWith = (options = {}) =>
  createPolicy({
    workspace: '/home/me/app',
    home: '/home/me',
    configDir: '/home/me/.config/moss',
    ...options,
  });
export const exec = (command) => ({ kind: 'exec', command }) as const;
export const read = (path) => ({ kind: 'read', path: path.replace(/^\.\//, '/home/me/app/') }) as const;
export const write = (path) => ({ ...read(path), kind: 'write' }) as const;
export const fetching = (url, name?) => ({ kind: 'fetch', url, name }) as const;
export const OPAQUE = { kind: 'opaque', description: 'another program’s tool' } as const;
export const decision = (options, effect) =>
  decide(policyWith(options), 'some_tool', [typeof effect === 'string' ? exec(effect) : effect]);

export function expectAll(options, action, effects) {
  for (const effect of effects)
    expect(decision(options, effect).action, JSON.stringify(effect)).to.equal(action);
}
