// One connection between a command and the holder. A frame is a byte for its kind, four for its length, and then
// either a note in JSON or plain bytes. So a stream that broke is never taken for one that ended.
import { connect, type Socket } from 'node:net';
import type { FromCommand, FromHolder } from './notes.ts';

const HEAD_BYTES = 5;
const [NOTE, BYTES] = [1, 2];

export class Frames<Sent, Received> {
  readonly socket: Socket;
  /** What has come and is not yet taken. The socket is paused while nobody waits for more. */
  readonly #pieces: Buffer[] = [];
  #length = 0;
  /** What is left of the frame that `nextPiece` has begun. */
  #owed = 0;
  #wake: (() => void) | undefined;

  constructor(socket: Socket) {
    this.socket = socket;
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.#wake?.());
    socket.on('data', (piece: Buffer) => {
      this.#pieces.push(piece);
      this.#length += piece.length;
      if (this.#wake) this.#wake();
      else socket.pause();
    });
  }

  /** `done` is called when the system has taken the frame, or the connection is gone. */
  send(content: Sent | Buffer, done?: () => void): boolean {
    const body = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    head.writeUInt8(body === content ? BYTES : NOTE);
    head.writeUInt32BE(body.length, 1);
    this.socket.cork();
    this.socket.write(head);
    const hasRoom = this.socket.write(body, done && (() => done()));
    this.socket.uncork();
    return hasRoom;
  }

  /** Resolves when there is room for more. */
  async sendPaced(content: Sent | Buffer): Promise<void> {
    await new Promise<void>((resolve) => this.send(content, resolve));
  }

  /** Undefined once the connection is gone. One reader at a time. */
  async next(): Promise<Received | Buffer | undefined> {
    const head = await this.#read(HEAD_BYTES);
    const body = head && (await this.#read(head.readUInt32BE(1)));
    return !body || head?.readUInt8() === BYTES ? body : JSON.parse(body.toString());
  }

  /** For a stream, whose frames have no meaning: it gives bytes as they come, and so copies none. */
  async nextPiece(): Promise<Received | Buffer | undefined> {
    while (this.#owed === 0) {
      const head = await this.#read(HEAD_BYTES);
      if (head?.readUInt8() !== BYTES) {
        const note = head && (await this.#read(head.readUInt32BE(1)));
        return note && JSON.parse(note.toString());
      }
      this.#owed = head.readUInt32BE(1);
    }
    if (this.#length === 0 && !(await this.#gather(1))) return undefined;
    const piece = this.#take(Math.min(this.#owed, this.#pieces[0]?.length ?? 0));
    this.#owed -= piece.length;
    return piece;
  }

  /** For where bytes have no meaning. */
  async nextNote(): Promise<Received | undefined> {
    for (;;) {
      const frame = await this.next();
      if (!Buffer.isBuffer(frame)) return frame;
    }
  }

  close(): void {
    this.socket.destroy();
  }

  async #read(length: number): Promise<Buffer | undefined> {
    return this.#length >= length || (await this.#gather(length)) ? this.#take(length) : undefined;
  }

  async #gather(length: number): Promise<boolean> {
    await new Promise<void>((resolve) => {
      this.#wake = () => {
        if (this.#length < length && !this.socket.destroyed) return;
        this.#wake = undefined;
        resolve();
      };
      this.socket.resume();
      this.#wake();
    });
    return this.#length >= length;
  }

  #take(length: number): Buffer {
    const parts: Buffer[] = [];
    this.#length -= length;
    for (let left = length, piece; left > 0 && (piece = this.#pieces.shift()); left -= piece.length) {
      if (piece.length > left) this.#pieces.unshift(piece.subarray(left));
      parts.push(piece.subarray(0, left));
    }
    return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts, length);
  }
}

export type ToHolder = Frames<FromCommand, FromHolder>;
export type ToCommand = Frames<FromHolder, FromCommand>;

/** Undefined if no holder listens there. */
export function callHolder(path: string): Promise<ToHolder | undefined> {
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(new Frames(socket)));
    socket.once('error', () => resolve(undefined));
  });
}
