-- Makes the calls of a file in turn. Each line has a path, a tab, and a body if it is a POST.
local calls, position = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("^([^\t]*)\t(.*)$")
    calls[#calls + 1] = body == "" and wrk.format("GET", path)
      or wrk.format("POST", path, { ["Content-Type"] = "application/json" }, body)
  end
  print("ready")
  io.stdout:flush()
end

function request()
  position = position % #calls + 1
  return calls[position]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("result %d %d %d %d", summary.requests, summary.duration, latency:percentile(99),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
