import { useState } from 'preact/hooks';
import { zone } from '../lib/format';
import { t } from '../lib/language';
import { to, useQuery } from '../lib/router';
import { can, ofTenant } from '../lib/session';
import { byID, isOver, runColumns } from '../parts/runs';
import { agentSource } from '../parts/sources';
import { Button, LinkButton } from '../ui/button';
import { Empty, Header, statusChoices } from '../ui/display';
import { DateFilter, Listing, MenuFilter, PickFilter, TextFilter } from '../ui/table';

export const NoRuns = () => (
  <Empty icon="runs" title={t('No runs yet')} about={t('Each question to an agent is a run. Ask one in an agent’s playground.')}>
    {can('agents:read') && <LinkButton label={t('Go to the agents')} href={to('/agents')} />}
  </Empty>
);

/** The API's period leaves its end out, and people mean a last day to be included. */
const dayAfter = (date?: string) =>
  date && Date.parse(date) ? new Date(Date.parse(date) + 86_400_000).toISOString().slice(0, 10) : undefined;

export function RunsPage() {
  const query = useQuery();
  const { search, agent_id, status, rating, user_id, tool, version, from, to: last, metadata, conversation_id } = query;
  const [more, setMore] = useState(Boolean(user_id || tool || version || from || last || metadata));
  const [key, ...value] = metadata?.split('=') ?? [];
  const filters = {
    search,
    agent_id,
    status,
    rating,
    user_id,
    tool,
    version,
    from,
    to: dayAfter(last),
    conversation_id,
    ...(key && { [`metadata.${key.trim()}`]: value.join('=').trim() }),
  };
  return (
    <>
      <Header title={t('Runs')} lead={conversation_id ? t('In one conversation.') : t('Every question, with what was done to answer it.')}>
        {conversation_id && <LinkButton label={t('All runs')} href={to('/runs')} />}
      </Header>
      <Listing
        route="/v1/runs"
        params={{ ...ofTenant(), tz: zone }}
        filters={filters}
        rowKey={byID}
        columns={runColumns()}
        none={<NoRuns />}
        every={(rows) => !query.cursor && rows.some((run) => !isOver(run)) && 5000}
      >
        <TextFilter name="search" label={t('Search questions and answers')} />
        <PickFilter name="agent_id" label={t('Agent')} source={agentSource(query.tenant)} />
        <MenuFilter
          name="status"
          label={t('Status')}
          choices={[['', t('Any status')], ...statusChoices('waiting_approval', 'queued', 'running', 'completed', 'failed', 'cancelled')]}
        />
        <MenuFilter
          name="rating"
          label={t('Rating')}
          choices={[
            ['', t('Any rating')],
            ['up', t('Rated good')],
            ['down', t('Rated bad')],
          ]}
        />
        <Button label={t('More filters')} kind="quiet" pressed={more} onClick={() => setMore(!more)} />
        {more && (
          <div class="row more">
            <TextFilter name="user_id" label={t('User')} />
            <TextFilter name="tool" label={t('Tool')} />
            <TextFilter name="version" label={t('Version')} />
            <TextFilter name="metadata" label={t('Metadata: key=value')} />
            <DateFilter name="from" label={t('From')} />
            <DateFilter name="to" label={t('To')} />
          </div>
        )}
      </Listing>
    </>
  );
}
