import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { serve } from '../../../test/support/loopback.ts';
import { pdfOf } from '../../../test/support/samples.ts';

async function site(answer) {
  const asked = [];
  const origin = await serve((request, response) => {
    asked.push(request.url);
    answer(request.url, response);
  });
  return { origin, asked };
}
const serving = (type, body) => site((_, response) => response.writeHead(200, { 'content-type': type }).end(body));
const redirect = (response, location) => response.writeHead(302, { location }).end();

async function withWeb(options = {}) {
  const { call } = await testAgent({ ...options, plugins: { web: true, ...options.plugins } });
  return (url, more = {}) => call('WebFetch', { url, ...more });
}

test('a page becomes Markdown, without its clutter and with whole links', async () => {
  const html = `<!DOCTYPE html><meta charset=latin1><title>Café</title><nav>Menu</nav><script>let a = "<p>no"</script>
    <h2>Use</h2><p>See <a href="../b?x=1&amp;y=2">this</a>.<pre><code class="language-js">a &lt; b\n  c</code></pre>`;
  const { origin } = await serving('text/html', Buffer.from(html, 'latin1'));
  expect((await (await withWeb())(`${origin}/docs/a`)).text).toBe(
    `${origin}/docs/a\n\nCafé\n\n## Use\n\nSee [this](${origin}/b?x=1&y=2).\n\n\`\`\`js\na < b\n  c\n\`\`\``,
  );
});

test('a page that is long, deep or never closes a tag is still converted', async () => {
  const html = `<ul>${'<li><a href="/x">item</a>'.repeat(20_000)}</ul>${'<div>'.repeat(20_000)}Last`;
  const { origin } = await serving('text/html', html);
  expect((await (await withWeb())(origin)).text).toMatch(/\n- \[item\].*more characters/s);
});

test('a redirect is asked about when it leaves the origin, and a refused one is never fetched', async () => {
  const other = await serving('text/plain', 'Elsewhere');
  const { origin } = await site((path, response) => redirect(response, path === '/' ? '/next' : other.origin));
  const asked = [];
  const approve = ({ input }) => asked.push(input.url) !== 2;
  const get = await withWeb({ approve });
  expect(await get(origin)).toMatchObject({ isError: true, text: expect.stringMatching(/redirects to.*\n.*refused/) });
  expect([asked, other.asked]).toEqual([[origin, `${other.origin}/`], []]);
  expect((await get(origin)).text).toContain('Elsewhere');
});

test('a redirect within the origin does not get round a deny rule', async () => {
  const { origin, asked } = await site((_, response) => redirect(response, '/private/a'));
  const get = await withWeb({ plugins: { permissions: { deny: [`fetch(${origin}/private/*)`] } } });
  expect([(await get(origin)).text, asked]).toEqual([expect.stringContaining('Denied'), ['/']]);
});

test('redirects that go round between origins end', async () => {
  const first = await site((_, response) => redirect(response, second.origin));
  const second = await site((_, response) => redirect(response, first.origin));
  expect((await (await withWeb())(first.origin)).text).toMatch(/more than 8 times/);
});

test('an endless answer is cut and paged, and what is not text is named', async () => {
  const { origin } = await site((_, response) => {
    const more = () => response.write('x'.repeat(2 ** 20));
    response.on('drain', more);
    more();
  });
  const get = await withWeb();
  expect((await get(origin)).text).toMatch(/x\n\n\[5212880 more characters: offset 30000\]$/);
  expect((await get(origin, { offset: 5242878 })).text).toMatch(/\nxx\n\n\[Only the first 5 MiB/);
  expect((await get((await serving('application/zip', 'PK\0')).origin)).text).toMatch(/application\/zip, not text/);
});

test('an address is judged as it would be fetched, and some never are', async () => {
  const get = await withWeb({ approve: () => false });
  expect((await get(' EXAMPLE.com:443/a#b')).effects).toEqual([{ kind: 'net', target: 'https://example.com/a' }]);
  for (const url of ['file:///a', 'https://a.example@b.example', 'http://169.254.0.1', 'http://[::ffff:a9fe:1]'])
    expect((await get(url)).status).toBe('invalid');
});

test("another agent's prompt is named as ignored, and the page comes whole", async () => {
  const { origin } = await serving('text/plain', 'Hello');
  const { text } = await (await withWeb())(origin, { prompt: 'Summarise' });
  expect(text).toMatch(/Hello\n\[Ignored: web_fetch has no argument "prompt"/);
});

const paper = pdfOf([['Total due', '42 euros']]);
const padded = (mib) => paper.replace('\n', `\n%${'x'.repeat(mib * 2 ** 20)}\n`);
test.each([
  ['a PDF', 'application/pdf', () => paper, /\[page 1 of 1\]\nTotal due\n42 euros$/],
  ['one of 6 MiB with no type', 'application/octet-stream', () => padded(6), /42 euros$/],
  ['one of 21 MiB', 'application/pdf', () => padded(21), /over 20 MiB. Download it/],
  ['one that is cut short', 'application/pdf', () => paper.slice(0, 20), /Cannot read the PDF at http.*Invalid PDF/],
  ['a page in its place', 'application/pdf', () => 'Sign in first', /Sign in first$/],
])('%s gives its text, or the reason why not', async (_, type, body, expected) => {
  const { origin } = await serving(type, body());
  expect((await (await withWeb())(origin)).text).toMatch(expected);
});

test('a long PDF is given part by part', async () => {
  const { origin } = await serving(
    'application/pdf',
    pdfOf(Array(200).fill(Array(8).fill('Some words of a long manual'))),
  );
  const get = await withWeb();
  expect((await get(origin)).text).toMatch(/\[There is more: offset 30000\]$/);
  expect((await get(origin, { offset: 30_000 })).text).toMatch(/\[page 200 of 200\][^[]*$/);
});
