import { compact, count, dotted, lastDays, money } from '../lib/format';
import { plural, t } from '../lib/language';
import { useLoad } from '../lib/load';
import { here, useQuery } from '../lib/router';
import { ofTenant } from '../lib/session';
import { AgentLink, agentName } from '../parts/sources';
import { byDay, groupOf, loadUsage, total } from '../parts/usage';
import { LinkButton } from '../ui/button';
import { Chart, colours } from '../ui/chart';
import { Card, Empty, Header, TenantTag, Tile } from '../ui/display';
import { Await, Notice } from '../ui/feedback';
import { MenuFilter, Table } from '../ui/table';

interface Measure {
  label: string;
  of: (row: API.Usage) => number;
  format: (n: number) => string;
}

const measures: Record<string, Measure> = {
  cost: { label: t('Cost'), of: (row) => row.cost_usd, format: money },
  tokens: { label: 'Tokens', of: (row) => row.input_tokens + row.output_tokens, format: compact },
  runs: { label: t('Runs'), of: (row) => row.runs, format: count },
  failures: { label: t('Failures'), of: (row) => row.failures, format: count },
  handoffs: { label: t('Hand-offs'), of: (row) => row.handoffs, format: count },
};

const groups: Record<string, { label: string; menu: string; filter?: string }> = {
  agent: { label: t('Agent'), menu: t('By agent'), filter: 'agent_id' },
  tenant: { label: t('Tenant'), menu: t('By tenant'), filter: 'tenant_external_id' },
  model: { label: t('Model'), menu: t('By model') },
};

const groupName = async (by: string, key: string) => (!key ? t('None') : by === 'agent' ? agentName(key) : key);

/** The largest groups each get a colour, and the rest share the last. Rows are the largest first. */
async function seriesOf(rows: API.Usage[], by: string, measure: Measure, days: string[]) {
  const usage = (params: API.Params<'/v1/usage'>) => loadUsage(days, { ...ofTenant(), ...params });
  const keys = rows.map((row) => groupOf(row, by));
  const crowded = keys.length > colours;
  const top = crowded ? keys.filter(Boolean).slice(0, colours - 1) : keys;
  // Every day of 800 tenants would be 24,000 rows, so those of a few are asked for.
  const filter = crowded && groups[by].filter;
  const group_by = `day,${by}`;
  const daily = filter ? (await Promise.all(top.map((key) => usage({ group_by, [filter]: key })))).flat() : await usage({ group_by });
  const sum = (some: API.Usage[]) => total(some, measure.of);
  const series = await Promise.all(
    top.map(async (key) => ({
      name: await groupName(by, key),
      values: byDay(
        daily.filter((row) => groupOf(row, by) === key),
        sum,
      ),
    })),
  );
  if (crowded) {
    const whole = byDay(filter ? await usage({ group_by: 'day' }) : daily, sum);
    const rest = [...whole].map(([day, all]) => [day, series.reduce((left, { values }) => left - (values.get(day) ?? 0), all)] as const);
    series.push({ name: t('Others'), values: new Map(rest) });
  }
  return series;
}

/** It takes several reports, so the rest of the page does not wait for it. */
function DailyChart({ rows, by, measure, days }: { rows: API.Usage[]; by: string; measure: Measure; days: string[] }) {
  const title = dotted(measure.label, groups[by].menu);
  const load = useLoad(() => seriesOf(rows, by, measure, days), [measure.label]);
  return (
    <Card title={title}>
      <Await load={load}>{(series) => <Chart label={title} days={days} series={series} format={measure.format} />}</Await>
    </Card>
  );
}

const shownRows = 50;

export function UsagePage() {
  const query = useQuery();
  const by = query.by && Object.hasOwn(groups, query.by) ? query.by : 'agent';
  const measure = query.show && Object.hasOwn(measures, query.show) ? measures[query.show] : measures.cost;
  const days = lastDays(Math.min(90, Math.max(7, Number(query.days) || 30)));
  const load = useLoad(() => loadUsage(days, { ...ofTenant(), group_by: by }), [by, days[0], query.tenant]);
  function name(row: API.Usage) {
    const key = groupOf(row, by);
    if (by === 'tenant') return <TenantTag of={{ tenant_external_id: key }} />;
    return by === 'agent' && key ? <AgentLink id={key} /> : key || t('None');
  }
  return (
    <>
      <Header title={t('Usage')} lead={t('What was spent on models, failed runs included.')}>
        <MenuFilter name="show" label={t('Measure')} choices={Object.entries(measures).map(([id, { label }]) => [id, label])} />
        <MenuFilter name="by" label={t('Group')} choices={Object.entries(groups).map(([id, { menu }]) => [id, menu])} />
        <MenuFilter name="days" label={t('Period')} choices={[30, 7, 90].map((n) => [String(n), t('Last {n} days', { n })])} />
      </Header>
      <Await load={load}>
        {(report) => {
          const rows = report.toSorted((a, b) => measure.of(b) - measure.of(a));
          if (rows.length === 0)
            return (
              <Card>
                <Empty
                  icon="usage"
                  title={t('Nothing was used in this period')}
                  about={t('Tokens and cost appear here when a run ends.')}
                />
              </Card>
            );
          const unpriced = total(rows, (row) => row.unpriced_runs + row.unpriced_images);
          return (
            <>
              <div class="tiles">
                {Object.values(measures).map(({ label, of, format }) => (
                  <Tile key={label} label={label} value={format(total(rows, of))} />
                ))}
              </div>
              {unpriced > 0 && (
                <Notice tone="warn">
                  {plural(
                    unpriced,
                    'The cost leaves out {n} request to a model with no known price.',
                    'The cost leaves out {n} requests to models with no known price.',
                  )}
                </Notice>
              )}
              <DailyChart rows={rows} by={by} measure={measure} days={days} />
              <Table
                rows={query.all ? rows : rows.slice(0, shownRows)}
                rowKey={(row) => groupOf(row, by)}
                columns={[
                  [groups[by].label, name],
                  [t('Runs'), (row) => count(row.runs), 'number'],
                  [t('Failures'), (row) => count(row.failures), 'number'],
                  [t('Hand-offs'), (row) => count(row.handoffs), 'number'],
                  [t('Tokens in'), (row) => count(row.input_tokens), 'number'],
                  [t('Of which cached'), (row) => count(row.cached_tokens), 'number'],
                  [t('Tokens out'), (row) => count(row.output_tokens), 'number'],
                  [t('Images'), (row) => count(row.images), 'number'],
                  [t('Cost'), (row) => money(row.cost_usd), 'number'],
                ]}
              />
              {!query.all && rows.length > shownRows && (
                <div class="row actions">
                  <LinkButton label={t('Show all {n}', { n: count(rows.length) })} small href={here({ all: '1' })} />
                </div>
              )}
            </>
          );
        }}
      </Await>
    </>
  );
}
