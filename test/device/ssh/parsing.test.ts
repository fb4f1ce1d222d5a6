import { expect } from 'chai';
import fc from 'fast-check';
import { describeOffset, adviceFor } from '../../../host/app/device/test.ts';
import { misfit, userlandOf } from '../../../host/device/runtime/userland.ts';
import { formatAddress, parseAddress } from '../../../host/device/ssh/address.ts';
import { Report } from '../../../host/device/ssh/report.ts';

describe('an SSH address', () => {
  it('reads back as it is written', () => {
    const address = fc.record({
      host: fc.oneof(fc.domain(), fc.ipV4(), fc.ipV6(), fc.constantFrom('板子.local', 'fe80::1%eth0')),
      user: fc.constantFrom(undefined, 'sunrise', 'me@corp'),
      port: fc.option(fc.integer({ min: 1, max: 65_535 }), { nil: undefined }),
    });
    fc.assert(
      fc.property(
        address,
        (each) => void expect(parseAddress(` ${formatAddress(each)} `)).to.deep.equal(each),
      ),
    );
    expect(parseAddress('SSH://me@pi:2222/')).to.deep.equal({ user: 'me', host: 'pi', port: 2222 });
  });

  it('is refused if a shell or an option parser could misread it, and a password in it is not repeated', () => {
    for (const text of [
      '',
      'a b',
      '-oProxyCommand=x',
      'a;b',
      '$(x)@h',
      'h:0',
      'h:70000',
      'h:x',
      '@h',
      'http://h',
    ]) {
      expect(() => parseAddress(text), text).to.throw('not an SSH address');
    }
    expect(() => parseAddress('me:hunter2@h')).to.throw(/^"…@h"/);
  });
});

describe("a stage's report", () => {
  it('is the same under any chatter and any chunking, and hands on what follows it untouched', () => {
    const bytes = fc.uint8Array({ maxLength: 200 }).map((each) => Buffer.from(each));
    const property = fc.property(
      bytes,
      bytes,
      bytes,
      fc.integer({ min: 1, max: 90 }),
      (before, between, after, size) => {
        const parts = [before, '\nmoss-5eed folder /家 a\n', between, 'moss-5eed ready {}\n', after];
        const all = Buffer.concat(parts.map((part) => Buffer.from(part)));
        const report = new Report('moss-5eed');
        let [rest, at]: any = [undefined, 0];
        for (; rest === undefined && at < all.length; at += size)
          rest = report.take(all.subarray(at, at + size));
        expect([report.text('folder'), report.text('ready')]).to.deep.equal(['/家 a', '{}']);
        expect(Buffer.concat([rest, all.subarray(at)])).to.deep.equal(after);
      },
    );
    fc.assert(property);
  });
});

describe("a board's userland", () => {
  const arm64 = Buffer.from('7f454c460201010000000000000000000300b700', 'hex');
  const official = { arch: 'arm64', glibc: '2.28' };

  it('is judged by its C library, however that is reported', () => {
    const judged = (libc) => misfit(official, userlandOf(arm64, libc));
    expect(judged('ldd (Ubuntu GLIBC 2.27-3ubuntu1.6) 2.27')).to.contain('needs glibc 2.28');
    expect(judged('musl libc (aarch64)')).to.contain('needs glibc');
    for (const libc of ['glibc 2.28', 'ldd (GNU libc) 2.35', 'sh: ldd: not found'])
      expect(judged(libc)).to.equal(undefined);
  });
});

describe("a device test's advice", () => {
  const bare: any = {
    clockOffsetMs: 3,
    identity: { profile: 'linux', warnings: [] },
    robotics: { distributions: [], hobotDnn: '', bashrcDomainId: '' },
  };

  it('misses TROS and hobot_dnn only on an RDK, named or detected', () => {
    expect(adviceFor(bare, 'linux')).to.deep.equal([]);
    const detected = adviceFor({ ...bare, identity: { profile: 'rdk-x5', warnings: [] } }, 'linux');
    expect(detected).to.deep.equal(adviceFor(bare, 'rdk')).and.have.length(2);
    const robotics = {
      distributions: [{ kind: 'tros' }],
      hobotDnn: '/usr/lib/libdnn.so',
      bashrcDomainId: '',
    };
    expect(adviceFor({ ...bare, robotics }, 'rdk')).to.deep.equal([]);
  });

  it('notices a board that lives in 1970', () => {
    expect(describeOffset(-20_000 * 86_400_000)).to.equal('20000 days behind this machine');
    expect(adviceFor({ ...bare, clockOffsetMs: -1.7e12 }, 'linux')[0]).to.contain('date is wrong');
  });
});
