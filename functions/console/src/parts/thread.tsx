// The messages of a conversation, as the inbox and the approvals show them.

import { Fragment } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import * as api from '../lib/api';
import { clock, dotted, longDate, phone } from '../lib/format';
import { t } from '../lib/language';
import { useLoad } from '../lib/load';
import { to } from '../lib/router';
import { Button, classes } from '../ui/button';
import { colours } from '../ui/chart';
import { statusName } from '../ui/display';
import { Icon } from '../ui/icon';
import { Prose } from '../ui/markdown';
import { Attachments } from './attachment';
import { useQueues } from './waiting';

export const threadRoute = '/v1/conversations/{conversation_id}';

export const channelNames: Record<string, string> = { whatsapp: 'WhatsApp', telegram: 'Telegram' };

export const phoneOf = (channel: API.Conversation['channel']) => channel?.phone && phone(channel.phone);

export const personOf = ({
  channel,
  user_id,
  conversation_key,
}: Partial<Pick<API.Conversation, 'channel' | 'user_id' | 'conversation_key'>>) =>
  channel?.name ||
  phoneOf(channel) ||
  user_id?.replace(/^whatsapp:(\d+)$/, (_, digits) => phone(digits)) ||
  conversation_key ||
  t('Anonymous');

export function Avatar({ name }: { name: string }) {
  const initials = name
    .match(/(?<=^|\s)\p{L}/gu)
    ?.slice(0, 2)
    .join('');
  const hue = [...name].reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % (colours - 1);
  return (
    <span class={`avatar series-${hue}`} aria-hidden="true">
      {initials?.toUpperCase() || <Icon name="user" />}
    </span>
  );
}

const authors = { user: '', agent: t('Agent'), attendant: t('Attendant'), system: t('Automatic') };

function Bubble({ message: { role, author, content, attachments, created_at, run_id, delivery } }: { message: API.Message }) {
  const ours = role === 'assistant';
  const caption = dotted(authors[author], clock(created_at));
  const lost = delivery?.status === 'failed' || delivery?.status === 'unknown';
  return (
    <div class={classes('message', ours && 'ours', author)}>
      <div class="bubble">
        <Attachments list={attachments} />
        {author === 'agent' ? <Prose text={content} /> : content}
      </div>
      <small>
        {ours && run_id ? <a href={to(`/runs/${run_id}`)}>{caption}</a> : caption}
        {delivery && <span class={classes(lost && 'failed')}> · {dotted(statusName(delivery.status), delivery.reason)}</span>}
      </small>
    </div>
  );
}

/** A delivery moves on without changing its conversation. */
function deliveryPace({ messages }: API.Thread) {
  const statuses = messages?.map(({ delivery }) => delivery?.status) ?? [];
  if (statuses.includes('pending')) return 1000;
  return ['held', 'sent', 'delivered'].includes(statuses.at(-1) ?? '') && 15_000;
}

/** Loads a conversation's latest pages of turns. One that a person has is read again when the queue says that it has changed. */
export function useThread(id: string) {
  const [pages, setPages] = useState(1);
  const listed = useQueues().held.data?.items.find((each) => each.id === id);
  const load = useLoad(
    async () => {
      const thread = await api.get(threadRoute, { conversation_id: id, limit: 50 });
      for (let n = 1; n < pages && thread.next_cursor; n++) {
        const older = await api.get(threadRoute, { conversation_id: id, limit: 50, cursor: thread.next_cursor });
        Object.assign(thread, { messages: [...(older.messages ?? []), ...(thread.messages ?? [])], next_cursor: older.next_cursor });
      }
      return thread;
    },
    [id, pages],
    { keep: true, every: listed ? deliveryPace : 3000 * pages },
  );
  const behind = listed && load.data && !load.busy && Date.parse(listed.updated_at) > Date.parse(load.data.updated_at);
  useEffect(() => void (behind && load.reload()), [behind, listed]);
  return { load, earlier: () => setPages(pages + 1) };
}

export function Messages({ thread, onEarlier }: { thread: API.Thread; onEarlier: () => void }) {
  const messages = thread.messages ?? [];
  const seen = new Map<string, number>();
  return (
    <>
      {thread.next_cursor && (
        <div class="row centred">
          <Button label={t('Earlier messages')} small onClick={onEarlier} />
        </div>
      )}
      {messages.map((message, i) => {
        const day = longDate(message.created_at);
        // Messages have no id, and a recording must go on playing when earlier ones are put before it.
        const nth = (seen.get(message.created_at) ?? 0) + 1;
        seen.set(message.created_at, nth);
        return (
          <Fragment key={`${message.created_at} ${nth}`}>
            {(i === 0 || day !== longDate(messages[i - 1].created_at)) && <p class="aside">{day}</p>}
            <Bubble message={message} />
          </Fragment>
        );
      })}
    </>
  );
}

/** A user is known only within a tenant, so the address names theirs whatever the filter is. */
export const userAddress = (user: string, tenant: string | null) => to(`/users/${encodeURIComponent(user)}`, { of: tenant });
