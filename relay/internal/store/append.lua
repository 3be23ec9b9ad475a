-- Appends one revision: checks everything, then writes, and announces last.
local state, topics, heads, revisions, index, diverged, resolved, allLog, spokenLog = unpack(KEYS)
local grantField, proof, topic, version, prevHead, hash, audience, sealed, sealedTopic, resolves,
  allBucket, spokenBucket, maxTopics, channel, patient = unpack(ARGV)
local field = topic .. ':' .. version

local now = redis.call('HMGET', state, grantField, 'erased', 'all', 'spoken')
if now[1] ~= proof or now[2] then return {'denied'} end

local head = redis.call('HGET', heads, topic) or ''
local stored = redis.call('HGET', index, field)
if stored and string.sub(stored, 1, #hash) == hash then return {'stored', stored, head} end
if stored or head ~= prevHead then return {'stale'} end
if head == '' and redis.call('HLEN', heads) >= tonumber(maxTopics) then return {'full'} end

-- Each field is topic:device:hash.
local settled = {}
for _, held in ipairs(redis.call('HKEYS', diverged)) do
  local heldTopic, device, heldHash = string.match(held, '^(%x+):(%x+):(%x+)$')
  if heldTopic == topic then
    if not string.find(resolves, heldHash, 1, true) and redis.call('HGET', state, 'm:' .. device) ~= 'revoked' then
      return {'diverged'}
    end
    settled[#settled + 1] = held
  end
end

local start = '0:' .. string.rep('0', 40)
local function advance(point)
  local seq = tonumber(string.match(point, '^%d+')) + 1
  return string.format('%d', seq) .. ':' .. redis.sha1hex(point .. hash), string.format('%d', seq), math.floor(seq / 128)
end
local allBefore, spokenBefore = now[3] or start, now[4] or start
local all, allSeq, allIn = advance(allBefore)
local spoken, spokenSeq, spokenIn = '-', nil, tonumber(spokenBucket)
if audience == 'user' then spoken, spokenSeq, spokenIn = advance(spokenBefore) end
-- A script must be handed every key that it writes, so the caller guesses the buckets.
if allIn ~= tonumber(allBucket) or spokenIn ~= tonumber(spokenBucket) then return {'buckets', allBefore, spokenBefore} end

-- The first write is one that a Redis out of memory refuses. It never refuses a later one.
redis.call('HSET', revisions, field, sealed)
stored, head = hash .. ' ' .. all .. ' ' .. spoken, version .. ' ' .. hash
redis.call('HSET', index, field, stored)
redis.call('HSET', heads, topic, head)
if prevHead == '' then redis.call('HSET', topics, topic, sealedTopic) end
redis.call('ZADD', allLog, allSeq, all .. ' ' .. hash .. ' ' .. field)
if spokenSeq then redis.call('ZADD', spokenLog, spokenSeq, spoken .. ' ' .. hash .. ' ' .. field) end
redis.call('HSET', state, 'all', all, 'spoken', spokenSeq and spoken or spokenBefore)
-- Only a write that says when to tell the patient has this key, and a field and value for it.
if KEYS[10] then redis.call('HSET', KEYS[10], ARGV[16], ARGV[17]) end
for _, held in ipairs(settled) do redis.call('HDEL', diverged, held) end
for lost in string.gmatch(resolves, '%x+') do redis.call('HSET', resolved, topic .. ':' .. lost, '1') end

redis.call('PUBLISH', channel, patient .. ' ' .. field .. ' ' .. allBefore .. ' ' .. spokenBefore .. ' ' .. sealed)
return {'stored', stored, head}
