// One user of a tenant: what agents have noted, their conversations, and their rights over both.

import * as api from '../../lib/api';
import { t } from '../../lib/language';
import { useLoad } from '../../lib/load';
import { here, to, useQuery } from '../../lib/router';
import { can, ownTenant } from '../../lib/session';
import { useLatestConversations } from '../../parts/conversations';
import { AgentName, agentSource } from '../../parts/sources';
import type { PageProps } from '../../routes';
import { Button, LinkButton } from '../../ui/button';
import { DeleteButton } from '../../ui/dialog';
import { Badge, Card, Header, Time, Titled } from '../../ui/display';
import { Await } from '../../ui/feedback';
import { AreaField } from '../../ui/fields';
import { closeEditor, FormDialog } from '../../ui/form';
import { PickField } from '../../ui/picker';
import { EraseButton } from '../erasure';
import { tenantAddress } from './list';

const memories = '/v1/users/{user_id}/memories';
type Target = { user_id: string; tenant_external_id: string | null };

function Notes({ target }: { target: Target }) {
  const load = useLoad(() => api.all(memories, target), [target]);
  const add = <LinkButton label={t('Add a note')} icon="plus" small href={here({ new: 'note' })} />;
  return (
    <Card title={t('Notes')} lead={t('An agent that keeps notes reads these at the start of each run.')} actions={add}>
      <Await load={load}>
        {(notes) =>
          notes.length === 0 ? (
            <p class="muted">{t('No notes.')}</p>
          ) : (
            <ul class="rows">
              {notes.map((each) => (
                <li key={each.id}>
                  <Titled
                    about={
                      <>
                        <AgentName id={each.agent_id} /> · <Time at={each.created_at} />
                      </>
                    }
                  >
                    {each.text}
                  </Titled>
                  <DeleteButton
                    name={`“${each.text.slice(0, 40)}”`}
                    effect={t('The agent forgets it.')}
                    remove={() => api.remove(`${memories}/{memory_id}`, { ...target, memory_id: each.id })}
                  />
                </li>
              ))}
            </ul>
          )
        }
      </Await>
      {useQuery().new === 'note' && (
        <FormDialog
          id={`note ${JSON.stringify(target)}`}
          title={t('Add a note')}
          submit={t('Save')}
          onSubmit={({ values }) => api.post(memories, target, values)}
          onClose={closeEditor}
        >
          <PickField name="agent_id" label={t('Agent')} source={agentSource(target.tenant_external_id)} required />
          <AreaField name="text" label={t('Text')} required />
        </FormDialog>
      )}
    </Card>
  );
}

function Conversations({ target }: { target: Target }) {
  const { user_id, tenant_external_id } = target;
  const { load, older } = useLatestConversations({ tenant_external_id }, { users: [user_id] });
  // With no tenant named, the list also has the users of this id in every tenant, who are other people.
  const all = load.data?.items.filter((each) => each.tenant_external_id === tenant_external_id) ?? [];
  return (
    <Card title={t('Conversations')} actions={load.data?.more && <Button label={t('Older conversations')} small onClick={older} />}>
      <Await load={load}>
        {() =>
          all.length === 0 ? (
            <p class="muted">{t('No conversations yet.')}</p>
          ) : (
            <ul class="rows">
              {all.map((each) => (
                <li key={each.id}>
                  <Titled about={<span class="clipped">{each.last_message?.content}</span>}>
                    <a href={to(`/conversations/${each.id}`)}>
                      <AgentName id={each.agent_id} />
                    </a>
                  </Titled>
                  <Time at={each.updated_at} />
                </li>
              ))}
            </ul>
          )
        }
      </Await>
    </Card>
  );
}

export function UserPage({ id }: PageProps) {
  const tenant = useQuery().of ?? ownTenant();
  const target = { user_id: id, tenant_external_id: tenant };
  const save = async () => api.download(await api.send('get', '/v1/users/{user_id}/export', target), `${id}.json`);
  return (
    <>
      <Header title={id} parent={tenant ? [tenant, tenantAddress(tenant)] : undefined} badges={<Badge>{t('User')}</Badge>}>
        {can('tenants:write') && <Button label={t('Export their data')} icon="download" onClick={save} />}
        <EraseButton
          name={id}
          typed
          erase={() => api.remove('/v1/users/{user_id}', target)}
          effect={t('Their conversations, runs, files, notes and scheduled events are removed.')}
        />
      </Header>
      <div class="beside">
        <Notes target={target} />
        <Conversations target={target} />
      </div>
    </>
  );
}
