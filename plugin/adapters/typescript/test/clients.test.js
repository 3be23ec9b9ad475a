// Both official clients, with no adapter between them and the plugin.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as SdkClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as SdkTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResourceUpdatedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { assertRetracts, FULL, openWard, PARTIAL, until } from './ward.js';

const admit = await openWard();
const info = { name: 'test', version: '1' };
const uri = 'unsay://corrections';

const clients = {
  async '@modelcontextprotocol/sdk'(t, server, onUpdate) {
    const client = new SdkClient(info);
    t.after(() => client.close());
    client.setNotificationHandler(ResourceUpdatedNotificationSchema, onUpdate);
    await client.connect(new SdkTransport(server));
    await client.subscribeResource({ uri });
    return client;
  },
  async '@modelcontextprotocol/client in auto mode'(t, server, onUpdate) {
    const client = new Client(info, { versionNegotiation: { mode: 'auto' } });
    t.after(() => client.close());
    client.setNotificationHandler('notifications/resources/updated', onUpdate);
    await client.connect(new StdioClientTransport(server));
    assert.equal(client.getProtocolEra(), 'modern');
    await client.listen({ resourceSubscriptions: [uri] });
    return client;
  },
};

for (const [name, connect] of Object.entries(clients)) {
  test(`${name} is notified and gets the retraction, once`, async (t) => {
    const { options, publish } = await admit();
    const updates = [];
    const client = await connect(t, { command: options.command, args: ['serve', `--home=${options.home}`] }, (n) => updates.push(n.params.uri));
    await client.listTools(); // from here the client checks results against the output schemas
    const answer = await client.callTool({ name: 'get_instruction', arguments: { topic: 'weight_bearing' } });
    assert.ok(answer.content[0].text.includes(PARTIAL));

    await publish('weight_bearing', FULL);
    await until(() => updates.includes(uri));
    assertRetracts((await client.readResource({ uri })).contents[0].text, PARTIAL, FULL);
    assert.equal((await client.readResource({ uri })).contents[0].text, '');
  });
}
