// A company with clinics as its tenants, in the middle of a day. All of it is made up.

import { bearer, call, eventually, outside, shop, teach, token, whatsapp, writes } from './world.js';

const slots = call('http_free_slots', { specialty: 'limpeza', date: '2027-01-14' });
await teach(
  { when: 'feriado', fail: 'invalid_request' },
  { when: 'limpeza', calls: [slots], say: 'Claro! Na quinta temos **9h30**, **11h** e **15h**. Qual horário fica melhor?' },
  { when: '9h30', say: 'Combinado: limpeza na **quinta, às 9h30**. Eu aviso na véspera.' },
  { when: 'convênio', say: 'Atendemos, sim. Traga a carteirinha e um documento com foto.' },
  { when: 'estacionamento', say: 'Temos, ao lado da entrada, e é gratuito para pacientes.' },
  {
    when: 'duas vezes',
    calls: [call('http_refund', { invoice: 'F-2041', amount: 180, reason: 'Cobrança em duplicidade' })],
    say: 'Pedi o estorno de R$ 180,00. Aviso assim que for aprovado.',
  },
  { when: 'alguém', calls: [call('transfer_call', { reason: 'Pediu para falar com a recepção.' })], say: 'Vou chamar a recepção.' },
);

async function equip(api) {
  await api.put('/tool-secrets', { name: 'SHOP_TOKEN', value: token, allowed_hosts: ['127.0.0.1'] });
  const tool = (name, description, more) =>
    api.post('/tools', { name, description, url: `${shop}/${name.slice(5)}`, auth: bearer, input_schema: { type: 'object' }, ...more });
  await tool('http_free_slots', 'Lists the free times of a day.');
  await tool('http_refund', 'Refunds an invoice.', { requires_approval: true });
  await tool('http_stock', 'Counts what is in the storeroom.', { is_active: false });
  const { id, path } = await api.integration({ name: 'Agenda', per_tenant: true });
  await api.put(`${path}/connections/sorriso`, { base_url: `${shop}/sorriso` });
  await api.post('/skills', { name: 'refund-policy', description: 'When and how to refund.', body: 'Refund within 30 days.' });
  await api.post('/knowledge/documents', { title: 'Convênios e preços', content: 'A limpeza custa R$ 180,00.' });
  return id;
}

export async function clinics(api) {
  const integration = await equip(api);
  const configuration = {
    system_prompt: 'Você é a recepção de uma clínica. Responda em até duas frases, e consulte a agenda antes de oferecer um horário.',
  };
  const agent = await api.agent({
    name: 'Recepção',
    language: 'pt-BR',
    description: 'Books visits, and answers patients.',
    tools: ['http_free_slots', 'http_refund', 'http_stock'],
    handoff_config: { enabled: true },
    configuration,
  });
  const channels = {};
  for (const [id, name, budget] of [
    ['sorriso', 'Clínica Sorriso', 0.005],
    ['bem-estar', 'Clínica Bem-Estar', 40],
    ['centro', 'Odonto Centro'],
  ]) {
    await api.put(`/tenants/${id}`, { name, limits: { monthly_budget_usd: budget } });
    channels[id] = await whatsapp(api, agent, { tenant_external_id: id });
  }
  let serial = 0;
  async function chat(tenant, ...messages) {
    const phone = `551190000010${++serial}`;
    const find = async () => (await api.get(`/conversations?user_id=whatsapp:${phone}`)).data[0];
    for (const [i, text] of messages.entries()) {
      await writes(channels[tenant], { phone, text });
      await eventually(async () => (await find())?.turns > i);
    }
    return (await find()).id;
  }
  const answer = async (id, content) => {
    await api.post(`/conversations/${id}/messages`, { role: 'assistant', content });
    await eventually(async () => (await outside('sent')).some(({ Text }) => Text === content));
  };
  await api.ask(agent, 'Vocês abrem no feriado?', { tenant_external_id: 'centro', user_id: 'paciente-318' }, 502);
  await chat('centro', 'Tem estacionamento?');
  await chat('bem-estar', 'Vocês atendem convênio?');
  await chat('sorriso', 'Oi! Fui cobrado duas vezes pela consulta.');
  await answer(await chat('centro', 'Posso falar com alguém?'), 'Oi! Aqui é da recepção. Já vejo o seu caso.');
  await chat('bem-estar', 'Preciso falar com alguém sobre o meu exame.');
  const conversation = await chat(
    'sorriso',
    'Bom dia! Queria marcar uma limpeza na quinta.',
    'Pode ser 9h30.',
    'Estou com dor num dente. Posso falar com alguém?',
  );
  await answer(conversation, 'Olá! Aqui é da recepção. Consigo um encaixe hoje às 16h. Pode ser?');
  await writes(channels.sorriso, { phone: `551190000010${serial}`, text: 'Pode sim! Preciso levar algum exame?' });
  await eventually(async () => (await api.get(`/conversations/${conversation}`)).waiting_since);
  const [{ run_id: waiting }] = (await api.get('/approvals')).data;
  const [{ id: run }] = (await api.get('/runs?tool=http_free_slots')).data;
  return { agent, integration, conversation, waiting, run };
}
