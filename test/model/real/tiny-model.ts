// A llama of a few megabytes, as a GGUF file. It reads any prompt, says one given text, and stops.
// That is enough to try a real server's templates, grammars, streams and limits with no download.

const WIDTH = 32;
const HEADS = 2;
const ALIGNMENT = 32;
/** GGUF's numbers for the types of values, and for the kinds of tokens. */
const TYPE = { u32: 4, i32: 5, f32: 6, string: 8, array: 9 };
const KIND = { normal: 1, unknown: 2, control: 3, byte: 6 };
const END = '<|im_end|>';

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const f32 = (value: number): Buffer => Buffer.from(Float32Array.of(value).buffer);
const string = (text: string): Buffer => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const typed = (type: number, value: Buffer): Buffer => Buffer.concat([u32(type), value]);
const whole = (value: number): Buffer => typed(TYPE.u32, u32(value));
const words = (text: string): Buffer => typed(TYPE.string, string(text));
const list = (type: number, items: Buffer[]): Buffer =>
  typed(TYPE.array, Buffer.concat([u32(type), u64(items.length), ...items]));

/** Pieces of up to three letters, so that a prompt has about as many tokens as with a real model. */
function vocabulary(says: string): { text: string; kind: number }[] {
  const letters = Array.from('abcdefghijklmnopqrstuvwxyz');
  const longer = (pieces: string[]): string[] =>
    pieces.flatMap((piece) => letters.map((last) => piece + last));
  const starts = ['▁', ...letters];
  const pieces = [...starts, ...longer(starts), ...longer(longer(starts)), says.replaceAll(' ', '▁')];
  const bytes = Array.from({ length: 256 }, (_, byte) => byte.toString(16).toUpperCase().padStart(2, '0'));
  return [
    { text: '<unk>', kind: KIND.unknown },
    ...['<s>', END, '<|im_start|>'].map((text) => ({ text, kind: KIND.control })),
    ...bytes.map((hex) => ({ text: `<0x${hex}>`, kind: KIND.byte })),
    ...pieces.map((text) => ({ text, kind: KIND.normal })),
  ];
}

/** The one layer is all zeros, so the next token follows from the last alone: the text, and then the end. */
function tensors(tokens: number, end: number): [name: string, shape: number[], values: Float32Array][] {
  const said = tokens - 1;
  const embedding = new Float32Array(tokens * WIDTH);
  for (let token = 0; token < tokens; token++) embedding[token * WIDTH + (token === said ? 1 : 0)] = 1;
  const output = new Float32Array(tokens * WIDTH);
  output[said * WIDTH] = 10;
  output[end * WIDTH + 1] = 10;
  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'];
  const squares = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return [
    ['token_embd', [WIDTH, tokens], embedding],
    ['output', [WIDTH, tokens], output],
    ...norms.map((name): [string, number[], Float32Array] => [
      name,
      [WIDTH],
      new Float32Array(WIDTH).fill(1),
    ]),
    ...squares.map((name): [string, number[], Float32Array] => [
      `blk.0.${name}`,
      [WIDTH, WIDTH],
      new Float32Array(WIDTH * WIDTH),
    ]),
  ];
}

export function tinyModel(says: string): Buffer {
  const tokens = vocabulary(says);
  const end = tokens.findIndex(({ text }) => text === END);
  const facts = Object.entries({
    'general.architecture': words('llama'),
    'llama.context_length': whole(131_072),
    'llama.embedding_length': whole(WIDTH),
    'llama.feed_forward_length': whole(WIDTH),
    'llama.block_count': whole(1),
    'llama.attention.head_count': whole(HEADS),
    'llama.attention.head_count_kv': whole(HEADS),
    'llama.attention.layer_norm_rms_epsilon': typed(TYPE.f32, f32(1e-5)),
    'llama.rope.dimension_count': whole(WIDTH / HEADS),
    'tokenizer.ggml.model': words('llama'),
    'tokenizer.ggml.tokens': list(
      TYPE.string,
      tokens.map(({ text }) => string(text)),
    ),
    'tokenizer.ggml.scores': list(
      TYPE.f32,
      tokens.map(({ text }) => f32(text.length)),
    ),
    'tokenizer.ggml.token_type': list(
      TYPE.i32,
      tokens.map(({ kind }) => u32(kind)),
    ),
    'tokenizer.ggml.unknown_token_id': whole(0),
    'tokenizer.ggml.bos_token_id': whole(1),
    'tokenizer.ggml.eos_token_id': whole(end),
  });
  const weights = tensors(tokens.length, end);
  const head = [Buffer.from('GGUF'), u32(3), u64(weights.length), u64(facts.length)];
  for (const [key, value] of facts) head.push(string(key), value);
  // Each tensor's size is a multiple of the alignment, so only the head needs padding.
  let offset = 0;
  for (const [name, shape, values] of weights) {
    head.push(string(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
    offset += values.byteLength;
  }
  const written = Buffer.concat(head);
  const padded = Buffer.concat([written], Math.ceil(written.length / ALIGNMENT) * ALIGNMENT);
  return Buffer.concat([padded, ...weights.map(([, , values]) => Buffer.from(values.buffer))]);
}
