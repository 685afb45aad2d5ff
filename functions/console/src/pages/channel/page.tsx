// One channel, with the steps of its set-up beside the form.

import { type ComponentChildren, h } from 'preact';
import * as api from '../../lib/api';
import { t } from '../../lib/language';
import { useLoad } from '../../lib/load';
import { go, to, useQuery } from '../../lib/router';
import { can, ofTenant, ownTenant } from '../../lib/session';
import { SecretField } from '../../parts/secret';
import { agentSource, TenantField } from '../../parts/sources';
import { channelNames } from '../../parts/thread';
import type { PageProps } from '../../routes';
import { classes, Submit } from '../../ui/button';
import { DeleteButton } from '../../ui/dialog';
import { Card, Header, Snippet, TenantTag, Titled } from '../../ui/display';
import { Await, done } from '../../ui/feedback';
import { JsonField, SelectField, TextField } from '../../ui/fields';
import { Form, type Submission, useForm, When } from '../../ui/form';
import { Icon } from '../../ui/icon';
import { PickField } from '../../ui/picker';
import { channelTitle } from './list';

const one = '/v1/channels/{channel_id}';
type Step = [title: string, about: ComponentChildren, finished?: boolean];

function stepsOf(type: string, channel: API.Channel | undefined, heard: boolean): Step[] {
  const saved = Boolean(channel);
  const hello: Step = [
    t('Send it a message'),
    heard
      ? h('a', { href: to('/conversations') }, t('It works. See the conversations.'))
      : t('This step is ticked when the first one arrives.'),
    heard,
  ];
  if (type === 'telegram') {
    return [
      [t('Make a bot'), t('In Telegram, send /newbot to @BotFather. It answers with the bot’s token.'), saved],
      [t('Save the channel'), t('Bancada checks the token, and tells Telegram where to deliver.'), saved],
      hello,
    ];
  }
  const webhook = (
    <div class="stack">
      {t('In the app’s WhatsApp configuration, paste this callback URL and your verify token, and subscribe to “messages”.')}
      {channel && <Snippet text={channel.inbound_url} />}
    </div>
  );
  return [
    [
      t('Add WhatsApp to a Meta app'),
      t(
        'Its API set-up shows the phone number id, and its basic settings the app secret. Make a system user’s token, which does not expire.',
      ),
      saved,
    ],
    [t('Save the channel'), t('Its credentials go into the vault, and nobody can read them back.'), saved],
    [t('Tell Meta where to deliver'), webhook, heard],
    hello,
  ];
}

/** Whether somebody has written to a channel. The API searches for that by reading conversations, so it is asked to only once. */
function useHeard(channel?: API.Channel) {
  const listens = Boolean(channel && can('agents:query'));
  const look = (filter: API.Params<'/v1/conversations'>) => async () =>
    listens &&
    (await api.page('/v1/conversations', { tenant_external_id: channel?.tenant_external_id, ...filter }, 1)).items.some(
      (each) => each.channel?.id === channel?.id,
    );
  const ever = useLoad(look({ channel_id: channel?.id, limit: 1 }), [channel?.id]).data;
  const lately = useLoad(look({ limit: 50 }), [channel?.id], { every: (yes) => listens && !ever && !yes && 3000 }).data;
  return Boolean(ever || lately);
}

function Guide({ type, channel }: { type: string; channel?: API.Channel }) {
  const heard = useHeard(channel);
  return (
    <Card title={t('Set-up')}>
      <ol class="checklist steps">
        {stepsOf(type, channel, heard).map(([title, about, finished], i) => (
          <li key={title} class={classes(finished && 'finished')}>
            <span class="mark" role="img" aria-label={finished ? t('Done') : t('To do')}>
              {finished ? <Icon name="check" /> : i + 1}
            </span>
            <Titled about={about}>{title}</Titled>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function ChannelEditor({ channel }: { channel?: API.Channel }) {
  const query = useQuery();
  const form = useForm({ id: `channel ${channel?.id}`, saved: channel, initial: { type: query.type ?? 'whatsapp', ...ofTenant() } });
  const target = { channel_id: channel?.id };
  const type = String(form.value('type'));
  const tenant = String(form.value('tenant_external_id') ?? '') || ownTenant();
  // Names are unique in the account, so a tenant's carry its id.
  const secret = (name: string, label: string, suffix: string, hint?: string) => (
    <SecretField
      name={`config.${name}`}
      label={label}
      hint={hint}
      tenant={tenant}
      suggested={[tenant, suffix].filter(Boolean).join('_').toUpperCase().replace(/\W/g, '_')}
    />
  );
  async function onSubmit({ values, changes, seen }: Submission) {
    const saved = await (channel ? api.patch(one, target, changes, { seen }) : api.post('/v1/channels', {}, values));
    done(t('Channel saved'), saved);
    if (!channel) go(to(`/channels/${saved.id}`));
  }
  const Template = typeof channel?.config.reopen_template === 'object' ? JsonField : TextField;
  return (
    <>
      <Header
        title={channel ? channelTitle(channel) : t('New channel')}
        parent={[t('Channels'), to('/channels')]}
        badges={channel && <TenantTag of={channel} />}
      >
        {channel && (
          <DeleteButton
            name={channelTitle(channel)}
            effect={t('Messages to it get no answer from now on. Its conversations stay.')}
            remove={() => api.remove(one, target, undefined, { seen: channel })}
            after={() => go(to('/channels'))}
          />
        )}
      </Header>
      <div class="beside">
        <Card>
          <Form form={form} onSubmit={onSubmit} actions={<Submit label={t('Save channel')} />}>
            {!channel && <SelectField name="type" label={t('Messenger')} choices={Object.entries(channelNames)} />}
            {!channel && <TenantField />}
            <PickField name="agent_id" label={t('Agent')} source={agentSource(tenant)} required />
            <When name="type" is={() => type === 'whatsapp'}>
              <TextField
                name="config.phone_number_id"
                label={t('Phone number id')}
                required
                mono
                hint={t('Meta’s id of the number, not the number itself.')}
              />
              {secret('access_token_secret', t('Access token'), 'WHATSAPP_TOKEN')}
              {secret('app_secret', t('App secret'), 'META_APP_SECRET')}
              {secret(
                'verify_token_secret',
                t('Verify token'),
                'META_VERIFY_TOKEN',
                t('Any text that you make up. Keep it at hand: Meta asks for it too.'),
              )}
              <Template
                name="config.reopen_template"
                label={t('Template for late answers')}
                mono
                hint={t('WhatsApp takes only an approved template once 24 hours have passed. This one asks the person to reply.')}
              />
            </When>
            <When name="type" is={() => type === 'telegram'}>
              {secret('bot_token_secret', t('Bot token'), 'TELEGRAM_TOKEN')}
            </When>
          </Form>
        </Card>
        <Guide type={type} channel={channel} />
      </div>
    </>
  );
}

export function ChannelPage({ id }: PageProps) {
  const load = useLoad(async () => ({ channel: id ? await api.get(one, { channel_id: id }) : undefined }), [id]);
  return <Await load={load}>{({ channel }) => <ChannelEditor channel={channel} />}</Await>;
}
