-- A wrk script that replays requests by joining ready-made parts. The parts and
-- their order are kept outside Lua's heap, so that the collector has nothing to
-- walk. It defines no response(), which would make wrk parse headers.
--
-- Arguments: a file with the text of every part; a file of spans of that text, in
-- the order to send them; the spans in a request; and the fraction to skip.
--
-- It prints START when it is ready, and begins once its standard input closes.

local ffi = require("ffi")
ffi.cdef([[
  typedef struct { uint32_t start, length; } span;
  void *malloc(size_t);
]])

local text, spans, count, width, position, buffer

local function slurp(path)
  local content = assert(io.open(path, "rb")):read("*a")
  local memory = ffi.C.malloc(#content)
  assert(memory ~= nil, "out of memory")
  ffi.copy(memory, content, #content)
  return memory, #content
end

function init(args)
  local text_memory, text_size = slurp(args[1])
  local span_memory, span_size = slurp(args[2])
  text, spans = ffi.cast("char *", text_memory), ffi.cast("span *", span_memory)
  count, width = span_size / ffi.sizeof("span"), tonumber(args[3])
  position = math.floor(count / width * tonumber(args[4])) * width
  -- A request has at most one part from each column, so it fits in the whole text.
  buffer = ffi.cast("char *", ffi.C.malloc(text_size))
  collectgarbage()

  cpu_at_start = os.clock()
  io.write("START\n")
  io.flush()
  io.read()
end

function request()
  local length = 0
  for i = position, position + width - 1 do
    ffi.copy(buffer + length, text + spans[i].start, spans[i].length)
    length = length + spans[i].length
  end
  position = (position + width) % count
  return ffi.string(buffer, length)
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
