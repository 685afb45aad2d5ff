// The inbox: conversations, with those that wait for a person first.

import { useEffect } from 'preact/hooks';
import { count, dotted } from '../../lib/format';
import { t } from '../../lib/language';
import { both } from '../../lib/load';
import { to, useQuery } from '../../lib/router';
import { ofTenant } from '../../lib/session';
import { useLatestConversations } from '../../parts/conversations';
import { AgentName, agentSource } from '../../parts/sources';
import { Entry, Split } from '../../parts/split';
import { channelNames, personOf } from '../../parts/thread';
import { useQueues } from '../../parts/waiting';
import type { PageProps } from '../../routes';
import { Button } from '../../ui/button';
import { Empty, Header } from '../../ui/display';
import { Await } from '../../ui/feedback';
import { PickFilter, TextFilter } from '../../ui/table';
import { OpenConversation } from './conversation';

/** The list shows a WhatsApp user by their number, so that is what gets typed. */
const usersNamed = (text: string) => (/^[+\d][\d ()-]+$/.test(text) ? [text, `whatsapp:${text.replace(/\D/g, '')}`] : [text]);

function sectionsOf(held: API.Conversation[], latest: API.Conversation[]) {
  const time = (at: string | null) => Date.parse(at ?? '');
  // Of a conversation that is in both, the later state is the true one.
  const oldestFirst = [...latest, ...held].sort((a, b) => time(a.updated_at) - time(b.updated_at));
  const all = [...new Map(oldestFirst.map((each) => [each.id, each])).values()].sort((a, b) => time(b.updated_at) - time(a.updated_at));
  const people = all.filter(({ status }) => status === 'human');
  const waiting = people.filter((each) => each.waiting_since).sort((a, b) => time(a.waiting_since) - time(b.waiting_since));
  const sections: [title: string, conversations: API.Conversation[]][] = [
    [dotted(t('Waiting for a person'), count(waiting.length)), waiting],
    [t('With a person'), people.filter((each) => !each.waiting_since)],
    [t('With the agent'), all.filter(({ status }) => status !== 'human')],
  ];
  return sections.filter(([, some]) => some.length);
}

function excerpt({ last_message: last, run_id }: API.Conversation) {
  if (!last) return run_id ? t('The agent is working on it') : '–';
  return (last.role === 'assistant' ? last.content.replaceAll('**', '') : last.content) || t('An attachment');
}

export function InboxPage({ id }: PageProps) {
  const query = useQuery();
  const { agent_id, user_id, tenant } = query;
  const users = user_id ? usersNamed(user_id) : undefined;
  const queue = useQueues().held;
  const held =
    queue.data?.items.filter((each) => (!agent_id || each.agent_id === agent_id) && (!users || users.includes(each.user_id ?? ''))) ?? [];
  const { load: latest, older } = useLatestConversations(
    { ...ofTenant(), agent_id },
    { users, every: 8000, sign: held.map((each) => each.id) },
  );
  const sections = sectionsOf(held, latest.data?.items ?? []);
  // The two lists are read at different times. If only one says that a person has a conversation, one is out of date.
  const disputed = latest.data?.items
    .filter((each) => each.status === 'human' && !held.some(({ id }) => id === each.id))
    .map(({ id }) => id)
    .join();
  const load = both(latest, queue);
  useEffect(() => void (disputed && !load.busy && load.reload()), [disputed]);
  const entry = (each: API.Conversation) => (
    <Entry
      key={each.id}
      href={to(`/conversations/${each.id}`, query)}
      current={each.id === id}
      person={personOf(each)}
      urgent={Boolean(each.waiting_since)}
      at={each.waiting_since ?? each.updated_at}
      text={excerpt(each)}
    >
      {each.channel && `${channelNames[each.channel.type]} · `}
      <AgentName id={each.agent_id} />
      {each.tenant_external_id && ` · ${each.tenant_external_id}`}
    </Entry>
  );
  const list = (
    <>
      <Header title={t('Conversations')} />
      <div class="filters">
        <TextFilter name="user_id" label={t('Id or phone')} />
        <PickFilter name="agent_id" label={t('Agent')} source={agentSource(tenant)} />
      </div>
      <Await load={load}>
        {({ more }) => (
          <>
            {sections.map(([title, some]) => (
              <div key={title}>
                <h2>{title}</h2>
                {some.map(entry)}
              </div>
            ))}
            {sections.length === 0 && <p class="none">{agent_id || user_id ? t('Nothing matches.') : t('No conversations yet.')}</p>}
            {more && (
              <div class="row actions">
                <Button label={t('Older conversations')} small onClick={older} />
              </div>
            )}
          </>
        )}
      </Await>
    </>
  );
  return (
    <Split open={Boolean(id)} list={list}>
      {id ? (
        <OpenConversation key={id} id={id} />
      ) : (
        <Empty
          icon="conversation"
          title={t('Read along, or step in')}
          about={t('Conversations appear here as people write. Those that an agent hands to a person come first, the longest wait on top.')}
        />
      )}
    </Split>
  );
}
