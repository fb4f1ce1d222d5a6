import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import { sendPaced } from '../../../host/device/deploy/pacing.ts';
import { ACKNOWLEDGED_BYTES } from '../../../shared/release-wire.ts';

describe('bulk content', () => {
  it('keeps little under way on a link that carries little, so that pings get through', async () => {
    let written = 0;
    const link = new Duplex({
      read() {},
      write(chunk, _encoding, done) {
        written += chunk.length / ACKNOWLEDGED_BYTES;
        done();
      },
    });
    const pouring = sendPaced(
      link,
      [Buffer.alloc(100 * ACKNOWLEDGED_BYTES)],
      () => {},
      new AbortController().signal,
    );
    async function settled() {
      for (let turn = 0; turn < 200; turn++) await setImmediate();
      return written;
    }
    expect(await settled()).to.equal(2);
    link.push('..');
    expect(await settled()).to.be.within(4, 6);
    link.destroy();
    await pouring;
  });
});
