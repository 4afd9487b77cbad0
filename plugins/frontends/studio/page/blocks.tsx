import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Action as ActionData, Block, ChecklistItem, Tone } from 'tenon-agent/plugins/driver';
import { amount } from '#widgets/format.ts';
import { Bar, Table } from '#widgets/parts.tsx';
import { useSend } from './api.ts';
import { Action } from './controls.tsx';
import { linesOf } from './diff.ts';
import { Markdown } from './markdown.tsx';
import { asPrinted, visible } from './words.ts';

const TONES: Record<Tone, string> = {
  plain: '',
  quiet: 'quiet',
  accent: 'accent',
  success: 'good',
  warning: 'wary',
  error: 'bad',
};
const MARKS: Record<ChecklistItem['status'], string> = {
  pending: '☐',
  in_progress: '▸',
  completed: '☑',
  cancelled: '☒',
};

export const classOf = (tone: Tone = 'plain'): string => TONES[tone];

/** Keeps a scrolling element at its end as it grows, unless the reader has scrolled away from there. */
export function useFollowing<Scrolling extends HTMLElement>() {
  const ref = useRef<Scrolling>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) ref.current?.scrollTo(0, ref.current.scrollHeight);
  });
  function onScroll({ currentTarget }: Event): void {
    const { scrollHeight, scrollTop, clientHeight } = currentTarget as HTMLElement;
    following.current = scrollHeight - scrollTop - clientHeight < 40;
  }
  return { ref, onScroll };
}

export const Output = ({ text }: { text: string }): VNode => (
  <pre class="output" {...useFollowing<HTMLPreElement>()}>
    {asPrinted(text)}
  </pre>
);

const diffLines = (diff: string): VNode[] =>
  linesOf(visible(diff.trimEnd())).map(({ text, number, tone }, at) => (
    <div key={at} data-line={number} class={tone}>
      {text || ' '}
    </div>
  ));

export const Diff = ({ text }: { text: string }): VNode => (
  <pre class="diff">{useMemo(() => diffLines(text), [text])}</pre>
);

function Actions({ actions, acted }: { actions: ActionData[]; acted?(): void }): VNode {
  const send = useSend();
  const [said, setSaid] = useState('');
  async function run({ command, input }: ActionData): Promise<void> {
    setSaid((await send<{ text: string }>('POST', 'actions', { command, input })).text);
    acted?.();
  }
  return (
    <div class="row">
      {actions.map((action, at) => (
        <Action key={at} sure={action.confirm} run={() => run(action)}>
          {action.label}
        </Action>
      ))}
      {said && <output class="quiet said">{asPrinted(said)}</output>}
    </div>
  );
}

function Drawn({ block, acted }: { block: Block; acted?(): void }): VNode {
  switch (block.type) {
    case 'text':
      return <p class={`said text ${classOf(block.tone)}`}>{asPrinted(block.text)}</p>;
    case 'markdown':
      return <Markdown text={block.text} />;
    case 'output':
      return <Output text={block.text} />;
    case 'diff':
      return <Diff text={block.text} />;
    case 'checklist':
      return (
        <div>
          {block.items.map(({ text, status }, at) => (
            <p key={at} class={`step ${status}`}>{`${MARKS[status]} ${text}`}</p>
          ))}
        </div>
      );
    case 'progress': {
      const { done, total, text = `${amount(done)}${total ? ` of ${amount(total)}` : ''}` } = block;
      return (
        <div>
          <p class="quiet">{text}</p>
          {total !== undefined && <Bar share={done / total} />}
        </div>
      );
    }
    case 'table': {
      type Row = (typeof block.rows)[number];
      const cells = block.columns.map((heading, at) => [
        ` ${heading}`.padEnd(heading.length + 1 + at),
        (row: Row) => row.cells[at],
      ]);
      const actions = ({ cells, actions }: Row) =>
        actions && <Actions key={cells[0]} actions={actions} acted={acted} />;
      return <Table rows={block.rows} columns={{ ...Object.fromEntries(cells), '': actions }} />;
    }
    case 'actions':
      return <Actions actions={block.actions} acted={acted} />;
  }
}

/** Draws what a plugin shows. `acted` is called after one of its buttons has run its command. */
export const Blocks = ({ blocks, acted }: { blocks: Block[]; acted?(): void }): VNode => (
  <div class="blocks">
    {blocks.map((block, at) => (
      <Drawn key={at} block={block} acted={acted} />
    ))}
  </div>
);
