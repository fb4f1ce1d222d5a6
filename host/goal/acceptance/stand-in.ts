// No change to the code gets past a service that the board will not measure beside, so the model is not asked to try.
import { Exit, MossError } from '../../../shared/error.ts';
import { isStandInReason } from '../../../shared/stand-in.ts';
import type { RoundResult } from '../../check/round.ts';

export function serviceInTheWay({ boards }: RoundResult, next?: string): MossError | undefined {
  const board = boards.find(({ verdict, reason }) => verdict === 'inconclusive' && isStandInReason(reason));
  return board && new MossError(Exit.unproven, board.reason, { next });
}
