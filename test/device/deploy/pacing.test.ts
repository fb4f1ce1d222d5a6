import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import { PacedChannel } from '../../../host/device/deploy/pacing.ts';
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
    const pouring = new PacedChannel(link).write(Buffer.alloc(100 * ACKNOWLEDGED_BYTES), () => {});
    async function settled() {
      for (let turn = 0; turn < 200; turn++) await setImmediate();
      return written;
    }
    expect(await settled()).to.equal(4);
    link.push('..');
    expect(await settled()).to.be.within(6, 8);
    link.destroy();
    expect(await pouring).to.equal(false);
  });
});
