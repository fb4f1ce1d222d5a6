const SPAWN =
  /\b(?:system|popen|subprocess\.\w+|Popen|check_(?:call|output)|exec(?:File)?Sync|spawn(?:Sync)?)\s*\(\s*f?(?=["'[])([^)\n]{1,500})/g;
const STRING = /"([^"]*)"|'([^']*)'/g;

/** The shell commands that a Python, JavaScript or Perl program spells out in full. A search, not a parse. */
export function commandsInCode(code: string): string[] {
  return [...code.matchAll(SPAWN)].map(([, args = '']) =>
    [...args.replace(/,\s*\w+\s*=.*/, '').matchAll(STRING)]
      .map(([, double, single]) => double ?? single)
      .join(' '),
  );
}
