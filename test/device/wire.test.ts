import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { contract } from '../../shared/generated/contract.ts';
import { codec } from '../../shared/wire.ts';
import { ROOT } from '../support/moss.ts';

const DECODING = { longs: Number, enums: String, defaults: true, arrays: true, objects: true, oneofs: true };

function valuesOf({ resolvedType, type }, depth) {
  if (resolvedType instanceof protobuf.Enum) return fc.constantFrom(...Object.keys(resolvedType.values), 99);
  if (resolvedType) return depth > 2 ? fc.constant({}) : messagesOf(resolvedType, depth + 1);
  if (type === 'string') return fc.string({ unit: 'grapheme', maxLength: 4 });
  if (type === 'bytes') return fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes));
  if (type === 'bool') return fc.boolean();
  if (type === 'double' || type === 'float') return fc.double();
  return type.endsWith('64') ? fc.maxSafeNat() : fc.nat();
}

function messagesOf(type, depth = 0): fc.Arbitrary<object> {
  const fields = type.fieldsArray.map((field) => {
    const values = valuesOf(field, depth);
    if (field.map) return [field.name, fc.dictionary(fc.constantFrom('1', '2'), values, { maxKeys: 2 })];
    return [field.name, field.repeated ? fc.array(values, { maxLength: 2 }) : values];
  });
  return fc.record(Object.fromEntries(fields), { requiredKeys: [] });
}

describe('the compiled contract', () => {
  it('writes and reads every message as protobufjs does from the .proto files', () => {
    const protos = readdirSync(join(ROOT, 'proto')).filter((name) => name.endsWith('.proto'));
    const root = protobuf.loadSync(protos.map((name) => join(ROOT, 'proto', name)));
    root.resolveAll();
    expect(Object.keys(contract.messages)).to.include('.moss.board.v1.JobSpec');
    for (const name of Object.keys(contract.messages)) {
      const [type, { encode, decode }] = [root.lookupType(name), codec(name)];
      const agrees = fc.property(messagesOf(type), (message) => {
        const bytes = Buffer.from(type.encode(type.fromObject(message)).finish());
        expect(encode(message).toString('hex'), name).to.equal(bytes.toString('hex'));
        expect(decode(bytes), name).to.eql(type.toObject(type.decode(bytes), DECODING));
      });
      fc.assert(agrees, { numRuns: 10 });
    }
  });
});
