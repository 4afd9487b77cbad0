// A page cannot import all of `tenon-agent/lib`, most of which needs Node.
export { diffRows } from '../lib/diff.ts';
