local approval, pending = KEYS[1], KEYS[2]
local binding, id, status, json = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local found = redis.call('HMGET', approval, 'id', 'status')
if found[1] ~= id or found[2] ~= 'pending' then
  return false
end
redis.call('HSET', approval, 'status', status, 'json', json, 'run_id', redis.call('INFO', 'server'):match('run_id:(%x+)'))
redis.call('ZREM', pending, binding)
return 1
