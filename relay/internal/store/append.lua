-- Appends revisions of different topics, all or none: checks everything, then writes, and announces last.
--
-- After requests, KEYS has the bucket where the all log goes on, and the spoken log's;
-- for several revisions also the two after those. After its first nine, ARGV has seven
-- values for each revision, then a topic and the head that it must still have for each
-- guard, then fields and values for requests.
local state, topics, heads, revisions, index, diverged, resolved, requests = unpack(KEYS)
local grantField, proof, allBucket, spokenBucket, maxTopics, channel, patient, count, guards = unpack(ARGV, 1, 9)
count = tonumber(count)
local first, width = 10, 7
local last = first + width * (count - 1)
local firstRequest = last + width + 2 * tonumber(guards)

local now = redis.call('HMGET', state, grantField, 'erased', 'all', 'spoken', 'discharged')
if now[1] ~= proof or now[2] then return {'denied'} end

local out, new, speaks = {'stored'}, 0, false
for at = first, last, width do
  local field, prevHead, hash, audience = unpack(ARGV, at, at + 3)
  local head = redis.call('HGET', heads, string.match(field, '^%x+')) or ''
  local stored = redis.call('HGET', index, field)
  if stored and string.sub(stored, 1, #hash) == hash then
    out[#out + 1] = stored
    out[#out + 1] = head
  elseif stored or head ~= prevHead then
    return {'stale'}
  end
  if head == '' then new = new + 1 end
  speaks = speaks or audience == 'user'
end
if #out > 2 * count then return out elseif #out > 1 then return {'stale'} end
if now[5] then return {'denied'} end
for at = last + width, firstRequest - 1, 2 do
  if redis.call('HGET', heads, ARGV[at]) ~= ARGV[at + 1] then return {'stale'} end
end
if new > 0 and redis.call('HLEN', heads) + new > tonumber(maxTopics) then return {'full'} end

-- Each field is topic:device:hash.
local settled = {}
for _, held in ipairs(redis.call('HKEYS', diverged)) do
  local topic, device, hash = string.match(held, '^(%x+):(%x+):(%x+)$')
  for at = first, last, width do
    if string.match(ARGV[at], '^%x+') == topic then
      if not string.find(ARGV[at + 6], hash, 1, true) and redis.call('HGET', state, 'm:' .. device) ~= 'revoked' then
        return {'diverged', topic}
      end
      settled[#settled + 1] = held
    end
  end
end

-- A script must be handed every key that it writes, so the caller guesses the buckets.
local start = '0:' .. string.rep('0', 40)
local allBefore, spokenBefore = now[3] or start, now[4] or start
local function following(point) return tonumber(string.match(point, '^%d+')) + 1 end
allBucket, spokenBucket = tonumber(allBucket), tonumber(spokenBucket)
if math.floor(following(allBefore) / 128) ~= allBucket or speaks and math.floor(following(spokenBefore) / 128) ~= spokenBucket then
  return {'buckets', allBefore, spokenBefore}
end

-- Redis undoes nothing, so a key of the wrong type must fail the script before the first revision is in.
if count > 1 then
  for _, key in ipairs({topics, revisions, resolved, requests}) do redis.call('HLEN', key) end
  for key = 9, 12 do redis.call('ZCARD', KEYS[key]) end
end

local function log(point, key, bucket, hash, field)
  local seq = following(point)
  local score = string.format('%d', seq)
  point = score .. ':' .. redis.sha1hex(point .. hash)
  redis.call('ZADD', KEYS[key + 2 * (math.floor(seq / 128) - bucket)], score, point .. ' ' .. hash .. ' ' .. field)
  return point
end
local all, spoken = allBefore, spokenBefore
for at = first, last, width do
  local field, prevHead, hash, audience, sealed, sealedTopic, resolves = unpack(ARGV, at, at + width - 1)
  local topic, version = string.match(field, '^(%x+):(%d+)$')
  -- The first write is one that a Redis out of memory refuses. It never refuses a later one.
  redis.call('HSET', revisions, field, sealed)
  all = log(all, 9, allBucket, hash, field)
  if audience == 'user' then spoken = log(spoken, 10, spokenBucket, hash, field) end
  local stored, head = hash .. ' ' .. all .. ' ' .. (audience == 'user' and spoken or '-'), version .. ' ' .. hash
  redis.call('HSET', index, field, stored)
  redis.call('HSET', heads, topic, head)
  if prevHead == '' then redis.call('HSET', topics, topic, sealedTopic) end
  for lost in string.gmatch(resolves, '%x+') do redis.call('HSET', resolved, topic .. ':' .. lost, '1') end
  out[#out + 1] = stored
  out[#out + 1] = head
end
redis.call('HSET', state, 'all', all, 'spoken', spoken)
if ARGV[firstRequest] then redis.call('HSET', requests, unpack(ARGV, firstRequest)) end
for _, held in ipairs(settled) do redis.call('HDEL', diverged, held) end

-- A node pushes a revision that it is sent at once. So of several it is sent none, and reads the log.
local news = patient
if count == 1 then news = patient .. ' ' .. ARGV[first] .. ' ' .. allBefore .. ' ' .. spokenBefore .. ' ' .. ARGV[first + 4] end
redis.pcall('PUBLISH', channel, news) -- a hint, whose failure must not make a stored write look refused
return out
