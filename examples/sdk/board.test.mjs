// A board check inside a mocha test:  BOARD=rdk-01 npx mocha board.test.mjs
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { check } from 'moss-edge';

const file = (name) => fileURLToPath(new URL(`../camera/${name}`, import.meta.url));
const device = process.env.BOARD;

describe('the camera pipeline', function () {
  this.timeout(120_000);

  it('holds 30 FPS', async () => {
    const { verdict, reason } = await check(file('camera.yaml'), { device });
    assert.equal(verdict, 'pass', reason);
  });

  it('is told from a slow one', async () => {
    const { verdict, reason } = await check(file('slow.yaml'), { device, failFast: true });
    assert.equal(verdict, 'fail', reason);
  });
});
