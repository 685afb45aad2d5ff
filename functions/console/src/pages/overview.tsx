// The first page: the checklist until it is done, then what needs attention.

import * as api from '../lib/api';
import { count, lastDays, money } from '../lib/format';
import { t } from '../lib/language';
import { useLoad } from '../lib/load';
import { to, useQuery } from '../lib/router';
import { can, ofTenant, session } from '../lib/session';
import { loadCatalog, NoProvider, usableProviders } from '../parts/model';
import { byID, runColumns } from '../parts/runs';
import { byDay, loadUsage, total } from '../parts/usage';
import { useWaiting } from '../parts/waiting';
import { classes, LinkButton } from '../ui/button';
import { Chart } from '../ui/chart';
import { Card, Empty, Header, Tile, Titled } from '../ui/display';
import { Await } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Table } from '../ui/table';
import { NoRuns } from './runs';

async function progress() {
  const [agents, runs, tools] = await Promise.all([
    api.page('/v1/agents', { limit: 100 }),
    api.page('/v1/runs', { limit: 1 }),
    api.page('/v1/tools', { limit: 1 }),
  ]);
  return { agents: agents.items, answered: runs.items.length > 0, tools: tools.items.length > 0 };
}

function Checklist({ agents, answered, tools }: Awaited<ReturnType<typeof progress>>) {
  const equipped = agents.some((agent) => agent.tools?.length);
  if (answered && equipped) return null;
  const editor = (tab: string) => to(`/agents/${agents[0]?.id}`, { tab });
  const steps: [done: boolean, title: string, about: string, action: string, href: string][] = [
    [agents.length > 0, t('Create an agent'), t('An agent is a model and its instructions.'), t('New agent'), to('/agents', { new: '1' })],
    [answered, t('Ask it a question'), t('The playground beside it makes real runs.'), t('Open the playground'), editor('instructions')],
    [
      tools,
      t('Describe your API as a tool'),
      t('The model fills in the arguments. Bancada adds the credential, which the model never sees.'),
      t('New tool'),
      to('/tools/new'),
    ],
    [equipped, t('Give the tool to the agent'), t('Ask again, and watch each call that it makes.'), t('Attach the tool'), editor('tools')],
  ];
  const next = steps.findIndex(([finished]) => !finished);
  return (
    <Card title={t('Get started')} lead={t('Two steps to a first answer, and two more to an agent that calls your API.')}>
      <ol class="checklist">
        {steps.map(([finished, title, about, action, href], i) => (
          <li key={title} class={classes(finished && 'finished')}>
            <span class="mark" role="img" aria-label={finished ? t('Done') : t('To do')}>
              {finished ? <Icon name="check" /> : i + 1}
            </span>
            <Titled about={about}>{title}</Titled>
            {i === next && <LinkButton label={action} href={href} kind="primary" />}
          </li>
        ))}
      </ol>
    </Card>
  );
}

async function figures() {
  const days = lastDays(30);
  const usage = can('usage:read') ? await loadUsage(days, { ...ofTenant(), group_by: 'day' }) : undefined;
  const agents = can('agents:read') ? await api.page('/v1/agents', { ...ofTenant(), limit: 100 }) : undefined;
  return { days, usage, agents: agents && `${count(agents.items.length)}${agents.cursor ? '+' : ''}` };
}

function Figures() {
  const waiting = useWaiting();
  const load = useLoad(figures, [useQuery().tenant]);
  const urgent = (n: string) => (n === '0' ? undefined : 'warn');
  return (
    <Await load={load}>
      {({ days, usage, agents }) => (
        <>
          <div class="tiles">
            {waiting.people && (
              <Tile label={t('Waiting for a person')} value={waiting.people} tone={urgent(waiting.people)} href={to('/conversations')} />
            )}
            {waiting.calls && (
              <Tile label={t('Waiting for approval')} value={waiting.calls} tone={urgent(waiting.calls)} href={to('/approvals')} />
            )}
            {agents && <Tile label={t('Agents')} value={agents} href={to('/agents')} />}
            {usage && <Tile label={t('Runs in 30 days')} value={count(total(usage, (row) => row.runs))} href={to('/runs')} />}
            {usage && <Tile label={t('Cost in 30 days')} value={money(total(usage, (row) => row.cost_usd))} href={to('/usage')} />}
          </div>
          {usage && usage.length > 0 && (
            <Card title={t('Runs by day')}>
              <Chart
                label={t('Runs by day')}
                days={days}
                format={count}
                series={[{ name: t('Runs'), values: byDay(usage, (rows) => total(rows, (row) => row.runs)) }]}
              />
            </Card>
          )}
        </>
      )}
    </Await>
  );
}

export function OverviewPage() {
  const { tenant } = useQuery();
  const watches = can('agents:query', 'runs:approve');
  const guides = can('tools:write') && can('agents:write') && can('agents:query') && !tenant;
  const load = useLoad(async () => {
    const [recent, catalog, guide] = await Promise.all([
      watches ? api.page('/v1/runs', { ...ofTenant(), limit: 8 }) : undefined,
      loadCatalog(),
      guides && progress(),
    ]);
    return { recent: recent?.items ?? [], catalog, guide };
  }, [tenant]);
  return (
    <>
      <Header title={t('Overview')} lead={session.value.me?.account.name} />
      <Await load={load}>
        {({ recent, catalog, guide }) => (
          <>
            {can('agents:write') && usableProviders(catalog).length === 0 && <NoProvider />}
            {guide && <Checklist {...guide} />}
            {(!guide || guide.agents.length > 0) && <Figures />}
            {recent.length > 0 ? (
              <Card title={t('The latest runs')} actions={<LinkButton label={t('All runs')} small href={to('/runs')} />}>
                <Table rows={recent} columns={runColumns()} rowKey={byID} />
              </Card>
            ) : (
              !guide && (
                <Card>
                  {watches ? (
                    <NoRuns />
                  ) : (
                    <Empty
                      icon="agent"
                      title={t('This key reads')}
                      about={t('It can look at agents, tools and skills, and change nothing.')}
                    />
                  )}
                </Card>
              )
            )}
          </>
        )}
      </Await>
    </>
  );
}
