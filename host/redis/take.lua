local counter = KEYS[1]
local id, limit, window = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
redis.call('ZREMRANGEBYSCORE', counter, '-inf', now - window * 1000)

-- The client sends a command again if it lost the reply.
if redis.call('ZSCORE', counter, id) then
  return 1
end
if redis.call('ZCARD', counter) >= limit then
  return 0
end
redis.call('ZADD', counter, now, id)
redis.call('PEXPIRE', counter, window)
return 1
