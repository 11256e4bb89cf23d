---@meta luanet.metrics

---Metrics for the admin port's /metrics. All services that declare a name share its metric,
---and must give the same kind, labels and buckets.
local metrics = {}

---@alias metrics.LabelValue string|number|boolean

---@class metrics.Counter
local Counter = {}

---@param amount number zero or more
---@param ... metrics.LabelValue one for each label
function Counter:add(amount, ...) end

---@class metrics.Gauge
local Gauge = {}

---@param value number
---@param ... metrics.LabelValue one for each label
function Gauge:set(value, ...) end

---@param amount number may be negative
---@param ... metrics.LabelValue one for each label
function Gauge:add(amount, ...) end

---@class metrics.Histogram
local Histogram = {}

---@param value number
---@param ... metrics.LabelValue one for each label
function Histogram:observe(value, ...) end

---@param name string
---@param help? string
---@param labels? string[] their names
---@return metrics.Counter
function metrics.counter(name, help, labels) end

---@param name string
---@param help? string
---@param labels? string[] their names
---@return metrics.Gauge
function metrics.gauge(name, help, labels) end

---@param name string
---@param help? string
---@param labels? string[] their names
---@param buckets? number[] rising upper bounds; by default from 0.005 to 10, which suits seconds
---@return metrics.Histogram
function metrics.histogram(name, help, labels, buckets) end

return metrics
