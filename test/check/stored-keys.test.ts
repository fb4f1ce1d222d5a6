import { expect } from 'chai';
import { parseCheck } from '../../host/check/definition/check.ts';

describe('a check as it is stored', () => {
  // A log signs this text, and an old run resumes only if its file gives the same text again.
  it('has the JSON that format 1 signed, whatever the order of its keys', () => {
    const written = {
      grace: '1s',
      buildTimeout: '2m',
      timeout: '1m',
      startup: '3s',
      maxGap: '4s',
      window: '5s',
      duration: '6s',
      warmup: 0,
      capture: '*.png',
      expect: 'fps >= 30',
      probe: 'p',
      metrics: { q: 'q=(.)' },
      frame: 'f',
      parser: 'MOSS',
      run: 'r',
      env: { A: 1 },
      overlay: 'o',
      build: 'b',
      source: 's',
      deploy: '.',
      device: 'd',
      name: 'n',
      version: 1,
    };
    expect(JSON.stringify(parseCheck(written, '/', '/c.yaml'))).to.equal(
      '{"name":"n","file":"/c.yaml","dir":"/","device":"d","deploy":"/","source":["s"],' +
        '"build":"b","overlay":["o"],"env":{"A":"1"},"run":"r",' +
        '"parser":{"name":"moss","frame":"f","metrics":{"q":"q=(.)"}},"probe":{"run":"p","parser":{"name":"moss"}},' +
        '"expect":["fps >= 30"],"capture":["*.png"],"warmupMs":0,"durationMs":6000,' +
        '"windowMs":5000,"maxGapMs":4000,"startupMs":3000,"timeoutMs":60000,"buildTimeoutMs":120000,"graceMs":1000}',
    );
    expect(JSON.stringify(parseCheck({ expect: 'fps >= 30', run: 'r' }, '/'))).to.equal(
      '{"name":"r","dir":"/","source":[],"overlay":[],"env":{},"run":"r","parser":{"name":"moss"},"expect":["fps >= 30"],"capture":[]}',
    );
  });
});
