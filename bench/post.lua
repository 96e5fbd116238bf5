-- For wrk: posts the document that is its argument, each time under a new random id.
local before, after

function init(arguments)
  before, after = arguments[1]:match("^(.-)@ID@(.*)$")
end

function request()
  local function part() return math.random(0, 0x7fffffff) end
  local id = string.format("%08x%08x%08x%08x", part(), part(), part(), part())
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, before .. id .. after)
end
