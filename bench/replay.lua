-- A wrk script that replays ready-made requests, so that choosing one costs a
-- table look-up. It defines no response(), which would make wrk parse headers.
--
-- Arguments: a file of requests, each ended by a NUL; a file of their 1-based
-- numbers in the order to send them; and the fraction of that order to skip.
--
-- It prints START when it is ready, and begins once its standard input closes.

local sequence, position = {}, 0

function init(args)
  local requests = {}
  for request in assert(io.open(args[1], "rb")):read("*a"):gmatch("(%Z+)%z") do
    requests[#requests + 1] = request
  end
  for number in io.lines(args[2]) do
    sequence[#sequence + 1] = requests[tonumber(number)]
  end
  position = math.floor(#sequence * tonumber(args[3]))
  collectgarbage()

  cpu_at_start = os.clock()
  io.write("START\n")
  io.flush()
  io.read()
end

function request()
  position = position % #sequence + 1
  return sequence[position]
end

-- setup and done run in a Lua state of their own, apart from the one thread's.
local worker

function setup(thread)
  worker = thread
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    "RESULT answers=%d refused=%d socket_errors=%d elapsed_us=%d p99_us=%d slowest_us=%d cpu_us=%d\n",
    summary.requests,
    errors.status,
    errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration,
    latency:percentile(99),
    latency.max,
    (os.clock() - worker:get("cpu_at_start")) * 1e6))
  io.flush()
end
