import type { ESTree } from 'rolldown/utils';

export const childrenOf = (node: ESTree.Node): ESTree.Node[] =>
  Object.values(node)
    .flat()
    .filter((value) => typeof value?.type === 'string');

/** The doc comment that stands right before a position in the code, on one line. Empty if there is none. */
export const commentBefore = (code: string, position: number): string =>
  (/\/\*\*((?:(?!\*\/).)*)\*\/\s*$/s.exec(code.slice(0, position))?.[1] ?? '').replace(/\s*\n\s*\*? ?/g, ' ').trim();

export const firstSentence = (text: string): string => text.split(/(?<=\.) (?=[A-Z`])/)[0] ?? '';
