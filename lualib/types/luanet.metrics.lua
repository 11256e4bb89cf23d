---@meta luanet.metrics

---Metrics for the admin port's /metrics. All services that declare a name share its metric,
---and must give the same kind, labels and buckets.
local metrics = {}

---A method takes one of these for each label.
---@alias metrics.LabelValue string|number|boolean

---@class metrics.Counter
---@field add fun(self: metrics.Counter, amount: number, ...: metrics.LabelValue) amount is zero or more

---@class metrics.Gauge
---@field set fun(self: metrics.Gauge, value: number, ...: metrics.LabelValue)
---@field add fun(self: metrics.Gauge, amount: number, ...: metrics.LabelValue) amount may be negative

---@class metrics.Histogram
---@field observe fun(self: metrics.Histogram, value: number, ...: metrics.LabelValue)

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
