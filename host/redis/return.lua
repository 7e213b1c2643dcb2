local approval, pending, tenant, returned = KEYS[1], KEYS[3], KEYS[4], KEYS[5]
local binding, id, json, lifetime = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

-- The client sends a command again if it lost the reply, and by then the approval may have been used.
if not redis.call('SET', returned, 1, 'NX', 'PX', lifetime) then
  return 0
end
local status = redis.call('HGET', approval, 'status')
if status and status ~= 'pending' then
  return 0
end

local run_id = redis.call('INFO', 'server'):match('run_id:(%x+)')
redis.call('HSET', approval, 'id', id, 'status', 'approved', 'json', json, 'run_id', run_id)
redis.call('PEXPIRE', approval, lifetime)
redis.call('ZREM', pending, binding)
redis.call('ZADD', tenant, redis.call('TIME')[1] * 1000 + lifetime, binding)
if redis.call('PTTL', tenant) < lifetime then
  redis.call('PEXPIRE', tenant, lifetime)
end
return 1
