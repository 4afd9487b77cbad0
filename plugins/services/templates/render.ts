import { resolve } from 'node:path';
import { messageOf, type Part, type Scope, textOf } from 'tenon-agent/kernel';
import { contains, isFile } from 'tenon-agent/lib';
import type { ResourceFile } from 'tenon-agent/plugins/resources';
import { Filler } from './fill.ts';
import type { Activation } from './types.ts';

/** A Markdown code fence only shows an example, so nothing inside one is run or attached. */
const LIVE =
  /^(`{3,})(?:markdown|md)\n[\s\S]*?^\1$|^[ \t]*```!\n(?<block>[\s\S]*?)\n[ \t]*```|(?<!\S)!`(?<line>[^`\n]+)`|(?<!\S)@(?<mention>[^\s`]{0,255}[^\s`.,;:!?)])/gm;
/** Commands for which exit status 1 is an answer and not a failure. */
const ANSWERS_WITH_1 = /(^|[|;&])\s*(git\s+)?(e?grep|rg|diff|cmp|test)\b[^|;&]*$/;

let calls = 0;

async function run(scope: Scope, { invocation, trusted }: Activation, command: string): Promise<string> {
  const { signal, parentId } = invocation;
  // `--yes` approves without asking, but only for a trusted template.
  const ask = trusted && scope.get('settings').yes;
  const call = { id: `template_${++calls}`, name: 'bash', input: { command } };
  const { status, content, details, verdict } = await scope.call(call, { signal, parentId, ask });
  const answered = (details as { status?: number } | undefined)?.status === 1 && ANSWERS_WITH_1.test(command);
  if (status === 'ok' || answered) return textOf(content);
  if (status !== 'unanswered') throw new Error(`its command \`${command}\` failed: ${textOf(content)}`);
  const remedy = trusted ? 'add it to allowed-tools' : 'run "tenon trust" if you trust this project';
  throw new Error(
    `its command \`${command}\` is not allowed (${verdict?.reason}). Allow it with --allow, or ${remedy}.`,
  );
}

/** Nothing if `mention` names no file: most words that start with @ do not. */
async function attach(scope: Scope, activation: Activation, mention: string, filled: boolean): Promise<Part[]> {
  const { template, folder, invocation, trusted } = activation;
  const { cwd, root, userHome } = scope.get('settings');
  const spelled = mention.replace(/^~(?=\/)/, () => userHome);
  const path = [resolve(cwd, spelled), resolve(folder ?? cwd, spelled)].find(isFile);
  if (!path) return [];
  const resources = scope.get('resources');
  const within = [folder, template.place.root?.path].find((own) => own && contains(own, path)) ?? root;
  // A path that was filled in with the model's arguments is not trusted like one that the author wrote.
  const mayInclude = trusted && !(filled && invocation.by === 'model');
  const from: ResourceFile = { ...template.place, within, trust: mayInclude ? template.place.trust : 'stranger' };
  return resources.include(scope, from, path, invocation.signal).catch((error) => {
    resources.report(scope, [{ path: `@${mention} in ${template.name}`, cause: messageOf(error) }]);
    return [];
  });
}

/** The body with its placeholders filled and its commands run, then the files that it mentions. */
export async function render(
  scope: Scope,
  activation: Activation,
  body: string,
): Promise<{ text: string; files: Part[] }> {
  const filler = new Filler(body, activation.fields, activation.invocation.args, activation.variables);
  const files = new Map<string, Part[]>();
  let [text, done] = ['', 0];
  for (const { 0: found, index, groups: { block, line = block, mention } = {} } of body.matchAll(LIVE)) {
    text += filler.text(body.slice(done, index));
    text += line ? await run(scope, activation, filler.command(line)) : filler.text(found);
    done = index + found.length;
    const path = mention && filler.text(mention);
    if (path && !files.has(path)) files.set(path, await attach(scope, activation, path, path !== mention));
  }
  text += filler.text(body.slice(done));
  if (filler.leftOver) text += `\n\nARGUMENTS: ${filler.leftOver}`;
  return { text, files: [...files.values()].flat() };
}
