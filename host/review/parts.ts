/** Packs pieces into as few texts as their order allows. */
function pack(pieces: string[], longest: number): string[] {
  const packed: string[] = [];
  for (const piece of pieces) {
    const last = packed.at(-1);
    if (last !== undefined && last.length + piece.length <= longest) packed[packed.length - 1] += piece;
    else packed.push(piece);
  }
  return packed;
}

function splitFile(text: string, longest: number): string[] {
  if (text.length <= longest) return [text];
  const heading = `${text.slice(0, Math.min(text.indexOf('\n'), longest / 4))} (continued)\n`;
  const room = longest - heading.length - 1;
  const lines = text.match(new RegExp(`[^\\n]{1,${Math.floor(room / 2)}}\\n?|\\n`, 'gu')) ?? [];
  return pack(lines, room).map((piece, index) => (index === 0 ? '' : heading) + piece);
}

/** Cuts a diff into parts that hold all of it: between files where it can, and otherwise between lines. */
export function splitDiff(diff: string, longest: number): string[] {
  return pack(
    diff.split(/(?<=\n)(?=diff --git )/).flatMap((file) => splitFile(file, longest)),
    longest,
  );
}
