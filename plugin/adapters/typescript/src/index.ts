export { Unsay, type Options, type Voice } from './unsay.js';
export type { Outcome, Tool } from './plugin.js';
export type { Result } from './model.js';
