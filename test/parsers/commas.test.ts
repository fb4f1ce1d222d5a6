import { expect } from 'chai';
import { valueReader } from '../../shared/parsers/pattern-value.ts';

const valueOf = (source: string, line: string) =>
  valueReader('latency', source, (text) => new RegExp(source).exec(text))(line)?.value;

describe('an own pattern and a number with a comma', () => {
  it('never takes one side of it, nor passes over its line', () => {
    for (const source of ['Time: ([\\d.]+)', '([\\d.]+) ms', 'Time: ([\\d.]+) ms'])
      expect(valueOf(source, 'Time: 1,234.5 ms'), source).to.equal('1,234.5 ms');
    for (const source of ['Time: ([\\d.]+)', '([\\d.]+) ms'])
      expect(valueOf(source, 'Time: 12,5 ms'), source).to.equal('12,5 ms');
    expect(valueOf('latency=(\\d+)', 'latency=1,200')).to.equal('1,200');
  });

  it('still reads the fields of a list', () => {
    expect(valueOf('^(\\d+)', '12,345')).to.equal('12');
    expect(valueOf('t=(\\d+),', 't=12,345')).to.equal('12');
    expect(valueOf('t=(\\d+)', 't=12,34,56')).to.equal('12');
    expect(valueOf('t=(\\d+)', '10:00:01,123 t=12, n=3')).to.equal('12');
  });
});
