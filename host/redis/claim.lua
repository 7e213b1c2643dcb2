local approval, by_id, pending, tenant = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local binding, id, json, lifetime, most = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
local may_lose = ARGV[6] == '1'

-- A server that restarted from an old snapshot, or took over from another, can hold an approval that has been used.
local function may_be_used(approved_by)
  local server = redis.call('INFO', 'server')
  if approved_by == server:match('run_id:(%x+)') then
    return false
  end
  -- An approval that names no server is this one's if it is no older.
  local age = (lifetime - redis.call('PTTL', approval)) / 1000
  if not approved_by and age <= server:match('uptime_in_seconds:(%d+)') + 1 then
    return false
  end
  local took_over = redis.call('INFO', 'replication'):match('second_repl_offset:%d')
  return may_lose or took_over
end

local status, stored, approved_by = unpack(redis.call('HMGET', approval, 'status', 'json', 'run_id'))
if status == 'approved' then
  if may_be_used(approved_by) then
    status = false
  end
  redis.call('DEL', approval)
  redis.call('ZREM', tenant, binding)
end
if status then
  return { status, stored }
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
