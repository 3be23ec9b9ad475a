-- Runs a list of commands if every guard holds. Returns 0, or the number of the
-- first guard that failed.
--
-- ARGV: the number of guards; then for each: key number, field, "=" or "!", value
-- (an absent field is ""); then for each command: its number of arguments, its
-- name, key number (0 for none) and arguments.
local at = 2
for guard = 1, tonumber(ARGV[1]) do
  local value = redis.call('HGET', KEYS[tonumber(ARGV[at])], ARGV[at + 1]) or ''
  if (value == ARGV[at + 3]) ~= (ARGV[at + 2] == '=') then return guard end
  at = at + 4
end
while at <= #ARGV do
  local last, key = at + 2 + tonumber(ARGV[at]), tonumber(ARGV[at + 2])
  local command = {ARGV[at + 1]}
  if key > 0 then command[2] = KEYS[key] end
  for i = at + 3, last do command[#command + 1] = ARGV[i] end
  -- News is a hint, and its failure must not make a stored change look refused.
  if key > 0 then redis.call(unpack(command)) else redis.pcall(unpack(command)) end
  at = last + 1
end
return 0
