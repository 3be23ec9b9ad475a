-- Reads a stretch of a log at one instant. Returns the reader's grant, the erased
-- mark, where the log ends, the told and restored fields, the entry at seq, then each later entry of one bucket
-- with its sealed revision, up to a budget of bytes.
local state, revisions, bucket, nextBucket = unpack(KEYS)
local grantField, view, point, seq, budget = unpack(ARGV)
local now = redis.call('HMGET', state, grantField, 'erased', view, 'told', 'restored')
local out = {now[1] or '', now[2] or '', now[3] or '', now[4] or '', now[5] or '', ''}
if now[3] == point then return out end

if seq ~= '0' then out[6] = redis.call('ZRANGEBYSCORE', bucket, seq, seq)[1] or '' end
budget = tonumber(budget)
for _, entry in ipairs(redis.call('ZRANGEBYSCORE', nextBucket, '(' .. seq, '+inf')) do
  local sealed = redis.call('HGET', revisions, string.match(entry, '%S*$')) or ''
  out[#out + 1] = entry
  out[#out + 1] = sealed
  budget = budget - #sealed
  if budget <= 0 then break end
end
return out
