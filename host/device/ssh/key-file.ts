// A private key on disk. Its public half is known without the passphrase, so that nobody is asked to unlock
// a key which the board would not take.
import ssh2, { type ParsedKey } from 'ssh2';
import { refuse } from '../../../shared/error.ts';
import { readTextFile } from '../../config/json-file.ts';

export interface KeyFile {
  path: string;
  /** Unknown for an encrypted PEM file with no `.pub` beside it. */
  publicKey: ParsedKey | undefined;
  /** Undefined if the passphrase is missing or wrong. */
  unlock(passphrase?: string): ParsedKey | undefined;
}

function parse(text: string | Buffer, passphrase?: string): ParsedKey | undefined {
  const [key] = [ssh2.utils.parseKey(text, passphrase)].flat();
  return key instanceof Error ? undefined : key;
}

/** OpenSSH's format: a magic word, three strings about the cipher, a count, then the public key in the clear. */
function embeddedPublicKey(text: string): ParsedKey | undefined {
  const body = /BEGIN OPENSSH PRIVATE KEY-+([^-]+)/.exec(text)?.[1];
  if (body === undefined) return undefined;
  const bytes = Buffer.from(body, 'base64');
  const lengthAt = (offset: number): number => (offset + 4 <= bytes.length ? bytes.readUInt32BE(offset) : 0);
  let offset = 'openssh-key-v1\0'.length;
  for (let field = 0; field < 3; field++) offset += 4 + lengthAt(offset);
  return parse(bytes.subarray(offset + 8, offset + 8 + lengthAt(offset + 4)));
}

/** Undefined if there is no such file. A public key is fine too: an ssh-agent may hold its other half. */
export function readKeyFile(path: string): KeyFile | undefined {
  const text = readTextFile(path)?.trim().replaceAll('\r\n', '\n');
  if (text === undefined) return undefined;
  const publicKey = parse(text) ?? embeddedPublicKey(text) ?? parse(readTextFile(`${path}.pub`) ?? '');
  if (!publicKey && !/^Proc-Type: 4,ENCRYPTED|^Encryption: aes/m.test(text)) {
    refuse(
      `${path} is not an SSH key that moss can read.`,
      'Use an Ed25519, ECDSA or RSA key, as made by ssh-keygen.',
    );
  }
  return {
    path,
    publicKey,
    unlock(passphrase) {
      const key = parse(text, passphrase);
      return key?.isPrivateKey() ? key : undefined;
    },
  };
}
