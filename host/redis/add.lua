local totals = KEYS[1]
local lifetime = ARGV[1]

local sums = {}
for i = 1, #ARGV - 1 do
  local amount = ARGV[i + 1]
  if amount == '0' then
    sums[i] = tonumber(redis.call('HGET', totals, i)) or 0
  else
    sums[i] = redis.call('HINCRBY', totals, i, amount)
    redis.call('PEXPIRE', totals, lifetime)
  end
end
return sums
