import { keepSecretVariable } from '../../../shared/secrets.ts';
import type { Tool } from '../../conversation/tool.ts';
import { fetchTool } from './fetch.ts';
import { searchKeyVariable, searchTool, type SearchSettings } from './search.ts';

/** Search is offered only where a back end is configured. */
export function webTools(search?: SearchSettings): Tool[] {
  if (!search) return [fetchTool];
  const variable = searchKeyVariable(search);
  if (variable !== undefined) keepSecretVariable(variable);
  return [fetchTool, searchTool(search)];
}
