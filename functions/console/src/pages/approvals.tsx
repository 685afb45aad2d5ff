// One queue of the calls that wait for a decision, each beside its conversation.

import { type ComponentChildren, Fragment } from 'preact';
import * as api from '../lib/api';
import { dotted } from '../lib/format';
import { t } from '../lib/language';
import { useLoad } from '../lib/load';
import { here, to, useQuery } from '../lib/router';
import { can } from '../lib/session';
import { Attachments } from '../parts/attachment';
import { CallCard, plainArguments } from '../parts/call';
import { Log } from '../parts/chat';
import { pace, questionOf } from '../parts/runs';
import { AgentLink, AgentName, agentSource } from '../parts/sources';
import { DetailHeader, Entry, Split } from '../parts/split';
import { Messages, personOf, useThread } from '../parts/thread';
import { useQueues } from '../parts/waiting';
import { classes, LinkButton } from '../ui/button';
import { Empty, Header } from '../ui/display';
import { Await } from '../ui/feedback';
import { Prose } from '../ui/markdown';
import { PickFilter } from '../ui/table';

function Earlier({ run }: { run: API.Run & { conversation_id: string } }) {
  const { load, earlier } = useThread(run.conversation_id);
  const thread = load.data;
  if (!thread) return null;
  const joined = thread.messages?.some(({ run_id }) => run_id === run.id);
  return (
    <>
      <Messages thread={thread} onEarlier={earlier} />
      {!joined && <Question run={run} />}
    </>
  );
}

/** An approver's key cannot read conversations, but it can read their runs. */
function EarlierRuns({ run }: { run: API.Run }) {
  const { conversation_id } = run;
  const { data } = useLoad(
    async () => (conversation_id ? (await api.page('/v1/runs', { conversation_id, limit: 10 })).items : [run]),
    [run.id, run.status],
  );
  return (
    <>
      {data?.toReversed().map((each) => (
        <Fragment key={each.id}>
          <Question run={each} />
          {each.content && (
            <Said ours>
              <Prose text={each.content} />
            </Said>
          )}
        </Fragment>
      ))}
    </>
  );
}

const Said = ({ ours, children }: { ours?: boolean; children: ComponentChildren }) => (
  <div class={classes('message', ours && 'ours')}>
    <div class="bubble">{children}</div>
  </div>
);
const Question = ({ run }: { run: API.Run }) => (
  <Said>
    <Attachments list={run.attachments} />
    {run.trigger === 'call' ? questionOf(run) : run.query}
  </Said>
);

function Deciding({ id, next }: { id: string; next?: API.Approval }) {
  const load = useLoad(() => api.get('/v1/runs/{run_id}', { run_id: id }), [id], { every: pace });
  return (
    <Await load={load}>
      {(run) => {
        const { conversation_id, tenant_external_id: tenant } = run;
        const calls = run.tool_calls?.filter((call) => call.status === 'waiting_approval' || call.decision || call.expires_at) ?? [];
        const waits = calls.some(({ status }) => status === 'waiting_approval');
        return (
          <>
            <DetailHeader
              back={here({ run: null })}
              person={personOf(run)}
              about={
                <>
                  <AgentLink id={run.agent_id} />
                  {tenant && ` · ${tenant}`}
                </>
              }
            >
              <LinkButton label={t('Open the run')} icon="runs" kind="quiet" square href={to(`/runs/${id}`)} />
              {!waits && next && <LinkButton label={t('Next call')} kind="primary" href={here({ run: next.run_id })} />}
            </DetailHeader>
            <div class="deciding">
              <Log>
                {conversation_id && can('agents:query') ? <Earlier run={{ ...run, conversation_id }} /> : <EarlierRuns run={run} />}
              </Log>
              <div class="stack calls">
                {calls.map((call) => (
                  <CallCard key={call.id} call={call} run={id} open />
                ))}
                {calls.length === 0 && <p class="muted">{t('This call no longer waits for a decision.')}</p>}
              </div>
            </div>
          </>
        );
      }}
    </Await>
  );
}

export function ApprovalsPage() {
  const { run, agent_id, tenant } = useQuery();
  const load = useQueues().calls;
  const queue = load.data?.items
    .filter((each) => !agent_id || each.agent_id === agent_id)
    .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  const list = (
    <>
      <Header title={t('Approvals')} />
      <div class="filters">
        <PickFilter name="agent_id" label={t('Agent')} source={agentSource(tenant)} />
      </div>
      <Await load={load}>
        {() => (
          <>
            {queue?.map((each) => (
              <Entry
                key={each.tool_call.id}
                href={here({ run: each.run_id })}
                current={each.run_id === run}
                person={personOf(each)}
                at={each.created_at}
                text={
                  <>
                    <span class="mono">{each.tool_call.name}</span>{' '}
                    {dotted(...(plainArguments(each.tool_call) ?? []).map(([, value]) => value))}
                  </>
                }
              >
                <AgentName id={each.agent_id} />
                {each.tenant_external_id && ` · ${each.tenant_external_id}`}
              </Entry>
            ))}
            {queue?.length === 0 && <p class="none">{t('No call is waiting.')}</p>}
          </>
        )}
      </Await>
    </>
  );
  return (
    <Split open={Boolean(run)} list={list}>
      {run ? (
        <Deciding key={run} id={run} next={queue?.find((each) => each.run_id !== run)} />
      ) : (
        <Empty
          icon="approval"
          title={t('Nothing is sent until you decide')}
          about={t('A call to a tool that needs approval waits here, with what the person said beside it.')}
        />
      )}
    </Split>
  );
}
