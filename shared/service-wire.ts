import type { ServicesDefinition } from './generated/moss/board/v1/Services.ts';
import { service } from './wire.ts';

export const Services = service<ServicesDefinition>('Services');
