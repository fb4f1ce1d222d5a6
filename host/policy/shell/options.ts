// Reads arguments the way getopt does, given which options take a value.

export interface Arguments {
  /** By option as typed (`-u`, `--user`); a cluster is split. An option without a value has ''. */
  options: Map<string, string>;
  operands: string[];
}

/** Records one argument's options, and says whether they also took the next argument. */
function readOption(arg: string, next: string, valued: string[], options: Map<string, string>): boolean {
  if (arg.startsWith('--')) {
    const [name = arg, ...value] = arg.split('=');
    const takesNext = value.length === 0 && valued.includes(name);
    options.set(name, takesNext ? next : value.join('='));
    return takesNext;
  }
  for (let at = 1; at < arg.length; at++) {
    const name = `-${arg.charAt(at)}`;
    const attached = arg.slice(at + 1);
    options.set(name, valued.includes(name) ? attached || next : '');
    if (valued.includes(name)) return attached === '';
  }
  return false;
}

function read(args: string[], valued: string, stopsAtOperand: boolean): Arguments {
  const names = valued.split(' ');
  const options = new Map<string, string>();
  const operands: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? '';
    const isOption = /^-./.test(arg);
    if (arg === '--') return { options, operands: [...operands, ...args.slice(at + 1)] };
    if (!isOption && stopsAtOperand) return { options, operands: args.slice(at) };
    if (!isOption) operands.push(arg);
    else if (readOption(arg, args[at + 1] ?? '', names, options)) at++;
  }
  return { options, operands };
}

/** Options may come anywhere. `valued` lists those that take a value: `'-t --target'`. */
export function readArguments(args: string[], valued = ''): Arguments {
  return read(args, valued, false);
}

/** Options end at the first operand, as for a program that runs another. */
export function readLeadingOptions(args: string[], valued = ''): Arguments {
  return read(args, valued, true);
}

/** The value of the first of these options that was given. */
export function optionOf({ options }: Arguments, names: string): string | undefined {
  return names
    .split(' ')
    .map((name) => options.get(name))
    .find((value) => value !== undefined);
}

export function hasOption(args: Arguments, names: string): boolean {
  return optionOf(args, names) !== undefined;
}
