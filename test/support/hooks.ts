// Loaded before every test file.
import fc from 'fast-check';
import { homeEnvironment } from './moss.ts';
import { kill, processesWithHomeIn } from './processes.ts';
import { removeScratch, scratch, SCRATCH_ROOT } from './scratch.ts';
import { waitFor } from './wait.ts';

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20) });

// Code under test in this process sees a scratch home, and none of the user's settings or keys.
for (const name of Object.keys(process.env)) {
  if (
    /^(MOSS_|XDG_|npm_config_ignore_scripts$|SSH_AUTH_SOCK$|NODE_EXTRA_CA_CERTS$)|_API_KEY$|_PROXY$/i.test(
      name,
    )
  )
    delete process.env[name];
}
Object.assign(process.env, homeEnvironment(scratch()));

export const mochaHooks = {
  async afterAll() {
    await waitFor('detached processes to end', () => {
      const left = processesWithHomeIn(SCRATCH_ROOT);
      for (const pid of left) kill(pid);
      return left.length === 0;
    });
    // A worker goes on to whichever file is next, which must not find this one's devices and settings.
    Object.assign(process.env, homeEnvironment(scratch()));
  },
};

process.on('exit', removeScratch);
