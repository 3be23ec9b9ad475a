export { Unsay, type Options } from './unsay.js';
export { SpeechError, type Speaking, type Voice } from './voice.js';
export type { Outcome, Tool } from './plugin.js';
export type { Result } from './model.js';
