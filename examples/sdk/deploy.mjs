// Deploys a folder as a release, and runs a command in it:  node deploy.mjs rdk-01
import { fileURLToPath } from 'node:url';
import { openDevice } from 'moss-edge';

const app = fileURLToPath(new URL('../camera/app', import.meta.url));
const device = await openDevice(process.argv[2]);
try {
  const release = await device.deploy(app, { name: 'camera', health: 'node --check pipeline.mjs' });
  if (!release.ok) throw new Error(`The release was taken back: ${release.failure}`);
  const { stdout } = await device.exec('ls', { cwd: release.path });
  console.log(`Release ${release.release} is on ${device.info.hostname}:\n${stdout}`);
} finally {
  await device.close();
}
