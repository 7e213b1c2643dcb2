local approval, by_id, pending, tenant = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local binding, id, json, lifetime, most = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])

local found = redis.call('HMGET', approval, 'status', 'json')
if found[1] == 'approved' then
  redis.call('DEL', approval)
  redis.call('ZREM', tenant, binding)
end
if found[1] then
  return found
end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', pending, '-inf', now)
redis.call('ZREMRANGEBYSCORE', tenant, '-inf', now)
if redis.call('ZCARD', tenant) >= most then
  return {}
end

redis.call('HSET', approval, 'id', id, 'status', 'pending', 'json', json)
redis.call('PEXPIRE', approval, lifetime)
redis.call('SET', by_id, binding, 'PX', lifetime)
for _, index in ipairs({ pending, tenant }) do
  redis.call('ZADD', index, now + lifetime, binding)
  if redis.call('PTTL', index) < lifetime then
    redis.call('PEXPIRE', index, lifetime)
  end
end
return { 'pending', json }
