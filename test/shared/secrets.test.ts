import { expect } from 'chai';
import fc from 'fast-check';
import { maskCutWith, MaskedStream, maskWith } from '../../shared/masks.ts';
import { masksFor, secretsInText, secretsInVariables } from '../../shared/secret-finding.ts';

const masked = (text) => maskWith(masksFor(secretsInText(text)), text);

describe('finding and masking secrets', () => {
  it('finds those that a command names or shapes as such', () => {
    const commands = {
      'HF_TOKEN=abcdefgh1 app': 'HF_TOKEN=[secret] app',
      "app --password 'a b c d'": "app --password '[secret]'",
      'docker run --env PGPASSWORD=sunrise db': 'docker run --env PGPASSWORD=[secret] db',
      'ros2 launch x api_key:=0123456789': 'ros2 launch x api_key:=[secret]',
      'gst rtspsrc location=rtsp://admin:admin@cam/1': 'gst rtspsrc location=rtsp://admin:[secret]@cam/1',
      'curl "http://h/a?b=1&token=abcd1234"': 'curl "http://h/a?b=1&token=[secret]"',
      'curl -H "Authorization: Bearer abcdefgh"': 'curl -H "Authorization: Bearer [secret]"',
      'gst rtspsrc user-id=admin user-pw=cam12345': 'gst rtspsrc user-id=admin user-pw=[secret]',
      'curl -sf -u admin:admin http://cam/a': 'curl -sf -u admin:[secret] http://cam/a',
      'curl "http://cam/a?user=b&pwd=abcd1234"': 'curl "http://cam/a?user=b&pwd=[secret]"',
      'curl -H "X-API-Key: abcd1234" h': 'curl -H "X-API-Key: [secret]" h',
      'curl -H "Authorization: Basic YTpiY2Rl" h': 'curl -H "Authorization: Basic [secret]" h',
      "sshpass -p 'sun rise' ssh -p 2222 h": "sshpass -p '[secret]' ssh -p 2222 h",
      'mosquitto_sub -u a -P abcd1234 -t b': 'mosquitto_sub -u a -P [secret] -t b',
      'login hf_abcdefghijklmnopQRST': 'login [secret]',
    };
    expect(Object.keys(commands).map(masked)).to.deep.equal(Object.values(commands));
  });

  it('leaves switches, counts, paths and references alone', () => {
    const env = {
      USE_AUTH: '1',
      NEEDS_TOKEN: 'true',
      MAX_TOKENS: '40964096',
      TOKENIZERS_PARALLELISM: 'sometimes',
      TOKEN_FILE: 'token.txt',
      SSH_KEY: '/home/pi/.ssh/id',
      PWD: 'somewhere',
    };
    expect([...secretsInVariables(env)]).to.deep.equal([]);
    const command =
      'app --token "$TOKEN" --sort-key=latency --password --fast http://host:8080/a@b; docker run -u 1000:1000 a; curl -u a:$PW h';
    expect(masked(command)).to.equal(command);
  });

  it('masks a number only where it stands alone', () => {
    const masks = new Map([['12345678', '[secret]']]);
    expect(maskWith(masks, 'pin 12345678. 0.12345678 12345678.5')).to.equal(
      'pin [secret]. 0.12345678 12345678.5',
    );
  });

  it('masks what a cut left at either end', () => {
    const masks = new Map([['abcdefghijklmnop', '[secret]']]);
    expect(maskCutWith(masks, 'ijklmnop and abcdefg')).to.equal('[secret] and [secret]');
    expect(maskCutWith(masks, 'op and ab')).to.equal('op and ab');
  });

  it('masks a stream alike wherever its pieces end', () => {
    const masks = new Map([['密码-secret', '[secret]']]);
    const part = fc.constantFrom('密码-secret', '密码-sec', '密', '\n', 'x');
    fc.assert(
      fc.property(fc.array(part), fc.integer({ min: 1, max: 9 }), (parts, size) => {
        const bytes = Buffer.from(parts.join(''));
        const stream = new MaskedStream(masks);
        const pieces = [];
        for (let at = 0; at < bytes.length; at += size)
          pieces.push(stream.push(bytes.subarray(at, at + size)));
        expect(Buffer.concat([...pieces, stream.end()]).toString()).to.equal(maskWith(masks, parts.join('')));
      }),
    );
  });
});
