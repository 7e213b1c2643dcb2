local approval, pending = KEYS[1], KEYS[2]
local binding, id, status = ARGV[1], ARGV[2], ARGV[3]

local found = redis.call('HMGET', approval, 'id', 'status')
if found[1] ~= id or found[2] ~= 'pending' then
  return false
end
redis.call('HSET', approval, 'status', status)
redis.call('ZREM', pending, binding)
return 1
