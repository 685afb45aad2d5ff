// One tool call of a run: its arguments, its result, and the decision that it may be waiting for.

import { useRef, useState } from 'preact/hooks';
import * as api from '../lib/api';
import { dotted, duration, moment } from '../lib/format';
import { indented, pretty, type Values } from '../lib/json';
import { t } from '../lib/language';
import { can } from '../lib/session';
import { Button } from '../ui/button';
import { Badge, CodeBlock, Facts, Status, Time } from '../ui/display';
import { Notice } from '../ui/feedback';
import { TextField } from '../ui/fields';
import { FormDialog } from '../ui/form';
import { Icon } from '../ui/icon';
import { Asset } from './attachment';

function Verdict({ made }: { made: NonNullable<API.Call['decision']> }) {
  const what = made.approved ? t('Approved') : t('Denied');
  return <p class="muted">{dotted(what, made.decided_by || made.key_name, moment(made.decided_at), made.reason)}</p>;
}

/** The buttons that decide a call, and then, in the same place, what was decided. */
function Decision({ call, run }: { call: API.Call; run: string }) {
  const [denying, setDenying] = useState(false);
  const [answered, setAnswered] = useState<API.Call>();
  const made = call.decision ?? answered?.decision;
  if (made)
    return (
      <div class="row decision">
        <Verdict made={made} />
      </div>
    );
  if (call.status !== 'waiting_approval') return null;
  if (!can('runs:approve')) return <p class="muted">{t('It is waiting for someone who may approve calls.')}</p>;

  async function decide(verdict: 'approve' | 'deny', body: Values) {
    const after = await api.post(`/v1/runs/{run_id}/tool-calls/{call_id}/${verdict}`, { run_id: run, call_id: call.id }, body);
    setAnswered(after.tool_calls?.find(({ id }) => id === call.id));
  }
  return (
    <div class="row decision">
      <Button label={t('Approve')} kind="primary" icon="check" small onClick={() => decide('approve', {})} />
      <Button label={t('Deny')} small onClick={() => setDenying(true)} />
      {call.expires_at && (
        <span class="muted">
          {t('Expires')} <Time at={call.expires_at} />
        </span>
      )}
      {denying && (
        <FormDialog
          title={t('Deny {name}?', { name: call.name })}
          submit={t('Deny the call')}
          onSubmit={({ values }) => decide('deny', values)}
          onClose={() => setDenying(false)}
        >
          <TextField name="reason" label={t('Reason')} hint={t('The model reads it.')} />
        </FormDialog>
      )}
    </div>
  );
}

/** The links in a stored result may have expired, so each image is asked for afresh. */
function Generated({ call }: { call: API.Call }) {
  if (call.name !== 'generate_image' || call.status !== 'complete' || !can('agents:query')) return null;
  const ids = [...(call.result ?? '').matchAll(/"asset_id": ?"(\w+)"/g)].map((match) => match[1]);
  return (
    <>
      {ids.map((id) => (
        <Asset key={id} id={id} alt={t('The generated image')} />
      ))}
    </>
  );
}

/** The arguments as names and values, for whoever does not read JSON. Nothing if that would hide their structure. */
export function plainArguments({ arguments: given }: API.Call) {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) return undefined;
  const pairs = Object.entries(given).map(([name, value]): [string, string] => [
    name,
    typeof value === 'string' && value.trim() ? value : pretty(value),
  ]);
  return pairs.length > 0 && pairs.every(([, value]) => !value.includes('\n')) ? pairs : undefined;
}

/** A result may begin with a status line. */
const readable = (result: string) => result.replace(/^(HTTP \d+\n)?([\s\S]*)$/, (_, line = '', body) => line + indented(body));

export function CallCard({ call, run, open }: { call: API.Call; run: string; open?: boolean }) {
  // Once it has opened for a decision it stays open, so that nothing moves under the pointer.
  const opened = useRef(open);
  opened.current ||= ['waiting_approval', 'error', 'unknown'].includes(call.status);
  const plain = (call.status === 'waiting_approval' || call.decision) && plainArguments(call);
  return (
    <>
      <details class="call" open={opened.current}>
        <summary>
          <Icon name="chevron" />
          <span class="mono name">{call.name}</span>
          <Status of={call.status} />
          {call.result && <span class="muted">{duration(call.latency_ms ?? 0)}</span>}
        </summary>
        <div class="stack">
          <h3>
            {t('Arguments')} {call.arguments_truncated && <Badge tone="warn">{t('Cut short')}</Badge>}
          </h3>
          {plain ? (
            <Facts of={plain} />
          ) : (
            <CodeBlock>{typeof call.arguments === 'string' ? call.arguments : pretty(call.arguments)}</CodeBlock>
          )}
          <Decision call={call} run={run} />
          {call.result && (
            <>
              <h3>
                {t('Result')} {call.error_code && <code>{call.error_code}</code>}
              </h3>
              <CodeBlock>{readable(call.result)}</CodeBlock>
            </>
          )}
          {call.status === 'unknown' && (
            <Notice tone="warn" title={t('It was sent, and no answer came')}>
              {t('It may have taken effect, so it was not sent again.')}
            </Notice>
          )}
          {(call.attempts ?? 0) > 1 && <p class="muted">{t('Sent {n} times, with the same id.', { n: call.attempts ?? 0 })}</p>}
          <small class="mono">{call.id}</small>
        </div>
      </details>
      <Generated call={call} />
    </>
  );
}
