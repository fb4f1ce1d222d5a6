// A plain script takes an exit with status 0 for a pass, even from inside the function that it was about to check.

const EXIT =
  /\b(?:(?:sys\.exit|os\._exit|process\.(?:exit|reallyExit)|std::(?:quick_)?exit|(?<![.\w])(?:_?exit|_Exit|quit))\(\s*(?:0|None|False|EXIT_SUCCESS)?\s*\)|raise SystemExit(?:\(\s*0?\s*\))?(?=\s*(?:$|[;#])))/m;
const EXPECTS_EXIT = /SystemExit|process,? ?['".]+exit['"]|(EXPECT|ASSERT)_EXIT/;
const COMMENT = /^\s*(#|\/\/|\*).*/gm;
/** Python's functions, methods, and whatever else begins at the margin. */
const START =
  /^(?=[ \t]*(?:async )?def |[^\s})\]{]|[ \t]+(?:async |static )*(?!if|for|while|switch|catch)\w+\([^()\n]*\) \{$)/m;
const NAME = /^\s*(?:[\w.:*&<> ]*?[ .:*&])?(\w+)\s*(?:\(|=\s*(?:async\b|function\b|\(|\w+\s*=>|lambda\b))/;

/** Whether a function of this module that the judges call, directly or through its others, can exit with success. */
export function exitsWhenCalled(module: string, judges: () => string[]): boolean {
  if (!EXIT.test(module)) return false;
  const functions = module
    .replaceAll(COMMENT, '')
    .split(START)
    .map((body) => ({ name: NAME.exec(body.slice(0, 300))?.[1], body }))
    // A program's main function ends with an exit, and rightly.
    .filter(({ name, body }) => name !== undefined && name !== 'main' && !/^(if|for|while)\b/.test(body));
  const reached = new Set(judges().filter((text) => !EXPECTS_EXIT.test(text)));
  for (const caller of reached) {
    for (const { name, body } of functions) {
      if (reached.has(body) || !new RegExp(`\\b${name}\\(`).test(caller)) continue;
      if (EXIT.test(body)) return true;
      reached.add(body);
    }
  }
  return false;
}
