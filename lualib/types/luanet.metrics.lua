---@meta luanet.metrics

---Metrics for the admin port's /metrics. All services that declare a name share its metric,
---and must give the same kind, labels and buckets.
---@class luanet.metrics
local metrics = {}

---A method takes one of these for each label.
---@alias metrics.LabelValue string|number|boolean

---@class metrics.Counter
---Adds to the count. Raises for an amount that is negative or not finite, or a wrong number of label values.
---@field add fun(self: metrics.Counter, amount: number, ...: metrics.LabelValue)

---Each method raises for a number that is not finite, or a wrong number of label values.
---@class metrics.Gauge
---@field set fun(self: metrics.Gauge, value: number, ...: metrics.LabelValue) sets the level
---@field add fun(self: metrics.Gauge, amount: number, ...: metrics.LabelValue) moves the level, up or down

---@class metrics.Histogram
---Counts a value in its bucket. Raises for one that is not finite, or a wrong number of label values.
---@field observe fun(self: metrics.Histogram, value: number, ...: metrics.LabelValue)

---Declares a number that only rises. Raises for a name or a label that Prometheus does not allow, a name that is the node's own or
---was declared differently, and beyond the node's limit of metrics.
---@param name string
---@param help? string
---@param labels? string[] their names
---@return metrics.Counter
function metrics.counter(name, help, labels) end

---Declares a number that rises and falls. Raises as counter does.
---@param name string
---@param help? string
---@param labels? string[] their names
---@return metrics.Gauge
function metrics.gauge(name, help, labels) end

---Declares a distribution of values. Raises as counter does, and unless the buckets rise.
---@param name string
---@param help? string
---@param labels? string[] their names
---@param buckets? number[] rising upper bounds; by default from 0.005 to 10, which suits seconds
---@return metrics.Histogram
function metrics.histogram(name, help, labels, buckets) end

return metrics
