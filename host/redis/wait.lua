local counter = KEYS[1]
local limit, window = tonumber(ARGV[1]), tonumber(ARGV[2])

if limit == 0 then
  return window
end
-- There is room once the event that is as far from the newest as the limit has left the window.
local event = redis.call('ZRANGE', counter, -limit, -limit, 'WITHSCORES')
if #event == 0 then
  return 0
end
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
return math.max(0, math.ceil((event[2] - now) / 1000 + window))
