-- A wrk script that replays a saved sequence of requests, building each one by
-- joining ready-made parts. WriteWrkScript in wrk.go writes the files that it reads.
--
-- The parts and their order are kept outside Lua's heap, so that the garbage
-- collector has nothing to scan. There is no response() function, because defining
-- one would make wrk parse the headers of every response.
--
-- Arguments:
--   1. a file with the text of every part
--   2. a file of spans of that text, in the order in which to send them
--   3. the number of spans in one request
--   4. the fraction of the sequence to skip
--
-- The script prints START when it is ready, and begins to send once its standard
-- input is closed. At the end it prints a RESULT line, which ReadWrkOutput parses.

local ffi = require("ffi")
ffi.cdef([[
  typedef struct { uint32_t start, length; } span;
  void *malloc(size_t);
]])

local text, spans, span_count, spans_per_request, position, buffer

-- read_file returns a pointer to a copy of the file in C memory, and its size.
local function read_file(path)
  local content = assert(io.open(path, "rb")):read("*a")
  local memory = ffi.C.malloc(#content)
  assert(memory ~= nil, "out of memory")
  ffi.copy(memory, content, #content)
  return memory, #content
end

function init(args)
  local text_memory, text_size = read_file(args[1])
  local span_memory, span_size = read_file(args[2])
  text = ffi.cast("char *", text_memory)
  spans = ffi.cast("span *", span_memory)
  span_count = span_size / ffi.sizeof("span")
  spans_per_request = tonumber(args[3])
  position = math.floor(span_count / spans_per_request * tonumber(args[4])) * spans_per_request
  -- A request has at most one part from each column, so it fits in the whole text.
  buffer = ffi.cast("char *", ffi.C.malloc(text_size))
  collectgarbage()

  -- This variable is global so that done() can read it from the other Lua state.
  cpu_at_start = os.clock()
  io.write("START\n")
  io.flush()
  io.read()
end

function request()
  local length = 0
  for i = position, position + spans_per_request - 1 do
    ffi.copy(buffer + length, text + spans[i].start, spans[i].length)
    length = length + spans[i].length
  end
  position = (position + spans_per_request) % span_count
  return ffi.string(buffer, length)
end

-- wrk runs setup() and done() in a Lua state of their own, and init() and request()
-- in the state of the single worker thread.
local worker

function setup(thread)
  worker = thread
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    "RESULT responses=%d bad_statuses=%d socket_errors=%d elapsed_us=%d p99_us=%d slowest_us=%d cpu_us=%d\n",
    summary.requests,
    errors.status,
    errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration,
    latency:percentile(99),
    latency.max,
    (os.clock() - worker:get("cpu_at_start")) * 1e6))
  io.flush()
end
