// Where the time went, for a terminal.
import { harmless } from '../../shared/text.ts';
import { PROFILE_COLUMNS, PROFILED, profileRemarks, profileRows } from '../check/profile/text.ts';
import type { ProfileSummary } from '../ledger/events/check.ts';
import { paint } from './colour.ts';
import { formatTable } from './table.ts';

/** `device` is given in a fleet, where each board gets fewer rows. */
export function formatProfile(profile: ProfileSummary, device?: string): string {
  const rows = profileRows(profile, device === undefined ? 8 : 3);
  return [
    ...(device === undefined ? [] : [paint('bold', `Profile of ${device}`)]),
    ...(rows.length > 0 ? [formatTable(PROFILE_COLUMNS, rows)] : []),
    ...profileRemarks(profile).map(harmless),
    paint('dim', PROFILED),
  ].join('\n');
}
