import { render, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Instance } from 'tenon-agent/plugins/instances';
import { duration } from '#widgets/format.ts';
import { Badge, Card } from '#widgets/parts.tsx';
import { at, Base, keepToken, request, unescaped, useLoaded } from './api.ts';
import { Alert, Show } from './controls.tsx';
import { Project } from './drafts.ts';
import { keepFocus } from './focus.ts';
import { Field, Form } from './forms.tsx';
import { InstancePage } from './instance.tsx';

/**
 * Returns the path segments after the `#`. A token there is removed from the address, and so from the tab's history.
 */
function route(): string[] {
  if (location.hash.startsWith('#token=')) {
    keepToken(location.hash);
    history.replaceState(null, '', '#/');
  }
  return location.hash.split('/').slice(1).map(unescaped);
}

function SignIn({ done }: { done(): void }): VNode {
  async function signIn({ token = '' }: { token?: string }): Promise<void> {
    keepToken(token);
    await request('GET', 'instances').catch((error) => {
      throw error.status === 401 ? new Error('That token is wrong. Each start of Studio makes a new one.') : error;
    });
    done();
  }
  return (
    <main class="door">
      <h1>Tenon Studio</h1>
      <Card>
        <p>
          Open the link that <code>tenon studio</code> printed, or enter its token.
        </p>
        <Form verb="Sign in" run={signIn} focused>
          <Field label="Token" name="token" type="password" required />
        </Form>
      </Card>
    </main>
  );
}

const InstanceCard = ({ id, project, root, kind, pid, status, started, model }: Instance): VNode => (
  <a class="card" href={`#/${id}/console`}>
    <header>
      <h2>{project}</h2>
      <Badge word={status} />
    </header>
    <code class="quiet">{root}</code>
    <p class="quiet">
      <strong class="kind">{kind}</strong>{' '}
      {[`pid ${pid}`, `up ${duration(Date.now() - started)}`, model].filter(Boolean).join(' · ')}
    </p>
  </a>
);

function Studio(): VNode {
  const [[id, panel, item], setRoute] = useState(route);
  useEffect(() => addEventListener('hashchange', () => setRoute(route())), []);
  const instances = useLoaded<Instance[]>('instances', 1000);
  if (instances.error?.status === 401) return <SignIn done={instances.reload} />;
  const instance = instances.data?.find((one) => one.id === id);
  const others = instances.data?.filter((one) => one !== instance) ?? [];
  if (instance)
    return (
      <Base.Provider value={at`instances/${instance.id}/`}>
        <Project.Provider value={instance.root}>
          <InstancePage key={id} {...{ instance, others, panel, item }} failure={instances.error?.message} />
        </Project.Provider>
      </Base.Provider>
    );
  return (
    <main>
      <header>
        <h1>Tenon Studio</h1>
        <p class="quiet">Your terminals and daemons show here while they run.</p>
      </header>
      <Alert tone="wary">{id && instances.data && 'That instance has ended.'}</Alert>
      <Show of={instances}>
        {(all) => (
          <div class="instances">
            {all.map((one) => (
              <InstanceCard key={one.id} {...one} />
            ))}
          </div>
        )}
      </Show>
    </main>
  );
}

keepFocus();
render(<Studio />, document.body);
