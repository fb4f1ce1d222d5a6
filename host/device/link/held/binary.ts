// The program that a holder of links is started from. The SDK names none: a program that uses it keeps its own
// links, and leaves no process behind.
import { fileURLToPath } from 'node:url';

let mainChunk: string | undefined;

/** Takes the URL of the binary's main chunk, whose name differs between any two builds. */
export function holdLinksWith(url: string): void {
  mainChunk = url;
}

export function thisBinary(): { path: string; build: string } | undefined {
  if (mainChunk === undefined) return undefined;
  return { path: fileURLToPath(new URL('../moss.cjs', mainChunk)), build: mainChunk };
}
