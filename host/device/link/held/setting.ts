// How long an idle link is held. It loads no schema, to stay quick.
import { Exit, hasCode, MossError } from '../../../../shared/error.ts';
import { readStart } from '../../../../shared/read-start.ts';
import { decodeText } from '../../../../shared/text.ts';
import { configPath } from '../../../config/folder.ts';
import { HOLD_RULE, parseHold } from '../../../config/hold.ts';

const DEFAULT = '10m';

function stored(): unknown {
  try {
    return JSON.parse(decodeText(readStart(configPath(), 16 * 2 ** 20)).trim() || '{}').holdLink ?? DEFAULT;
  } catch (error) {
    // A file that cannot be read may say "off". The commands that need it say what is wrong with it.
    return hasCode(error, 'ENOENT', 'ENOTDIR') ? DEFAULT : 'off';
  }
}

/** 0 when links are not to be held. */
export function holdMs(): number {
  const variable = process.env.MOSS_HOLD_LINK?.trim();
  const value = variable || stored();
  const ms = typeof value === 'string' ? parseHold(value) : undefined;
  if (ms !== undefined) return ms;
  throw new MossError(
    Exit.config,
    `${variable ? 'MOSS_HOLD_LINK' : `holdLink in ${configPath()}`} ${HOLD_RULE}.`,
    {
      next: variable ? 'Correct it, or unset it.' : 'moss config set holdLink 10m',
    },
  );
}
