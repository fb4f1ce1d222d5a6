import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import * as z from 'zod';
import { readJsonFile, updateJsonFile, writeJsonFile } from '../../host/config/json-file.ts';
import { configSchema } from '../../host/config/schema.ts';
import { rejection } from '../support/in-process-model.ts';
import { scratch } from '../support/scratch.ts';

const fileWith = (content) => join(scratch({ '设置.json': content }), '设置.json');
const read = (content) => readJsonFile(fileWith(content), configSchema, { version: 1 });

describe('a settings file', () => {
  it('reads the same with a BOM and CRLF, and as nothing when it is blank', () => {
    expect(read('\ufeff{\r\n"model": " 模型 "\r\n}\r\n\r\n')).to.deep.equal({ model: '模型' });
    expect(read(' \n')).to.equal(undefined);
  });

  it('names the cause of each mistake, and never quotes a key', () => {
    const cases: [string | Buffer, string][] = [
      ['{\n"apiKey": "sk-secret",\n}', 'not valid JSON at line 3'],
      ['{"apiKey": sk-secret}', 'not valid JSON'],
      ['{"profiles": {"a": {"baseURL": "x"}}}', 'unknown key "profiles.a.baseURL". Did you mean "baseUrl"?'],
      ['{"apiKeyEnv": "sk-secret"}', 'apiKeyEnv: it must be the name of a variable'],
      ['{"retry": {"idleTimeout": "30"}}', 'retry.idleTimeout: it must be a duration'],
      ['{"version": 2, "later": true}', 'has format version 2'],
      [Buffer.from('\ufeff{}', 'utf16le'), 'Save it as UTF-8'],
    ];
    for (const [content, words] of cases) {
      expect(() => read(content))
        .to.throw(words)
        .that.includes({ exitCode: 3 })
        .and.has.property('message')
        .that.does.not.include('sk-secret');
    }
  });

  it('is written for its owner only, and through a link', () => {
    const real = fileWith('{}');
    const link = join(scratch(), 'config.json');
    symlinkSync(real, link);
    writeJsonFile(link, { a: 1 });
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).to.deep.equal([true, 0o600]);
    expect(JSON.parse(readFileSync(real, 'utf8'))).to.deep.equal({ a: 1 });
  });

  it('is left as it is, and unlocked, when it is corrupt', async () => {
    const path = fileWith('[1,');
    expect((await rejection(updateJsonFile(path, z.array(z.number()), () => []))).exitCode).to.equal(3);
    expect(readFileSync(path, 'utf8')).to.equal('[1,');
    expect(readdirSync(join(path, '..'))).to.deep.equal(['设置.json']);
  });
});
