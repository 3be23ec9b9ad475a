-- Reads where the logs end and each topic's head, at one instant. Returns the two
-- points, then for each topic: its name, sealed record, head and sealed revision.
local state, topics, heads, revisions = unpack(KEYS)
local ends = redis.call('HMGET', state, 'all', 'spoken')
local out = {ends[1] or '', ends[2] or ''}
local seen = {}
for _, key in ipairs({heads, topics}) do
  for _, topic in ipairs(redis.call('HKEYS', key)) do
    if not seen[topic] then
      seen[topic] = true
      local head = redis.call('HGET', heads, topic) or ''
      out[#out + 1] = topic
      out[#out + 1] = redis.call('HGET', topics, topic) or ''
      out[#out + 1] = head
      out[#out + 1] = redis.call('HGET', revisions, topic .. ':' .. string.match(head, '^%d*')) or ''
    end
  end
end
return out
