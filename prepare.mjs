// npm runs this before it packs or installs moss. It is plain JavaScript, because tsx may not be there yet.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const run = (command) => execSync(command, { stdio: 'inherit' });

// For `npm install --global GIT_URL`, npm means to install the clone's own dependencies, but leaves --global
// on. So it installs none, and links the temporary clone into the place where moss is about to be unpacked.
if (process.env._PACOTE_NO_PREPARE_ && !existsSync('node_modules')) {
  const installed = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'moss-edge');
  if (existsSync(installed) && realpathSync(installed) === realpathSync('.')) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
  run('npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund');
}
run('npm run build');
