// Stops what some runs' commands left running on a board.
import type { DismissReply__Output } from '../../../shared/generated/moss/board/v1/DismissReply.ts';
import type { DismissRequest } from '../../../shared/generated/moss/board/v1/DismissRequest.ts';
import { Jobs } from '../../../shared/wire.ts';
import { openDevice } from '../link/open.ts';
import { redialling } from './redial.ts';

export async function dismissFrom(
  device: string,
  request: DismissRequest,
  options: NonNullable<Parameters<typeof openDevice>[1]>,
): Promise<DismissReply__Output> {
  const board = await openDevice(device, options);
  const { signal } = options;
  try {
    return await redialling(() => board.call(Jobs.Dismiss, request, { signal }), { signal });
  } finally {
    await board.close();
  }
}
