local approval, by_id, pending, tenant = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local binding, id = ARGV[1], ARGV[2]

local found = redis.call('HMGET', approval, 'id', 'status')
if found[1] ~= id or found[2] ~= 'pending' then
  return 0
end
redis.call('DEL', approval, by_id)
redis.call('ZREM', pending, binding)
redis.call('ZREM', tenant, binding)
return 1
