import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testAgent } from '../../../../test/support/agent.ts';
import { pdfOf } from '../../../../test/support/samples.ts';

async function withFiles(files) {
  const made = await testAgent({ plugins: { files: true }, files });
  const read = async (path, more = {}) => (await made.call('read', { path, ...more })).text.replace(/^\d+\t/gm, '');
  return { ...made, read, onDisk: (path) => readFileSync(join(made.cwd, path), 'utf8') };
}

test('a PDF gives the text of its pages, which cannot be written over it', async () => {
  const { read, call } = await withFiles({ paper: pdfOf([['Total due', '42 euros'], []]), cut: '%PDF-1.4\n1 0' });
  const text = await read('paper');
  expect(text).toBe('[page 1 of 2]\nTotal due\n42 euros\n[page 2 of 2]\n[no text: it is blank, or a picture]');
  expect(await read('paper', { offset: 3, limit: 1 })).toMatch(/^42 euros\n\[lines 3-3 of 5/);
  expect(await read('cut')).toMatch(/Cannot read cut: Invalid PDF/);
  expect((await call('write', { path: 'paper', content: text })).text).toMatch(/it is a PDF/);
});

test('UTF-16 is text, in either byte order and across chunks', async () => {
  const little = Buffer.from(`\ufeffhé\r\n${'😀😀\r\n'.repeat(100_000)}end`, 'utf16le');
  const { read } = await withFiles({ little, big: Buffer.from(little).swap16() });
  for (const path of ['little', 'big']) {
    expect(await read(path, { limit: 2 })).toMatch(/^hé\n😀😀\n\[lines 1-2 of 100002/);
    expect(await read(path, { offset: 87_370, limit: 20 })).toMatch(/^(😀😀\n){20}\[/u);
  }
});

const picture = 'iVBOR'.repeat(5000);
const notebook = {
  cells: [
    { cell_type: 'markdown', source: `# Sales ![](data:image/png;base64,${picture})` },
    {
      cell_type: 'code',
      source: ['name = "a"\n', 'plot(name)'],
      outputs: [
        { output_type: 'stream', text: ['done\n'] },
        { output_type: 'display_data', data: { 'image/png': picture, 'text/plain': ['<Figure>'] } },
        { output_type: 'error', ename: 'KeyError', evalue: 'b', traceback: ['\x1b[31mKeyError\x1b[0m: b'] },
      ],
    },
  ],
  nbformat: 4,
};

test('a picture of many megabytes inside a cell is left out too', async () => {
  const cells = [{ cell_type: 'markdown', source: `![](data:image/png;base64,${'A'.repeat(2 ** 24)})` }];
  expect(await (await withFiles({ 'a.ipynb': { cells } })).read('a.ipynb')).toMatch(/base64,\[left out\]\)$/);
});

test('a notebook gives its cells without base64, and a broken one its text', async () => {
  const { read } = await withFiles({ 'a.ipynb': notebook, 'b.ipynb': '<<<<<<< HEAD' });
  expect((await read('a.ipynb')).split('\n')).toEqual([
    '[cell 1: markdown]',
    '# Sales ![](data:image/png;base64,[left out])',
    '[cell 2: code]',
    'name = "a"',
    'plot(name)',
    '[output of cell 2]',
    'done',
    '<Figure>',
    "[image/png is left out; it is in the file's JSON]",
    'KeyError: b',
  ]);
  expect(await read('b.ipynb')).toBe('<<<<<<< HEAD');
});

test.each([1, 0])('a cell is edited as it was shown, and the notebook stays one (indent %i)', async (indent) => {
  const { read, call, onDisk } = await withFiles({ 'a.ipynb': JSON.stringify(notebook, null, indent) });
  expect((await call('write', { path: 'a.ipynb', content: await read('a.ipynb') })).text).toMatch(/no longer be a/);
  await call('edit', { path: 'a.ipynb', old_string: '"a"\nplot(name)', new_string: '"b"\nshow()\nplot(name)' });
  const edited = structuredClone(notebook);
  edited.cells[1].source = ['name = "b"\n', 'show()\n', 'plot(name)'];
  expect(onDisk('a.ipynb')).toBe(JSON.stringify(edited, null, indent));
});

test("a rename in a notebook's code touches none of its keys, outputs or images", async () => {
  const { call, onDisk } = await withFiles({ 'a.ipynb': JSON.stringify(notebook, null, 1) });
  const rename = (from, to) => call('edit', { path: 'a.ipynb', old_string: from, new_string: to, replace_all: true });
  for (const word of ['name', 'BOR', 'data']) expect((await rename(word, 'x')).text).toMatch(/outputs or/);
  expect(JSON.parse(onDisk('a.ipynb'))).toEqual(notebook);
  expect((await rename('plot', 'draw')).status).toBe('ok');
});
